package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// data is what the page's script is given. page/model.js reads it.
type data struct {
	Program  string            `json:"program"`
	Token    string            `json:"token"`
	Verdict  string            `json:"verdict"`
	Lanes    []lane            `json:"lanes"`
	Steps    columns           `json:"steps"`
	Findings []finding         `json:"findings"`
	Critical []int             `json:"critical"`
	Buffers  []buffer          `json:"buffers"`
	Idle     []int             `json:"idle"` // steps that have nothing to show
	Texts    []string          `json:"texts"`
	Sites    []site            `json:"sites"`
	Stacks   [][]frame         `json:"stacks"`
	Reasons  map[string]string `json:"reasons"`
}

// A buffer lists the steps that touch it, for the search box.
type buffer struct {
	Name  string `json:"name"`
	Steps []int  `json:"steps"`
}

type lane struct {
	Title string `json:"title"`
	Note  string `json:"note"`
}

// A text is an index into data.Texts: long runs say the same few things again and again.
type text int

// columns has an entry for each step in each list.
type columns struct {
	Lane     []int           `json:"lane"`
	Previous []int           `json:"previous"`
	Tone     []text          `json:"tone"`
	Verb     []text          `json:"verb"`
	Subject  []text          `json:"subject"`
	Agent    []text          `json:"agent"`
	Action   []text          `json:"action"`
	Site     []int           `json:"site"`
	Stack    []int           `json:"stack"`
	Start    []time.Duration `json:"start"`
	End      []time.Duration `json:"end"`
	Edges    [][]int         `json:"edges"` // a step, a text for the kind, and so on
	Facts    [][]text        `json:"facts"` // a heading, a fact, and so on
}

type site struct {
	Place  string         `json:"place"`
	Line   int            `json:"line"`
	Lines  map[int]string `json:"lines"`
	Inside []int          `json:"inside,omitempty"` // the steps that make an access on this line, inside a kernel
}

// A frame is a row of a stack. Library frames fold into one, whose site is -1.
type frame struct {
	Function text `json:"function"`
	Site     int  `json:"site"`
}

type finding struct {
	Kind    trace.Kind `json:"kind"`
	Summary string     `json:"summary"`
	Parties []party    `json:"parties"`
	Related []party    `json:"related"` // such as the allocation
	Steps   []int      `json:"steps"`
	Notes   []string   `json:"notes"`
	Fix     string     `json:"fix"`
	Cycle   bool       `json:"cycle"`
}

type party struct {
	Role   string `json:"role"`
	What   string `json:"what"`
	Verb   string `json:"verb"`
	Site   int    `json:"site"`
	Step   int    `json:"step"`
	Lane   int    `json:"lane"`
	Inside int    `json:"inside"` // the site within a kernel, or -1
	Stacks []int  `json:"stacks"` // within the kernel and of the call, if they say more than the sites
	Bound  []int  `json:"bound"`  // for a blocked party, the calls whose work it waits for
}

type builder struct {
	data
	run      *inspect.Run
	texts    map[string]text
	sites    map[trace.Site]int
	stacks   map[trace.Stack]int
	laneOf   map[trace.ID]int
	bufferAt map[trace.ID]int
}

func describe(r *inspect.Run) *data {
	b := builder{
		run: r, texts: map[string]text{}, sites: map[trace.Site]int{}, stacks: map[trace.Stack]int{},
		laneOf: map[trace.ID]int{}, bufferAt: map[trace.ID]int{},
	}
	timing := r.Timing()
	b.data = data{
		Program: report.Plain(programName(r)), Token: report.Plain(r.Token), Verdict: report.Plain(r.Verdict()),
		Critical: timing.CriticalPath, Reasons: map[string]string{},
	}
	b.lanes(timing.Busy)
	for i := range r.Steps {
		b.step(i)
	}
	for i := range r.Findings {
		b.finding(i)
	}
	return &b.data
}

// programName leaves out the directories of a litmus file. The name of a subtest keeps its slashes.
func programName(r *inspect.Run) string {
	for site := range r.Source {
		if site.File == r.Program {
			return report.BaseName(r.Program)
		}
	}
	return r.Program
}

func (b *builder) text(s string) text { return b.verbatim(report.Plain(s)) }

func (b *builder) verbatim(s string) text {
	t, ok := b.texts[s]
	if !ok {
		t = text(len(b.Texts))
		b.texts[s], b.Texts = t, append(b.Texts, s)
	}
	return t
}

