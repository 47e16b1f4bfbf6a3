package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

const barWidth = 20

// PrintTiming prints the makespan, each stream's busy share, and the steps of
// the critical path that take time.
func (r *Run) PrintTiming(p *report.Printer) {
	timing := r.Timing()
	p.Line(report.Strong, "makespan %v", timing.Makespan)
	if timing.Makespan == 0 {
		return
	}
	p.Line(report.Strong, "busy")
	var rows [][]string
	for _, busy := range timing.Busy {
		filled := min(max(int(busy.Share*barWidth+0.5), 0), barWidth)
		bar := strings.Repeat("#", filled) + strings.Repeat(".", barWidth-filled)
		rows = append(rows, []string{r.Title(busy.Stream), bar, fmt.Sprintf("%5.1f%%", 100*busy.Share), busy.Time.String()})
	}
	p.Table(rows)

	p.Line(report.Strong, "critical path")
	rows = [][]string{{"start", "takes"}}
	for i, step := range timing.CriticalPath {
		s := &r.Steps[step]
		if s.End == s.Start {
			continue
		}
		row := append([]string{s.Start.String(), (s.End - s.Start).String()}, r.Row(step)...)
		if i > 0 && slices.Contains(s.Edges, trace.Edge{From: timing.CriticalPath[i-1], Kind: trace.EdgeHeld}) {
			row = append(row, fmt.Sprint("held up by step ", timing.CriticalPath[i-1]))
		}
		rows = append(rows, row)
	}
	p.Table(rows)
}
