// Package litmus reads, writes, edits and runs litmus files: small stream
// programs in plain text, one call of package api a line. docs/litmus.md
// describes the format.
//
// [Parse] turns text into a [File], whose String method turns it back. A File
// is plain data, so a program can also be built from literals, or edited with
// [File.Rewrite].
package litmus

import "github.com/streamsim/streamsim/actors/trace"

// A File is a litmus program.
type File struct {
	Name    string // the name that errors and findings give it
	Comment string // the comment that opens the file, without its "# "s

	Devices   int  // 0 means the default, 2
	AllowRace bool // races are not findings
	Options   Options
	Expect    []Expectation

	Body Block // what the main thread does

	source []string // the lines that it was parsed from
	blank  bool     // it was read with no statements, as a file that was never saved is
}

// A Pos is a place in a file. Lines and columns count from 1, columns in
// characters. The zero Pos marks a statement that was built, not parsed.
type Pos struct{ Line, Column int }

// Position returns p. It gives the position of any statement or expectation.
func (p Pos) Position() Pos { return p }

// An Expectation is an `expect` line: an [ExpectOK], [ExpectFinding],
// [ExpectOutcomes] or [ExpectExecutions].
type Expectation interface {
	Position() Pos
	String() string
	expectation()
}

type (
	// ExpectOK is `expect ok`: a complete search finds nothing.
	ExpectOK struct{ Pos }

	// ExpectFinding is `expect KIND`: some execution has such a finding.
	ExpectFinding struct {
		Pos
		Kind trace.Kind
	}

	// ExpectOutcomes is `expect outcomes r=0 s=0 | r=1 s=1`: the exact set of
	// final values. Every outcome names the same registers.
	ExpectOutcomes struct {
		Pos
		Outcomes []map[string]int64
	}

	// ExpectExecutions is `expect executions N`: the size of a complete search.
	ExpectExecutions struct {
		Pos
		Count int64
	}
)

func (ExpectOK) expectation()         {}
func (ExpectFinding) expectation()    {}
func (ExpectOutcomes) expectation()   {}
func (ExpectExecutions) expectation() {}

// A Block is a sequence of statements.
type Block []Statement

// A Statement is one of the statement types of this package, held by value.
// Its String is its line of text; for one with a block, the opening line.
type Statement interface {
	Position() Pos
	String() string
	statement()
}

// Default is the name of the current device's legacy default stream.
const Default = "default"

// Memory says where a buffer lives.
type Memory string

// The kinds of memory.
const (
	DeviceMemory Memory = ""
	Pinned       Memory = "pinned"
	Pageable     Memory = "pageable"
	Managed      Memory = "managed"
)

// Declarations. Each is a call, and binds its name anew every time it runs.
type (
	// Stream is `stream NAME [blocking] [high]`.
	Stream struct {
		Pos
		Name           string
		Blocking, High bool
	}

	// Event is `event NAME`.
	Event struct {
		Pos
		Name string
	}

	// Buffer is `buffer NAME [len N] [pinned|pageable|managed]`, or with a
	// Stream the stream-ordered `buffer NAME [len N] on STREAM`.
	Buffer struct {
		Pos
		Name   string
		Len    int // in cells; 0 means the default, 1
		Memory Memory
		Stream string
	}

	// Alloc is `alloc NAME [len N] on STREAM`, or with no Stream
	// `alloc NAME [len N] pinned`: a block from a caching allocator.
	Alloc struct {
		Pos
		Name   string
		Len    int // in cells; 0 means the default, 1
		Stream string
	}

	// Comm is `comm NAME ranks N`.
	Comm struct {
		Pos
		Name  string
		Ranks int
	}

	// Capture is `capture GRAPH on STREAM { BODY }`.
	Capture struct {
		Pos
		Graph, Stream string
		Body          Block
	}

	// Thread is `thread NAME { BODY }`.
	Thread struct {
		Pos
		Name string
		Body Block
	}
)

