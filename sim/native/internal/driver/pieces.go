//go:build linux

package driver

import (
	"fmt"
	"iter"

	"github.com/streamsim/streamsim/api"
)

// A piece is the part of a range that lies in one block, past the end of one, or between blocks.
type piece struct {
	Span
	block *block
}

func (p piece) overrun() bool { return p.block != nil && p.Begin-p.block.Base >= p.block.Size }

// certain reports whether some of the piece was really touched. Of a rounded range, only the ends surely were.
func (p piece) certain(r Range) bool { return !r.Rounded || p.Begin == r.Begin || p.End == r.End }

func (p piece) describeOverrun(kind RangeKind) string {
	verb := "writes"
	if kind == Read || kind == polled {
		verb = "reads"
	}
	return fmt.Sprintf("it %s at offset %d of an allocation of %d bytes", verb, p.Begin-p.block.Base, p.block.Size)
}

func (m *memory) pieces(rest Span) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for rest.Begin < rest.End {
			p := piece{rest, m.at(rest.Begin)}
			switch {
			case p.block == nil:
				p.End = m.gapEnd(rest)
			case p.overrun():
				p.End = min(rest.End, p.block.Base+p.block.extent)
			default:
				p.End = min(rest.End, p.block.Base+p.block.Size)
			}
			if !yield(p) {
				return
			}
			rest.Begin = p.End
		}
	}
}

func touch(a api.Accessor, b buffer, kind RangeKind) {
	switch kind {
	case Read:
		b.Read(a)
	case Atomic:
		b.Atomic(a)
	case DeviceAtomic:
		b.AtomicIn(a, api.DeviceScope)
	case polled:
		b.Poll(a)
	default:
		b.Write(a)
	}
}

// siteOf returns the line of a range, and remembers it if a report should say that it was rounded.
func (s *Session) siteOf(r Range) *api.Site {
	site := s.modules.site(r.PC)
	if r.Rounded {
		s.report.rounded[site] = true
	}
	return site
}
