package trace

import (
	"slices"
	"strconv"
	"strings"
)

// A Site is a line of the program under test.
type Site struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// String returns "file:line", or "" for the zero Site.
func (s Site) String() string {
	if s == (Site{}) {
		return ""
	}
	return s.File + ":" + strconv.Itoa(s.Line)
}

// A Kind is a class of finding.
type Kind string

// The kinds of finding.
const (
	Race           Kind = "race"
	UseAfterFree   Kind = "use-after-free"
	Deadlock       Kind = "deadlock"
	Misuse         Kind = "misuse"
	Assert         Kind = "assert"
	Fault          Kind = "fault" // a kernel panicked
	Panic          Kind = "panic" // a host thread panicked
	Leak           Kind = "leak"
	Uninitialized  Kind = "uninitialized"
	Nondeterminism Kind = "nondeterminism"
)

// A Problem says which of a finding's facts are set, and so how it is worded.
type Problem string

// The problems.
const (
	Overlap          Problem = "overlap"           // two unordered accesses share Bytes of Memory
	NextHolder       Problem = "next-holder"       // an access may meet that of Memory's next holder
	AfterFree        Problem = "after-free"        // Memory is used after its free
	AfterRelease     Problem = "after-release"     // Memory is used after an allocator took it back
	BeforeAllocation Problem = "before-allocation" // Memory is used before its stream has allocated it
	Unwritten        Problem = "unwritten"         // a read of Memory that nothing has written
	Stuck            Problem = "stuck"             // each party waits for the next
	Stated           Problem = "stated"            // Message says it all, about Call if that is set
)

