// Package inspecttest has small executions, written out step by step, for the
// tests of whatever shows one.
package inspecttest

import (
	"strings"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// Hostile is a name that means something to HTML, JSON, DOT and terminals alike.
const Hostile = "</script><b>\"q\" &amp; \\N\n\x1b[31m\u202e<!--"

// The objects of every execution here.
const (
	main trace.ID = iota + 1
	a
	b
	e
	x
)

const raceSource = `stream a
stream b
event e
buffer x
record e on a
launch x = 1 on a
wait e on b
launch x = x + 1 on b
sync b`

type builder struct{ tracefile.File }

func newBuilder(program, source string) *builder {
	t := &builder{tracefile.File{Info: tracefile.Info{Program: program, Token: "1.t"}, Source: map[trace.Site]string{}}}
	for i, line := range strings.Split(source, "\n") {
		t.Source[t.line(i+1)] = line
	}
	t.Objects = []trace.Object{
		{ID: main, Agent: 1, Kind: trace.Thread, Name: "main"},
		{ID: a, Agent: 3, Kind: trace.Stream, Name: "a"},
		{ID: b, Agent: 10, Kind: trace.Stream, Name: "b"},
		{ID: e, Kind: trace.Event, Name: "e"},
		{ID: x, Kind: trace.Buffer, Name: "x", Memory: "device", Bytes: 8},
	}
	return t
}

func (t *builder) line(n int) trace.Site { return trace.Site{File: "dir/" + t.Program, Line: n} }

// call adds a host call. One that names a stream and is no sync enqueues the item that is its index.
func (t *builder) call(line int, s trace.Step) int {
	s.Index, s.Agent, s.Phase, s.Site = len(t.Steps), main, trace.Call, t.line(line)
	if s.Stream != 0 && s.Op != trace.OpSync {
		s.Enqueued = []trace.Item{{ID: s.Index, Stream: s.Stream, Op: s.Op}}
		s.Messages = []trace.Message{{From: main, To: s.Stream, Type: "enqueue"}}
	}
	t.AddStep(s)
	return s.Index
}

// run adds the step in which a stream runs what a call enqueued.
func (t *builder) run(call int, start, end time.Duration, edges ...trace.Edge) *trace.Step {
	s := t.Steps[call]
	s.Index, s.Agent, s.Phase, s.Item, s.Enqueued, s.Messages = len(t.Steps), s.Stream, trace.Run, call, nil, nil
	s.Start, s.End, s.Edges = start, end, append(edges, trace.Edge{From: call, Kind: trace.EdgeIssue})
	t.AddStep(s)
	return &t.Steps[s.Index]
}

func (t *builder) declare() {
	for line, object := range []trace.ID{a, b, e} {
		t.call(line+1, trace.Step{Op: trace.OpCreate, Object: object})
	}
	t.call(4, trace.Step{Op: trace.OpAlloc, Object: x})
}

// Race is a program that records its event too early. Steps 4 to 8 are the
// calls; 9 and 10 run on a, 11 and 12 on b, and 13 is the return of the sync.
// Steps 10 and 12 race.
func Race() *inspect.Run {
	const us = time.Microsecond
	t := newBuilder("race.litmus", raceSource)
	t.declare()
	record := t.call(5, trace.Step{Op: trace.OpRecord, Stream: a, Event: e})
	produce := t.call(6, trace.Step{Op: trace.OpLaunch, Stream: a, Name: "produce"})
	wait := t.call(7, trace.Step{Op: trace.OpWait, Stream: b, Event: e, Awaits: []int{record}})
	consume := t.call(8, trace.Step{Op: trace.OpLaunch, Stream: b, Name: "consume"})
	t.call(9, trace.Step{Op: trace.OpSync, Stream: b, Awaits: []int{consume}})
	t.run(record, 0, 0)
	t.run(produce, 0, 10*us).Accesses = []trace.Access{{Buffer: x, Hi: 8, Mode: trace.Write}}
	t.run(wait, 0, 0, trace.Edge{From: 9, Kind: trace.EdgeWait})
	t.run(consume, 10*us, 40*us, trace.Edge{From: 10, Kind: trace.EdgeHeld}).Accesses = []trace.Access{{Buffer: x, Hi: 8, Mode: trace.Read}}
	t.AddStep(trace.Step{
		Index: 13, Agent: main, Op: trace.OpSync, Phase: trace.Return, Site: t.line(9), Stream: b,
		Edges: []trace.Edge{{From: 12, Kind: trace.EdgeSync}}, Start: 40 * us, End: 40 * us,
	})
	t.AddFinding(trace.Finding{Kind: trace.Race, Summary: "race on 8 bytes of x", Step: 12, Parties: []trace.Party{
		{Role: "write", What: `kernel "produce" on stream a`, Site: t.line(6), Step: 10, Thread: main, Stream: a},
		{Role: "read", What: `kernel "consume" on stream b`, Site: t.line(8), Step: 12, Thread: main, Stream: b},
	}})
	t.Fixes = map[int]string{0: "record e after line 6"}
	return inspect.New(&t.File)
}

// Deadlock is a program whose host waits for b, which waits for a, whose first work never runs.
func Deadlock() *inspect.Run {
	t := newBuilder("deadlock.litmus", "")
	t.declare()
	t.call(5, trace.Step{Op: trace.OpCollective, Stream: a})
	record := t.call(6, trace.Step{Op: trace.OpRecord, Stream: a, Event: e})
	wait := t.call(7, trace.Step{Op: trace.OpWait, Stream: b, Event: e, Awaits: []int{record}})
	sync := t.call(8, trace.Step{Op: trace.OpSync, Stream: b, Awaits: []int{wait}})
	t.AddFinding(trace.Finding{Kind: trace.Deadlock, Summary: "deadlock", Step: sync, Parties: []trace.Party{
		{Role: "blocked", What: "main", Op: trace.OpSync, Site: t.line(8), Step: sync, Issued: sync, Thread: main},
		{Role: "blocked", What: "stream b", Op: trace.OpWait, Site: t.line(7), Step: -1, Issued: wait, Thread: main, Stream: b},
		{Role: "blocked", What: "stream a", Op: trace.OpCollective, Site: t.line(5), Step: -1, Thread: main, Stream: a},
	}})
	return inspect.New(&t.File)
}

// RaceInHelper is [Race] with both kernels launched through a library and one helper.
func RaceInHelper() *inspect.Run {
	f := Race().File
	library := trace.Frame{Function: "std::invoke", File: "functional", Line: 1, Library: true}
	for i := range f.Findings[0].Parties {
		p := &f.Findings[0].Parties[i]
		p.Stack = trace.NewStack(
			trace.Frame{Function: "launch", File: "helper.h", Line: 3}, library, library,
			trace.Frame{Function: "main", File: p.Site.File, Line: p.Site.Line},
		)
		for at := range f.Steps {
			if f.Steps[at].Site == p.Site {
				f.Steps[at].Site = p.Stack.Site()
			}
		}
		p.Site, f.Steps[p.Step].Stack = p.Stack.Site(), p.Stack
	}
	return inspect.New(f)
}

// HostileRace is [Race] with [Hostile] in every text that a user can choose.
func HostileRace() *inspect.Run {
	f := Race().File
	site := func(s *trace.Site) {
		delete(f.Source, *s)
		s.File = "dir/" + Hostile
		f.Source[*s] = Hostile
	}
	f.Program, f.Token, f.Fixes[0] = Hostile, Hostile, Hostile
	for i := range f.Objects {
		f.Objects[i].Name += Hostile
	}
	for i := range f.Steps {
		f.Steps[i].Name, f.Steps[i].Error = Hostile, Hostile
		site(&f.Steps[i].Site)
	}
	finding := &f.Findings[0]
	finding.Summary, finding.Notes = Hostile, []string{Hostile}
	for i := range finding.Parties {
		finding.Parties[i].What = Hostile
		site(&finding.Parties[i].Site)
		frame := trace.Frame{Function: Hostile, File: finding.Parties[i].Site.File, Line: finding.Parties[i].Site.Line}
		finding.Parties[i].Stack = trace.NewStack(frame, frame)
	}
	return inspect.New(f)
}

// Empty is an execution with no steps.
func Empty() *inspect.Run { return inspect.New(&tracefile.File{}) }