func (b *builder) site(at trace.Site) int {
	index, ok := b.sites[at]
	if ok {
		return index
	}
	s := site{Place: report.Plain(report.Place(at)), Line: at.Line, Lines: map[int]string{}}
	for offset := -2; offset <= 2; offset++ {
		if source, ok := b.run.SourceLine(trace.Site{File: at.File, Line: at.Line + offset}); ok {
			s.Lines[at.Line+offset] = report.Plain(source)
		}
	}
	b.sites[at], b.Sites = len(b.Sites), append(b.Sites, s)
	return b.sites[at]
}

func (b *builder) stack(stack trace.Stack) int {
	index, known := b.stacks[stack]
	if known {
		return index
	}
	frames := []frame{}
	for _, f := range report.Fold(stack) {
		shown := frame{Function: b.text(f.Function), Site: inspect.None}
		if f.File != "" {
			shown.Site = b.site(f.Site())
		}
		frames = append(frames, shown)
	}
	b.stacks[stack], b.Stacks = len(b.Stacks), append(b.Stacks, frames)
	return b.stacks[stack]
}

// A place orders the lanes: host threads, each device's streams, then the rest.
// Short-lived agents with the same place share a lane.
type place struct {
	group, device int
	owner         trace.ID
	shared        trace.ObjectKind
}

func (b *builder) place(agent trace.ID) (place, lane) {
	switch o := b.run.Object(agent); {
	case o.Kind == trace.Thread && b.run.Object(o.Parent).Kind == trace.Stream:
		return place{1, b.run.Object(o.Parent).Device, o.Parent, o.Kind}, lane{"callbacks", "of " + b.run.Title(o.Parent)}
	case o.Kind == trace.Thread:
		return place{owner: agent}, lane{b.run.Title(agent), "host"}
	case o.Kind == trace.Stream:
		return place{group: 1, device: o.Device, owner: agent}, lane{b.run.Title(agent), fmt.Sprint("device ", o.Device)}
	case o.Kind == trace.Channel:
		return place{group: 3, shared: o.Kind}, lane{Title: "messages"}
	default:
		return place{group: 2, owner: o.Parent, shared: o.Kind}, lane{Title: string(o.Kind) + "s"}
	}
}

func (b *builder) lanes(busy []trace.Busy) {
	lanes := map[place]lane{}
	var places []place
	for _, agent := range b.run.Agents() {
		p, l := b.place(agent)
		if _, known := lanes[p]; !known {
			lanes[p], places = l, append(places, p)
		}
	}
	slices.SortStableFunc(places, func(p, q place) int {
		return cmp.Or(cmp.Compare(p.group, q.group), cmp.Compare(p.device, q.device), cmp.Compare(p.owner, q.owner))
	})
	index := map[place]int{}
	for i, p := range places {
		index[p] = i
		b.Lanes = append(b.Lanes, lane{report.Plain(lanes[p].Title), report.Plain(lanes[p].Note)})
	}
	for _, agent := range b.run.Agents() {
		p, _ := b.place(agent)
		b.laneOf[agent] = index[p]
	}
	for _, stream := range busy {
		if i, ok := b.laneOf[stream.Stream]; ok && stream.Time > 0 {
			b.Lanes[i].Note += fmt.Sprintf(" · %.0f%% busy", 100*stream.Share)
		}
	}
}

// tone picks a step's colour; page.css has one for each.
func tone(s *trace.Step) string {
	switch s.Op {
	case trace.OpLaunch, trace.OpGraph, trace.OpCollective, trace.OpCallback:
		return "kernel"
	case trace.OpCopy, trace.OpFill, trace.OpAccess:
		return "copy"
	case trace.OpRecord, trace.OpWait, trace.OpSync, trace.OpQuery, trace.OpJoin, trace.OpLock, trace.OpUnlock,
		trace.OpSignal, trace.OpAwait, trace.OpSend, trace.OpReceive:
		return "order"
	}
	return "other"
}

