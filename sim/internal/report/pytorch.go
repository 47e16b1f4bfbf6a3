package report

import (
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// isCollectives reports whether a stream is a process group's own, which a program reaches only through a Work.
func isCollectives(s trace.Object) bool {
	name, _, _ := strings.Cut(s.Name, "#")
	return name == "nccl" || name == "gloo"
}

func (fix Fix) inPyTorch() string {
	first, second := fix.call(fix.First), fix.call(fix.Second)
	if fix.First.Site.File == fix.Second.Site.File && fix.Second.Site.Line <= fix.First.Site.Line && fix.AddsWait() {
		first = "the earlier run of " + first
	}
	earlier, known := streamInPython(fix.First.Stream, "earlier")
	later, laterKnown := streamInPython(fix.Second.Stream, "later")
	var text string
	var meanings []string
	switch {
	case fix.AddsWait() && isCollectives(fix.First.Stream):
		return fmt.Sprintf("before %s, call wait() on the work of the collective at %s", second, first)
	case fix.Remedy == StreamWait && isCollectives(fix.Second.Stream):
		text = fmt.Sprintf("after %s and before %s, call torch.cuda.current_stream().wait_stream(%s)", first, second, earlier)
	case fix.Remedy == StreamWait:
		text = fmt.Sprintf("after %s and before %s, call %s.wait_stream(%s)", first, second, later, earlier)
		if !laterKnown {
			meanings = append(meanings, "later is "+StreamName(fix.Second.Stream))
		}
	case fix.Remedy == StreamSync:
		text = fmt.Sprintf("before %s, call %s.synchronize(), or synchronize an event recorded after %s", second, earlier, first)
	case fix.Remedy == RecordStream:
		text = fmt.Sprintf("call record_stream(%s) on the tensor that %s uses, before it is freed at %s", earlier, first, second)
	default:
		fix.PyTorch = false
		return fix.String()
	}
	if !known {
		meanings = append(meanings, "earlier is "+StreamName(fix.First.Stream))
	}
	if len(meanings) > 0 {
		text += ", where " + strings.Join(meanings, " and ")
	}
	if fix.Unsure {
		text += "; different threads make the calls, so a join, a lock or a queue must order them too"
	}
	return text
}

// streamInPython returns an expression for a stream. If the program gave it no name of its own, that is the placeholder.
func streamInPython(s trace.Object, placeholder string) (expression string, known bool) {
	name, _, _ := strings.Cut(s.Name, "#")
	switch {
	case s.Legacy && s.Device == 0:
		return "torch.cuda.default_stream()", true
	case s.Legacy:
		return fmt.Sprintf("torch.cuda.default_stream(%d)", s.Device), true
	case name == "" || name != s.Name:
		return placeholder, false
	}
	return name, true
}
