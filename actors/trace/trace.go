// Package trace is the plain data that describes one execution: its objects,
// its steps, the edges that order them, and what the checker found.
package trace

import "time"

// A Trace is one execution, whole.
type Trace struct {
	Objects  []Object  // Objects[i].ID is i+1
	Steps    []Step    // Steps[i].Index is i
	Findings []Finding // in the order that they were found
}

// Object returns the object with the given id, or the zero Object if there is none.
func (t *Trace) Object(id ID) Object {
	if id < 1 || int(id) > len(t.Objects) {
		return Object{}
	}
	return t.Objects[id-1]
}

// A Sink receives an execution while it runs. An object arrives before any
// step or finding that names it. The sink may keep what it is given.
type Sink interface {
	AddObject(Object)
	AddStep(Step)
	AddFinding(Finding)
}

// A Renamer is a [Sink] that hears of the names which objects get after they are made.
type Renamer interface{ Rename(id ID, name string) }

// Rename implements [Renamer].
func (t *Trace) Rename(id ID, name string) { t.Objects[id-1].Name = name }

// AddObject implements [Sink].
func (t *Trace) AddObject(o Object) { t.Objects = append(t.Objects, o) }

// AddStep implements [Sink].
func (t *Trace) AddStep(s Step) { t.Steps = append(t.Steps, s) }

// AddFinding implements [Sink].
func (t *Trace) AddFinding(f Finding) { t.Findings = append(t.Findings, f) }

// An ID numbers the objects of one execution from 1. Zero means none.
type ID int32

// An ObjectKind says what an [Object] is.
type ObjectKind string

// The kinds of object. The first four are agents: they take steps.
const (
	Thread     ObjectKind = "thread"     // a host thread, or the thread of one callback
	Stream     ObjectKind = "stream"     // a stream, or one branch of a graph
	Collective ObjectKind = "collective" // one collective operation, across its ranks
	Channel    ObjectKind = "channel"    // at message grain, the messages from one sender to one actor
	Device     ObjectKind = "device"
	Event      ObjectKind = "event"
	Buffer     ObjectKind = "buffer"
	Graph      ObjectKind = "graph"
	Pool       ObjectKind = "pool"
	Comm       ObjectKind = "comm"
	Sync       ObjectKind = "sync" // a host mutex, flag, channel or variable
)

// An Object is something that steps act on.
type Object struct {
	ID       ID         `json:"id"`
	Kind     ObjectKind `json:"kind"`
	Name     string     `json:"name"`
	Agent    uint64     `json:"agent,omitempty,string"` // the stable id that schedules use
	Device   int        `json:"device"`
	Site     Site       `json:"site,omitzero"`      // where it was made
	Parent   ID         `json:"parent,omitempty"`   // a callback's stream, a branch's graph, a lent block's buffer
	Legacy   bool       `json:"legacy,omitempty"`   // a device's legacy default stream
	Blocking bool       `json:"blocking,omitempty"` // a stream that synchronises with the legacy stream
	Memory   string     `json:"memory,omitempty"`   // "device", "pinned", "pageable" or "managed"
	Bytes    int64      `json:"bytes,omitempty"`
}

// A Phase tells the steps of one operation apart.
type Phase string

// The phases. A blocking call is a Call and a Return. Enqueued work is a Call
// on the host, then a Run on the stream; work that hands over to other agents
// (a callback, a graph, a collective) has a Begin before its Run.
const (
	Call   Phase = "call"
	Return Phase = "return"
	Begin  Phase = "begin"
	Run    Phase = "run"
)

// A Step is one move of one agent.
type Step struct {
	Index int    `json:"index"`
	Agent ID     `json:"agent"`
	Op    Op     `json:"op"`
	Phase Phase  `json:"phase"`
	Name  string `json:"name,omitempty"`  // of the kernel or callback
	Site  Site   `json:"site,omitzero"`   // for stream work, the call that enqueued it
	Stack Stack  `json:"stack,omitzero"`  // the calls that led to Site, where they are known
	Range string `json:"range,omitempty"` // as [Party.Range]

	Stream ID `json:"stream,omitempty"` // the stream that the operation names
	Event  ID `json:"event,omitempty"`  // the event that it names
	Object ID `json:"object,omitempty"` // any other object that it names or makes

	// Enqueued lists the items that this step put into streams, and Item is
	// the one that it begins or runs. Items are numbered from 1.
	Enqueued []Item `json:"enqueued,omitempty"`
	Item     int    `json:"item,omitempty"`
	// Awaits lists the items that a wait, sync or query was bound to.
	Awaits []int `json:"awaits,omitempty"`

	Ready  bool   `json:"ready,omitempty"`  // a query succeeded
	Choice int    `json:"choice,omitempty"` // the alternative that an OpChoose step took
	Error  string `json:"error,omitempty"`  // why the call failed or the work was skipped

	Edges    []Edge    `json:"edges,omitempty"`
	Accesses []Access  `json:"accesses,omitempty"`
	Messages []Message `json:"messages,omitempty"`

	Start time.Duration `json:"start"` // virtual time
	End   time.Duration `json:"end"`
}

// An Item is a piece of work in a stream's queue.
type Item struct {
	ID     int `json:"id"`
	Stream ID  `json:"stream"`
	Op     Op  `json:"op"`
}

// An Edge leads to a step from an earlier one. Each step also follows its
// agent's previous step, which has no Edge.
type Edge struct {
	From int      `json:"from"`
	Kind EdgeKind `json:"kind"`
}

// An EdgeKind is the reason for an [Edge].
type EdgeKind string

// The kinds of edge.
const (
	EdgeIssue      EdgeKind = "issue"      // from a call to the work that it enqueued (A1)
	EdgeWait       EdgeKind = "wait"       // from a record to a stream's wait (A15)
	EdgeSync       EdgeKind = "sync"       // from work to the return of a sync (A7, A8, A15)
	EdgeQuery      EdgeKind = "query"      // from work to a query that succeeded (A9)
	EdgeDefault    EdgeKind = "default"    // the default-stream barrier (A3)
	EdgeCallback   EdgeKind = "callback"   // into and out of a callback (A20)
	EdgeGraph      EdgeKind = "graph"      // inside a graph, and between its launches (A50)
	EdgeCollective EdgeKind = "collective" // between ranks (A52)
	EdgeHost       EdgeKind = "host"       // a thread's start or end, a mutex, flag, channel or variable
	EdgeHeld       EdgeKind = "held"       // the step had to wait, but gained no order by it
)

// Orders reports whether an edge of this kind is a happens-before edge.
func (k EdgeKind) Orders() bool { return k != EdgeHeld }

// A Mode is a way of accessing memory.
type Mode string

// The modes. Atomic accesses race with reads and writes, but not with each other.
const (
	Read   Mode = "read"
	Write  Mode = "write"
	Atomic Mode = "atomic"
)

// An Access is a use of the bytes [Lo, Hi) of a buffer. For a block that an
// allocator lent, Buffer is the allocation under it and Block is the loan.
type Access struct {
	Buffer ID    `json:"buffer"`
	Block  ID    `json:"block,omitempty"`
	Lo     int64 `json:"lo"`
	Hi     int64 `json:"hi"`
	Mode   Mode  `json:"mode"`
	Site   Site  `json:"site,omitzero"` // set where it is known more exactly than the step's
}

// A Message is one delivery to an actor. From is zero for the scheduler.
type Message struct {
	From ID     `json:"from,omitempty"`
	To   ID     `json:"to"`
	Type string `json:"type"`
}
