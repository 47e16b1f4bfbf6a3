package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/streamsim/streamsim/actors/trace"
)

// An Extent is what a search that has run out of budget knows of the whole.
type Extent struct {
	// Switches, if positive, says that every schedule with at most so many forced switches was run.
	// An agent otherwise goes on until it blocks, and then the first one that can move does.
	Switches int `json:"switches"`
	// Estimate is about how many executions the complete search has.
	Estimate float64 `json:"estimate"`
	// AtLeast means that the estimate leaves out the deeper part of the search.
	AtLeast bool `json:"at_least"`
	// Branching lists the lines that most executions are run for, the chief one first.
	Branching []Branching `json:"branching"`
}

// A Branching is a line, and the share of executions that move its step past another, or choose anew at it.
type Branching struct {
	trace.Site
	Share float64 `json:"share"`
}

// Lines words an extent, which may be nil.
func (e *Extent) Lines(places Places) (lines []string) {
	if e == nil {
		return nil
	}
	if e.Switches == 1 {
		lines = append(lines, "every schedule with at most 1 forced switch was run")
	} else if e.Switches > 1 {
		lines = append(lines, fmt.Sprintf("every schedule with at most %d forced switches was run", e.Switches))
	}
	if e.AtLeast {
		lines = append(lines, "the whole search probably has over "+roughly(e.Estimate)+" executions")
	} else {
		lines = append(lines, "the whole search has about "+roughly(e.Estimate)+" executions")
	}
	for _, b := range e.Branching {
		lines = append(lines, fmt.Sprintf("%3.0f%% of them are for another order at %s", 100*b.Share, places.Of(b.Site)))
	}
	return lines
}

// roughly keeps two digits of a number.
func roughly(n float64) string {
	if n >= 1e12 {
		return fmt.Sprintf("10^%.0f", math.Log10(n))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 2, 64), 64) // which cannot fail
	return humanize.Comma(int64(rounded))
}
