package symbols

import "sync"

// A Cache shares files among the executions of a program. It is safe for concurrent use.
type Cache struct{ files sync.Map }

// File returns the file at path.
func (c *Cache) File(path string) *File {
	file, known := c.files.Load(path)
	if !known {
		file, _ = c.files.LoadOrStore(path, New(path))
	}
	return file.(*File)
}
