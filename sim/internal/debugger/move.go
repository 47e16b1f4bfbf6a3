package debugger

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

func (s *Session) step(args string) error { return s.move(args, 1) }
func (s *Session) back(args string) error { return s.move(args, -1) }

func (s *Session) move(args string, direction int) error {
	n, err := count(args, 1)
	if err != nil {
		return err
	}
	s.arrive(s.at + direction*min(n, len(s.run.Steps)))
	return nil
}

func (s *Session) goTo(args string) error {
	switch args {
	case "":
		return errUsage
	case "start":
		s.arrive(inspect.None)
	case "end":
		s.arrive(len(s.run.Steps) - 1)
	default:
		step, err := s.stepNumber(args)
		if err != nil {
			return err
		}
		s.arrive(step)
	}
	return nil
}

func (s *Session) forwards(string) error  { return s.runTo(1) }
func (s *Session) backwards(string) error { return s.runTo(-1) }

func (s *Session) runTo(direction int) error {
	found := map[int]bool{}
	for _, f := range s.run.Findings {
		found[s.run.FoundAt(f)] = true
	}
	step := s.at + direction
	for ; s.run.Has(step) && !found[step]; step += direction {
		if i := slices.IndexFunc(s.breakpoints, func(b breakpoint) bool { return b.hits(s.run, step) }); i >= 0 {
			s.out.Line(report.Normal, "breakpoint %d: %s", s.breakpoints[i].number, s.breakpoints[i].text)
			break
		}
	}
	s.arrive(step)
	return nil
}

// arrive moves to a step, or as near as the run allows, and says where that is.
func (s *Session) arrive(step int) {
	s.at = max(min(step, len(s.run.Steps)-1), inspect.None)
	if s.at == inspect.None {
		s.out.Line(report.Faint, "at the start; no step has run")
		return
	}
	s.headline(s.at)
	s.source(s.run.Steps[s.at].Site, 0)
	s.findingsWhere(func(f trace.Finding) bool { return s.run.FoundAt(f) == s.at })
	if s.at == len(s.run.Steps)-1 {
		s.out.Line(report.Faint, "at the end of the run")
	}
}

type breakpoint struct {
	number int
	text   string
	hits   func(r *inspect.Run, step int) bool
}

func (s *Session) setBreak(args string) error {
	if args == "" {
		if len(s.breakpoints) == 0 {
			s.out.Line(report.Normal, "no breakpoints")
		}
		table(s, s.breakpoints, func(b breakpoint) []string { return []string{strconv.Itoa(b.number), b.text} })
		return nil
	}
	b, err := s.parseBreak(args)
	if err != nil {
		return err
	}
	hits := 0
	for step := range s.run.Steps {
		if b.hits(s.run, step) {
			hits++
		}
	}
	if hits == 0 && s.program == nil { // with a program, another branch may reach it
		return fmt.Errorf("no step of this run would stop at %s", b.text)
	}
	s.lastBreak++
	b.number = s.lastBreak
	s.breakpoints = append(s.breakpoints, b)
	s.out.Line(report.Normal, "breakpoint %d: %s (%s)", b.number, b.text, report.Count(hits, "step"))
	return nil
}

// breakKinds are the kinds of object that a breakpoint can name.
var breakKinds = []trace.ObjectKind{trace.Thread, trace.Stream, trace.Event, trace.Buffer}

func (s *Session) parseBreak(args string) (breakpoint, error) {
	word, name := split(args)
	kind := trace.ObjectKind(word)
	if slices.Contains(breakKinds, kind) && name != "" {
		ids, err := s.objects(kind, name)
		if err != nil {
			return breakpoint{}, err
		}
		return breakpoint{text: word + " " + name, hits: onObject(s.run, ids, name)}, nil
	}
	if word == "line" {
		args = name
	}
	colon := strings.LastIndex(args, ":")
	line, err := strconv.Atoi(args[colon+1:])
	if err != nil || line < 1 {
		return breakpoint{}, errUsage
	}
	return breakpoint{text: "line " + args, hits: onLine(args[:max(colon, 0)], line)}, nil
}

// onObject matches the steps that a thread or a stream takes, and those that make, use or
// end an event or a buffer. Another branch may number the objects otherwise, so it goes by name
// unless the user gave an id.
func onObject(r *inspect.Run, ids []trace.ID, given string) func(*inspect.Run, int) bool {
	first := r.Object(ids[0])
	byID := given != report.Plain(first.Name) && given != first.Name
	return func(r *inspect.Run, step int) bool {
		is := func(id trace.ID) bool {
			if id == 0 || byID && id != first.ID {
				return false
			}
			o := &r.Objects[id-1]
			return o.Kind == first.Kind && o.Name == first.Name
		}
		s := &r.Steps[step]
		return is(s.Agent) || is(s.Event) || (first.Kind == trace.Buffer || first.Kind == trace.Event) && is(s.Object) ||
			slices.ContainsFunc(s.Accesses, func(a trace.Access) bool { return is(a.Buffer) || is(a.Block) })
	}
}

// onLine matches a line of the files whose paths end in the given one, or of any, anywhere in a stack.
func onLine(file string, line int) func(*inspect.Run, int) bool {
	is := func(site trace.Site) bool {
		return site.Line == line && (file == "" || site.File == file || strings.HasSuffix(strings.ReplaceAll(site.File, `\`, "/"), "/"+file))
	}
	return func(r *inspect.Run, step int) bool {
		s := &r.Steps[step]
		return is(s.Site) || slices.ContainsFunc(s.Accesses, func(a trace.Access) bool { return is(a.Site) }) ||
			slices.ContainsFunc(s.Stack.Own(), func(f trace.Frame) bool { return is(f.Site()) })
	}
}

func (s *Session) deleteBreak(args string) error {
	number, err := count(args, 0)
	if err != nil {
		return err
	}
	before := len(s.breakpoints)
	s.breakpoints = slices.DeleteFunc(s.breakpoints, func(b breakpoint) bool { return number == 0 || b.number == number })
	if number != 0 && len(s.breakpoints) == before {
		return fmt.Errorf("there is no breakpoint %d", number)
	}
	s.out.Line(report.Normal, "deleted %s", report.Count(before-len(s.breakpoints), "breakpoint"))
	return nil
}
