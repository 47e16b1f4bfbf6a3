package inspect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// Name returns an object's name, with its id where the name alone is not unique.
func (r *Run) Name(id trace.ID) string {
	o := r.Object(id)
	if o.Name == "" || r.namesake[key{o.Kind, o.Name}] {
		return o.Name + "#" + strconv.Itoa(int(id))
	}
	return o.Name
}

// Title returns an object's kind and name, such as "stream a".
func (r *Run) Title(id trace.ID) string {
	o := r.Object(id)
	kind, name := string(o.Kind), r.Name(id)
	if o.Kind == trace.Thread && o.Parent != 0 {
		kind = "callback"
	}
	if strings.HasPrefix(name, kind+" ") {
		return name
	}
	return kind + " " + name
}

// Label returns an object's name, and its kind too if the name is only a number.
func (r *Run) Label(id trace.ID) string {
	if o := r.Object(id); report.Unnamed(o.Name) && o.Kind != trace.Sync {
		return r.Title(id)
	}
	return r.Name(id)
}

// Verb returns what a step does: its operation, or how the host touches memory.
func (r *Run) Verb(step int) string {
	s := &r.Steps[step]
	if s.Op == trace.OpAccess && len(s.Accesses) > 0 {
		return string(s.Accesses[len(s.Accesses)-1].Mode)
	}
	return string(s.Op)
}

// Subject returns what a step's operation is about: a kernel, an event, the
// target of a copy or another object. For a call that names only a stream, and
// gives it no work, it is that stream.
func (r *Run) Subject(step int) string {
	switch s := &r.Steps[step]; {
	case s.Name != "":
		return s.Name
	case s.Event != 0:
		return r.Label(s.Event)
	case s.Object != 0:
		return r.Label(s.Object)
	case s.Op == trace.OpCopy || s.Op == trace.OpFill:
		return r.target(s)
	case len(s.Accesses) > 0:
		return r.Label(holder(s.Accesses[len(s.Accesses)-1]))
	case s.Stream != 0 && s.Stream != s.Agent && s.Op != trace.OpCallback && s.Op != trace.OpLaunch:
		return r.Label(s.Stream)
	}
	return ""
}

// target says where a copy or a fill writes. Of a call, only its work can tell.
func (r *Run) target(s *trace.Step) string {
	for _, item := range s.Enqueued {
		if w, _ := r.Item(item.ID); w.Op == s.Op && w.Done != None {
			s = &r.Steps[w.Done]
			break
		}
	}
	i := slices.IndexFunc(s.Accesses, func(a trace.Access) bool { return a.Mode == trace.Write })
	switch {
	case i < 0:
		return ""
	case s.Op == trace.OpCopy:
		return "to " + r.Label(holder(s.Accesses[i]))
	}
	return r.Label(holder(s.Accesses[i]))
}

// operation describes a step whatever its phase, such as `launch "scale"`.
func (r *Run) operation(step int) string {
	subject := r.Subject(step)
	if r.Steps[step].Name != "" {
		subject = `"` + subject + `"`
	}
	return strings.TrimSuffix(r.Verb(step)+" "+subject, " ")
}

// Describe says what a step did, such as `launch "scale" on a` or `sync a returns`.
func (r *Run) Describe(step int) string {
	s := &r.Steps[step]
	text := r.operation(step)
	if s.Phase == trace.Call && s.Stream != 0 && (len(s.Enqueued) > 0 || r.Subject(step) != r.Label(s.Stream)) {
		text += " on " + r.Label(s.Stream)
	}
	switch {
	case s.Error != "":
		text += " fails"
	case s.Phase == trace.Return:
		text += " returns"
	case s.Phase == trace.Begin:
		text += " begins"
	case s.Op == trace.OpQuery && s.Ready:
		text += ": ready"
	case s.Op == trace.OpQuery:
		text += ": not ready"
	case s.Op == trace.OpChoose:
		text += ": " + strconv.Itoa(s.Choice)
	}
	return text
}

// DescribeWork says what an item of a queue is.
func (r *Run) DescribeWork(w Work) string {
	switch {
	case w.Begun != None:
		return r.operation(w.Begun)
	case w.Op == r.Steps[w.Issued].Op:
		return r.operation(w.Issued)
	}
	return string(w.Op) + " for " + r.operation(w.Issued)
}

// holder returns the buffer as the program knows it: the loan, if it is one.
func holder(a trace.Access) trace.ID {
	if a.Block != 0 {
		return a.Block
	}
	return a.Buffer
}

// DescribeAccess says what memory an access touched, such as "write x, bytes 0 to 8".
func (r *Run) DescribeAccess(a trace.Access) string {
	text := fmt.Sprintf("%s %s, bytes %d to %d", a.Mode, r.Label(holder(a)), a.Lo, a.Hi)
	if a.Block != 0 {
		text += " of " + r.Label(a.Buffer)
	}
	if a.Site != (trace.Site{}) {
		text += " (" + report.Place(a.Site) + ")"
	}
	return text
}

// DescribeMessage says who sent what to whom.
func (r *Run) DescribeMessage(m trace.Message) string {
	from := "the scheduler"
	if m.From != 0 {
		from = r.Title(m.From)
	}
	return m.Type + " from " + from + " to " + r.Title(m.To)
}

var reasons = map[trace.EdgeKind]string{
	trace.EdgeIssue:      "work follows the call that enqueued it",
	trace.EdgeWait:       "a wait follows the record that it was bound to",
	trace.EdgeSync:       "a sync returns after the work that it waits for",
	trace.EdgeQuery:      "a query that succeeds follows the work that it asks about",
	trace.EdgeDefault:    "the default stream is a barrier for blocking streams",
	trace.EdgeCallback:   "a callback runs in its stream's order",
	trace.EdgeGraph:      "a graph keeps the order that it was captured with",
	trace.EdgeCollective: "a collective needs all its ranks",
	trace.EdgeHost:       "host threads synchronise",
	trace.EdgeHeld:       "it had to wait, but gained no order by it",
}

// Reason says why an edge of the given kind is there.
func Reason(kind trace.EdgeKind) string {
	if reason, ok := reasons[kind]; ok {
		return reason
	}
	return string(kind)
}