func (b *builder) step(i int) {
	s, c := &b.run.Steps[i], &b.Steps
	verb := b.run.Verb(i)
	if s.Phase == trace.Return || s.Phase == trace.Begin {
		verb = string(s.Phase)
	}
	colour := tone(s)
	if s.Phase == trace.Call && len(s.Enqueued) > 0 {
		colour += " call"
	}
	c.Lane, c.Previous = append(c.Lane, b.laneOf[s.Agent]), append(c.Previous, b.run.Previous(i))
	c.Tone, c.Verb = append(c.Tone, b.text(colour)), append(c.Verb, b.text(verb))
	c.Subject, c.Action = append(c.Subject, b.text(b.run.Subject(i))), append(c.Action, b.text(b.run.Describe(i)))
	c.Agent, c.Site = append(c.Agent, b.text(b.run.Title(s.Agent))), append(c.Site, b.site(s.Site))
	c.Stack = append(c.Stack, b.stack(s.Stack))
	c.Start, c.End = append(c.Start, s.Start), append(c.End, s.End)

	edges := []int{}
	for _, edge := range s.Edges {
		kind := b.text(string(edge.Kind))
		edges = append(edges, edge.From, int(kind))
		b.Reasons[b.Texts[kind]] = report.Plain(inspect.Reason(edge.Kind))
	}
	facts := []text{}
	if s.Range != "" {
		facts = append(facts, b.text("range"), b.text(s.Range))
	}
	if s.Error != "" {
		facts = append(facts, b.text("error"), b.verbatim(report.Printable(s.Error)))
	}
	for _, a := range s.Accesses {
		facts = append(facts, b.text("memory"), b.text(b.run.DescribeAccess(a)))
		b.index(i, a)
	}
	for _, m := range s.Messages {
		facts = append(facts, b.text("messages"), b.text(b.run.DescribeMessage(m)))
	}
	c.Edges, c.Facts = append(c.Edges, edges), append(c.Facts, facts)
	if s.Op == trace.OpAccess && len(s.Accesses)+len(s.Edges) == 0 && s.Error == "" {
		b.Idle = append(b.Idle, i) // a C program's own variables, which no device can reach
	}
}

// index lets the search box find a step by the buffer and the line of an access.
func (b *builder) index(step int, a trace.Access) {
	note := func(steps *[]int) {
		if len(*steps) == 0 || (*steps)[len(*steps)-1] != step {
			*steps = append(*steps, step)
		}
	}
	for _, id := range []trace.ID{a.Buffer, a.Block} {
		if id == 0 {
			continue
		}
		if _, known := b.bufferAt[id]; !known {
			b.bufferAt[id] = len(b.Buffers)
			b.Buffers = append(b.Buffers, buffer{Name: report.Plain(b.run.Object(id).Name)})
		}
		note(&b.Buffers[b.bufferAt[id]].Steps)
	}
	if a.Site.Line != 0 {
		at := b.site(a.Site)
		note(&b.Sites[at].Inside)
	}
}

func (b *builder) finding(index int) {
	f := b.run.Findings[index]
	entry := b.run.Entry(index)
	out := finding{
		Kind: f.Kind, Summary: strings.Join(entry.MessageLines(), "\n"), Steps: b.run.Culprits(f),
		Fix: report.Plain(entry.Fix), Cycle: f.Cycle,
	}
	for _, note := range entry.Notes {
		out.Notes = append(out.Notes, report.Plain(note))
	}
	if entry.Repeats > 0 {
		out.Notes = append(out.Notes, entry.CountLine())
	}
	if entry.Rule != "" {
		out.Notes = append(out.Notes, report.Plain("rule "+entry.RuleLine()))
	}
	for _, p := range f.Parties {
		out.Parties = append(out.Parties, b.party(f, p))
	}
	for _, row := range entry.Related {
		out.Related = append(out.Related, party{
			Role: report.Plain(row.Role), What: report.Plain(row.What), Site: b.site(trace.Site{File: row.File, Line: row.Line}),
			Step: inspect.None, Inside: inspect.None, Stacks: []int{b.stack(row.Stack)},
		})
	}
	b.Findings = append(b.Findings, out)
}

func (b *builder) party(f trace.Finding, p trace.Party) party {
	shown := party{
		Role: report.Plain(p.Role), What: report.Plain(p.What), Verb: report.Plain(string(p.Op)),
		Site: b.site(report.PartyLine(f, p)), Inside: inspect.None, Step: b.run.StepOf(p), Lane: inspect.None, Bound: []int{},
	}
	if report.Deep(p.Stack) || report.Deep(p.InsideStack) {
		shown.Stacks = []int{b.stack(p.InsideStack), b.stack(p.Stack)}
	}
	if p.Inside.Line != 0 && p.Inside != p.Site {
		shown.Inside = b.site(p.Inside)
	}
	if lane, ok := b.laneOf[cmp.Or(p.Stream, p.Thread)]; ok {
		shown.Lane = lane
	}
	if shown.Step != inspect.None {
		if o := b.run.Object(b.run.Steps[shown.Step].Agent); o.Kind == trace.Thread && o.Parent == p.Stream {
			// A callback is blocked in its own lane, and in a call of its own.
			shown.Lane, shown.Verb = b.laneOf[o.ID], report.Plain(b.run.Verb(shown.Step))
		}
	}
	if p.Role == "blocked" && b.run.Has(p.Issued) {
		for _, item := range b.run.Steps[p.Issued].Awaits {
			if work, ok := b.run.Item(item); ok && work.Done == inspect.None {
				shown.Bound = append(shown.Bound, work.Issued)
			}
		}
	}
	return shown
}
