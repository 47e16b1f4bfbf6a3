//go:build linux

package driver

import (
	"github.com/tidwall/btree"

	"github.com/streamsim/streamsim/api"
)

// endedSpans is memory that has ended, by where it begins, with the act that ended it. No two spans overlap.
type endedSpans struct {
	byBegin btree.Map[uintptr, endedSpan]
}

type endedSpan struct {
	Span
	by api.Act
}

// in returns the spans that overlap a span, last first.
func (e *endedSpans) in(span Span) (found []endedSpan) {
	e.byBegin.Descend(span.End-1, func(_ uintptr, ended endedSpan) bool {
		if ended.overlaps(span) {
			found = append(found, ended)
		}
		return ended.Begin > span.Begin
	})
	return found
}

func (e *endedSpans) end(span Span, by api.Act) {
	// A local in a loop ends again and again.
	if same, _ := e.byBegin.Get(span.Begin); same.Span != span {
		e.revive(span)
	}
	e.byBegin.Set(span.Begin, endedSpan{span, by})
}

func (e *endedSpans) revive(span Span) {
	for _, ended := range e.in(span) {
		e.byBegin.Delete(ended.Begin)
		for _, rest := range []Span{{ended.Begin, span.Begin}, {span.End, ended.End}} {
			if rest.Begin < rest.End {
				e.byBegin.Set(rest.Begin, endedSpan{rest, ended.by})
			}
		}
	}
}