// Work for streams.
type (
	// Launch is `launch PLACE = EXPR [, PLACE = EXPR]... on STREAM`.
	Launch struct {
		Pos
		Assigns []Assign
		Stream  string
	}

	// Copy is `copy TO = FROM on STREAM`, or with no Stream the blocking copy.
	Copy struct {
		Pos
		To, From Place
		Stream   string
	}

	// Record is `record EVENT on STREAM`.
	Record struct {
		Pos
		Event, Stream string
	}

	// Wait is `wait EVENT on STREAM`.
	Wait struct {
		Pos
		Event, Stream string
	}

	// Callback is `callback on STREAM { BODY }`.
	Callback struct {
		Pos
		Stream string
		Body   Block
	}

	// AllReduce is `allreduce COMM PLACE on STREAM`.
	AllReduce struct {
		Pos
		Comm   string
		Place  Place
		Stream string
	}

	// Replay is `replay GRAPH on STREAM`.
	Replay struct {
		Pos
		Graph, Stream string
	}
)

// Other calls of the runtime.
type (
	// Device is `device N`.
	Device struct {
		Pos
		Index int
	}

	// Sync is `sync STREAM` or `sync EVENT`, or with no Target `sync`.
	Sync struct {
		Pos
		Target string
	}

	// Query is `query REGISTER = STREAM` or `query REGISTER = EVENT`.
	Query struct {
		Pos
		Register, Target string
	}

	// Destroy is `destroy STREAM` or `destroy EVENT`.
	Destroy struct {
		Pos
		Target string
	}

	// Free is `free BUFFER`, or with a Stream `free BUFFER on STREAM`.
	Free struct {
		Pos
		Buffer, Stream string
	}

	// RecordStream is `record_stream BUFFER on STREAM`.
	RecordStream struct {
		Pos
		Buffer, Stream string
	}

	// Release is `release BUFFER`.
	Release struct {
		Pos
		Buffer string
	}
)

// What the host does by itself.
type (
	// Read is `read REGISTER = PLACE`.
	Read struct {
		Pos
		Register string
		From     Place
	}

	// Write is `write PLACE = EXPR`.
	Write struct {
		Pos
		To    Place
		Value Expr
	}

	// Assert is `assert COND`.
	Assert struct {
		Pos
		Cond Cond
	}

	// Join is `join THREAD`.
	Join struct {
		Pos
		Thread string
	}

	// Signal is `signal FLAG`.
	Signal struct {
		Pos
		Flag string
	}

	// Await is `await FLAG`.
	Await struct {
		Pos
		Flag string
	}

	// Lock is `lock MUTEX`.
	Lock struct {
		Pos
		Mutex string
	}

	// Unlock is `unlock MUTEX`.
	Unlock struct {
		Pos
		Mutex string
	}

	// If is `if COND { THEN } [else { ELSE }]`.
	If struct {
		Pos
		Cond       Cond
		Then, Else Block
	}

	// Repeat is `repeat N { BODY }`.
	Repeat struct {
		Pos
		Count int
		Body  Block
	}
)

func (Stream) statement()       {}
func (Event) statement()        {}
func (Buffer) statement()       {}
func (Alloc) statement()        {}
func (Comm) statement()         {}
func (Capture) statement()      {}
func (Thread) statement()       {}
func (Launch) statement()       {}
func (Copy) statement()         {}
func (Record) statement()       {}
func (Wait) statement()         {}
func (Callback) statement()     {}
func (AllReduce) statement()    {}
func (Replay) statement()       {}
func (Device) statement()       {}
func (Sync) statement()         {}
func (Query) statement()        {}
func (Destroy) statement()      {}
func (Free) statement()         {}
func (RecordStream) statement() {}
func (Release) statement()      {}
func (Read) statement()         {}
func (Write) statement()        {}
func (Assert) statement()       {}
func (Join) statement()         {}
func (Signal) statement()       {}
func (Await) statement()        {}
func (Lock) statement()         {}
func (Unlock) statement()       {}
func (If) statement()           {}
func (Repeat) statement()       {}
