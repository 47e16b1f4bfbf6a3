package api

import (
	"bytes"

	"github.com/streamsim/streamsim/actors"
)

// An AddressSpace is memory that only a front end can reach, such as that of another process.
type AddressSpace interface {
	Copy(dst, src, size uintptr)
	Fill(dst, size uintptr, value byte)
	Read(into []byte, src uintptr)
	Write(dst uintptr, from []byte)
}

// Foreign is some bytes of an [AddressSpace].
type Foreign struct {
	Space         AddressSpace
	Address, Size uintptr
	// Private means that the host's threads share these bytes only under their own
	// synchronisation, so that the search need not reorder their accesses, nor copies if it is pageable. Races are still found.
	Private bool
}

// reader returns a function that fetches the bytes, or nil if f is nil.
func (f *Foreign) reader() func(into []byte) {
	if f == nil {
		return nil
	}
	return func(into []byte) { f.Space.Read(into, f.Address) }
}

// AdoptForeign is [Adopt] for a front end's memory. Accesses are checked as usual, but
// give no slice. A copy is between two such buffers of one space, and so carried out by it.
func AdoptForeign(d *Device, bytes Foreign, opts ...Option) (Buffer[byte], error) {
	g, err := d.owner().allocate(&request{call: "Adopt", device: d, length: int(bytes.Size), width: 1, foreign: &bytes}, opts)
	return Buffer[byte]{g}, err
}

// AdoptForeignAsync is [AdoptAsync] for a front end's memory, as for [AdoptForeign].
func AdoptForeignAsync(s *Stream, bytes Foreign, opts ...Option) (Buffer[byte], error) {
	g, err := s.owner().allocate(&request{call: "AdoptAsync", stream: s, length: int(bytes.Size), width: 1, foreign: &bytes}, opts)
	return Buffer[byte]{g}, err
}

// load returns the bytes of g, which are a copy if it is foreign.
func (g region) load() []byte {
	g.noteRead()
	f := g.memory.foreign
	if f == nil {
		return g.bytes()
	}
	data := actors.AlignedBytes(g.size())
	f.Space.Read(data, f.Address+uintptr(g.lo))
	return data
}

// store sets the bytes of g from the start of data.
func (g region) store(data []byte) {
	g.noteFill()
	if f := g.memory.foreign; f != nil {
		f.Space.Write(f.Address+uintptr(g.lo), data[:g.size()])
	} else {
		copy(g.bytes(), data)
	}
}

func (s *side) isForeign() bool { return s.memory != nil && s.memory.foreign != nil }

// address returns where a row of a foreign side begins.
func (s *side) address(row int64) uintptr {
	return s.memory.foreign.Address + uintptr(s.lo+row*s.pitch)
}

// moveForeign carries out one row of a transfer to foreign memory. Staged holds the source's bytes, if the host has read them.
func (t *transfer) moveForeign(row int64, staged []byte) {
	space, to := t.dst.memory.foreign.Space, t.dst.address(row)
	switch {
	case len(t.pattern) > 1:
		space.Write(to, bytes.Repeat(t.pattern, int(t.width)/len(t.pattern)))
	case t.pattern != nil:
		space.Fill(to, uintptr(t.width), t.pattern[0])
	case t.src.isForeign():
		space.Copy(to, t.src.address(row), uintptr(t.width))
	default:
		space.Write(to, staged)
	}
}
