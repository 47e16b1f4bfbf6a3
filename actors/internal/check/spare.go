package check

// spareFrom is the size from which clearing new memory outweighs a short execution.
const spareFrom = 64 << 10

// maxSpares bounds what a program that frees many segments keeps alive.
const maxSpares = 16

// spares hands the device memory that allocators lend from on to the world's next
// execution. A segment is megabytes of which a test uses a few bytes, and only
// those need clearing. No view of it outlives its kernel.
type spares struct {
	idle map[int64][][]byte // zeroed, by size
	used []*storage
}

func (p *spares) take(s *storage) []byte {
	if len(p.used) == maxSpares {
		return AlignedBytes(s.size)
	}
	p.used = append(p.used, s)
	idle := p.idle[s.size]
	if len(idle) == 0 {
		return AlignedBytes(s.size)
	}
	p.idle[s.size] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// reset keeps the memory of the execution that has just ended, and no older.
func (p *spares) reset() {
	if p.idle == nil && p.used == nil {
		return
	}
	p.idle = map[int64][][]byte{}
	for _, s := range p.used {
		clear(s.data[:s.touched])
		p.idle[s.size] = append(p.idle[s.size], s.data)
		s.data, s.spares = nil, nil
	}
	p.used = nil
}
