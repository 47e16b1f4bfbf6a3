//go:build linux

package child

import (
	"io"
	"os"
	"slices"
	"sync"
)

// An Input gives every process the same bytes. It reads its source only as fast as some
// process takes them, since the source may be a pipe that nobody ever writes to or closes.
type Input struct {
	source io.Reader

	mu      sync.Mutex
	chunks  [][]byte
	ended   bool
	reading chan struct{} // is closed when the read in progress returns
}

// NewInput returns an input that repeats what it reads from source. An error ends it.
func NewInput(source io.Reader) *Input { return &Input{source: source} }

// open returns a pipe that is fed from the start of the input, until stop is closed.
func (in *Input) open(stop <-chan struct{}) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		defer func() { _ = writer.Close() }()
		for i := 0; ; i++ {
			chunk := in.chunk(i, stop)
			if chunk == nil {
				return
			}
			if _, err := writer.Write(chunk); err != nil {
				return // The process has closed its end.
			}
		}
	}()
	return reader, nil
}

// chunk returns nil at the end of the input, or once stop is closed.
func (in *Input) chunk(i int, stop <-chan struct{}) []byte {
	for {
		chunk, reading := in.chunkOrRead(i)
		if reading == nil {
			return chunk
		}
		select {
		case <-reading:
		case <-stop:
			return nil
		}
	}
}

func (in *Input) chunkOrRead(i int) (chunk []byte, reading <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case i < len(in.chunks):
		return in.chunks[i], nil
	case in.ended:
		return nil, nil
	case in.reading == nil:
		in.reading = make(chan struct{})
		go in.read()
	}
	return nil, in.reading
}

func (in *Input) read() {
	buffer := make([]byte, 64<<10)
	count, err := in.source.Read(buffer)
	in.mu.Lock()
	defer in.mu.Unlock()
	if count > 0 {
		in.chunks = append(in.chunks, slices.Clone(buffer[:count]))
	}
	in.ended = err != nil
	close(in.reading)
	in.reading = nil
}