// A Finding is one thing that is wrong with a program. The simulator fills in
// the facts. Summary, Notes and each party's What are worded from them.
type Finding struct {
	Kind    Kind   `json:"kind"`
	Summary string `json:"summary"`
	// Parties are the operations involved. A race has its two accesses, and a
	// use after free its access and its free, in the order that the program
	// issued them. A deadlock has its wait cycle, each party waiting for the next.
	Parties []Party  `json:"parties,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Rule    string   `json:"rule,omitempty"` // the rule that it rests on, such as "A37"
	Step    int      `json:"step"`           // the step at which it was found
	// Repeats is at how many later steps the execution met it again, with the same stacks.
	// A [Sink] gets a finding the first time, and so without them.
	Repeats int `json:"repeats,omitempty"`

	Buffer ID     `json:"buffer,omitempty"`
	Reuse  *Reuse `json:"reuse,omitempty"` // set for a race through a recycled block

	// Problem is empty for a finding that has only its words, as in an older trace.
	Problem Problem  `json:"problem,omitempty"`
	Call    string   `json:"call,omitempty"`    // the name of the call that was refused
	Message []Phrase `json:"message,omitempty"` // the text of an error, an assertion or a panic
	Memory  Memory   `json:"memory,omitzero"`
	Bytes   int64    `json:"bytes,omitempty"`
	// Unfinished is the operation, if any, that raced because its call returned before it was done.
	Unfinished Op `json:"unfinished,omitempty"`
	// Cycle reports that a deadlock's last party waits for its first.
	Cycle bool `json:"cycle,omitempty"`
	// Bystanders are threads that a deadlock blocks, and that are not among its parties.
	Bystanders []Party `json:"bystanders,omitempty"`
	// Remarks are circumstances, such as a fault that was injected earlier. Each is a note.
	Remarks []Phrase `json:"remarks,omitempty"`
	// PyTorch asks for a fix in PyTorch's words.
	PyTorch bool `json:"pytorch,omitempty"`
}

// Lines returns the source lines of the finding's parties, sorted and without repeats.
func (f Finding) Lines() []int {
	var lines []int
	for _, p := range f.Parties {
		if p.Site.Line != 0 {
			lines = append(lines, p.Site.Line)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// A Party is one operation in a [Finding].
type Party struct {
	Role string `json:"role"` // "read", "write", "atomic", "free", "release", "call", "blocked"...
	What string `json:"what"` // such as `kernel "produce" on stream a`
	Op   Op     `json:"op"`
	Site Site   `json:"site,omitzero"` // the call
	// Inside is the line of the access within a kernel, where that is known.
	Inside Site `json:"inside,omitzero"`
	// Stack and InsideStack are the calls that led to those two lines, where they are known.
	Stack       Stack  `json:"stack,omitzero"`
	InsideStack Stack  `json:"insideStack,omitzero"`
	Range       string `json:"range,omitempty"` // the named ranges that the call was in, such as NVTX's

	Step   int    `json:"step"`             // where it ran, or last moved if it is blocked
	Issued int    `json:"issued"`           // the step of the call; Step itself for the host's own operations
	Thread ID     `json:"thread,omitempty"` // the thread that made the call
	Stream ID     `json:"stream,omitempty"` // zero if a host thread did it itself, outside any callback
	On     string `json:"on,omitempty"`     // the name of that stream
	Device int    `json:"device"`           // and its device

	By     string `json:"by,omitempty"`    // the name of the thread
	Name   string `json:"name,omitempty"`  // of the kernel, the callback or the collective
	Event  string `json:"event,omitempty"` // the name of the event that it records or waits for
	Wait   Wait   `json:"wait,omitzero"`   // set if it is blocked
	Launch Launch `json:"launch,omitzero"` // set if it is a node of a graph, whose Site is in the capture
}

// A Launch is the call that launched a graph, and the stream that it named.
type Launch struct {
	Site   Site   `json:"site,omitzero"`
	Stack  Stack  `json:"stack,omitzero"`
	Stream ID     `json:"stream"`
	On     string `json:"on"`
	Device int    `json:"device"`
}

// A Wait is what a blocked party waits for: a stream or a thread, its own
// callback, or else what Reason describes.
type Wait struct {
	In       Op         `json:"in,omitempty"` // the call that a thread is blocked in; empty for a stream
	Kind     ObjectKind `json:"kind,omitempty"`
	Name     string     `json:"name,omitempty"`
	Callback bool       `json:"callback,omitempty"`
	Reason   string     `json:"reason,omitempty"`
}

// Memory is the buffer, or the allocator's block, that a finding is about.
type Memory struct {
	Name      string `json:"name,omitempty"` // starts with "#" if the program gave it none
	Kind      string `json:"kind,omitempty"` // as [Object.Memory]
	Device    int    `json:"device"`
	Allocated Site   `json:"allocated,omitzero"`
	Stack     Stack  `json:"stack,omitzero"` // of the allocation
	// Title, if a front end sets it, stands for the name, the kind and the device.
	Title string `json:"title,omitempty"`
}

// String returns, for example, "buffer x on device 0".
func (m Memory) String() string {
	name := "buffer " + m.Name
	if m.Name == "" || strings.HasPrefix(m.Name, "#") {
		name = "a buffer"
	}
	switch {
	case m.Title != "":
		return m.Title
	case m.Kind == "device":
		return name + " on device " + strconv.Itoa(m.Device)
	case m.Kind != "":
		return name + " in " + m.Kind + " memory"
	}
	return name
}

// A Phrase is some text, and the memory or the line that follows it, if any.
type Phrase struct {
	Text   string `json:"text"`
	Memory Memory `json:"memory,omitzero"`
	Site   Site   `json:"site,omitzero"`
}

// Text returns a message that names no memory and no line.
func Text(text string) []Phrase { return []Phrase{{Text: text}} }

// Reuse describes a block that an allocator handed to two holders in turn.
type Reuse struct {
	First       string `json:"first"`            // the earlier holder's name
	Second      string `json:"second,omitempty"` // empty if the block only could have been reused
	Allocated   Site   `json:"allocated"`
	Released    Site   `json:"released"`
	Reallocated Site   `json:"reallocated,omitzero"`

	AllocatedStack   Stack `json:"allocatedStack,omitzero"`
	ReleasedStack    Stack `json:"releasedStack,omitzero"`
	ReallocatedStack Stack `json:"reallocatedStack,omitzero"`
}
