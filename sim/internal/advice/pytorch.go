package advice

import (
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// OwnerSeparator comes, in the name of a PyTorch program's block, before that of the stream that owns it.
const OwnerSeparator = "@"

// forPyTorch reads no trace, since the events in one are mostly PyTorch's own, which the program cannot use or move.
func forPyTorch(f trace.Finding) report.Fix {
	fix := newHistory(nil).fix(f)
	fix.PyTorch = true
	if f.Reuse != nil && fix.Remedy == report.StreamWait {
		_, owner, _ := strings.Cut(f.Reuse.First, OwnerSeparator)
		if owner != fix.First.Stream.Name {
			fix.Remedy, fix.Second = report.RecordStream, report.Call{Site: f.Reuse.Released, Stack: f.Reuse.ReleasedStack, What: "its end"}
		}
	}
	return fix
}
