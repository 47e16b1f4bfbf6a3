package model

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A name is what the text alone says of a stream, event, buffer, register,
// thread, flag, mutex, communicator or graph. The model lets each be declared once.
type name struct {
	slot     int // of its object
	declared litmus.Statement
	cells    cells // of a buffer or register
	register bool
	thread   int
	loan     *loan // of a buffer from alloc
	nodes    []int // a graph's nodes, or a communicator's meetings
}

// An object is what a name stands for in one state.
type object struct {
	after    set // a stream's last item, an event's record, a graph's last launch, a flag's or mutex's release
	captured set // the same for a stream or event in a capture; all of a graph's nodes
	status   status
	device   int16
	graph    int16 // the slot of the graph that a stream or event is captured in, or 0
	kind     streamKind
	calls    [4]int16 // a communicator's calls, by rank
	link     int16    // the slot of a block's owner, or of the stream that record_stream has noted
	age      int16    // of a block: lower is older
}

type status int16

const (
	undeclared status = iota
	live
	gone // destroyed or freed
	capturing
	released // a block that is in the cache
)

type streamKind int16

const (
	notStream streamKind = iota
	nonBlocking
	blocking
	legacy
)

// A scope is where a statement stands.
type scope struct {
	thread   int
	callback int // the node of the call that enqueued this callback, or 0 outside one
}

func (m *model) devices() int {
	if m.file.Devices == 0 {
		return 2
	}
	return m.file.Devices
}

// load turns the file into calls and nodes, and returns the first state. The
// first objects are the devices' legacy streams.
func (m *model) load() *state {
	if o := m.file.Options; o != (litmus.Options{Strict: o.Strict, MessageGrain: o.MessageGrain}) || m.devices() > len(object{}.calls) {
		m.unsupported("its header")
		return nil
	}
	s := new(state)
	for d := range m.devices() {
		s.objects[d] = object{status: live, device: int16(d), kind: legacy}
	}
	m.objects, s.threads[0].started = m.devices(), 1
	m.node(node{}) // so that 0 can mean no node
	m.newThread(0, m.file.Body)
	if len(m.nodes) > maxNodes || m.cells > maxCells || m.objects > maxObjects || len(m.threads) > maxThreads {
		m.unsupported("too large")
	}
	return s
}

func (m *model) newThread(callback int, body litmus.Block) int {
	id := len(m.threads)
	m.threads = append(m.threads, nil)
	code := m.block(scope{id, callback}, body)
	m.threads[id] = code
	return id
}

func (m *model) ended(s *state, id int) bool {
	t := &s.threads[id]
	return t.started != 0 && int(t.next) == len(m.threads[id]) && s.done(t.after)
}

// block unrolls repeats, so that no call runs twice.
func (m *model) block(in scope, body litmus.Block) (code []call) {
	for _, st := range body {
		if loop, ok := asPollingLoop(st); ok {
			code = append(code, m.poll(in, loop)...)
			continue
		}
		switch st := st.(type) {
		case litmus.Repeat:
			for i := 0; i < st.Count && len(m.nodes) <= maxNodes && len(code) <= maxCalls && i <= maxNodes; i++ {
				code = append(code, m.block(in, st.Body)...)
			}
			if st.Count > maxNodes || len(code) > maxCalls {
				m.unsupported("too large")
			}
		case litmus.If:
			holds, then, otherwise := m.condition(st.Cond), m.block(in, st.Then), m.block(in, st.Else)
			branch := call{run: func(s *state, t *thread) {
				if !holds(s) {
					t.next += int64(len(then) + 1)
				}
			}}
			leave := call{run: func(_ *state, t *thread) { t.next += int64(len(otherwise)) }}
			code = slices.Concat(code, []call{branch}, then, []call{leave}, otherwise)
		default:
			code = append(code, m.statement(in, st)...)
		}
	}
	return code
}

func (m *model) node(n node) int {
	n.id = len(m.nodes)
	m.nodes = append(m.nodes, n)
	return n.id
}

func (m *model) newObject() (slot int) {
	m.objects++
	return m.objects - 1
}

func (m *model) newCells(n int) cells {
	m.cells += n
	return span(min(m.cells-n, maxCells), min(n, maxCells))
}

// lookup finds a name. Each class has names of its own, as in litmus.
func (m *model) lookup(class, text string) *name {
	n := m.names[class+text]
	if n == nil {
		n = &name{slot: m.newObject()}
		m.names[class+text] = n
	}
	return n
}

func (m *model) declare(class, text string, st litmus.Statement) *name {
	n := m.lookup(class, text)
	if n.declared != nil || n.register {
		m.unsupported("%s is declared twice, or below a use", text)
	}
	n.declared = st
	return n
}

func (m *model) use(class, text string) *name {
	n := m.lookup(class, text)
	if n.declared == nil {
		m.unsupported("%s is used above its declaration", text)
	}
	return n
}

// handle returns the way to a stream or an event. It gives nil, after
// reporting misuse, if that does not exist at the time (A10).
func (m *model) handle(text string) func(*state, *thread) *object {
	if text == litmus.Default || text == "" {
		return func(s *state, t *thread) *object { return &s.objects[t.device] }
	}
	slot := m.use("handle ", text).slot
	return func(s *state, _ *thread) *object {
		if m.reject(s.objects[slot].status != live) {
			return nil
		}
		return &s.objects[slot]
	}
}

// reject reports misuse if wrong is true, and returns it.
func (m *model) reject(wrong bool) bool {
	if wrong {
		m.kinds[trace.Misuse] = true
	}
	return wrong
}

func (m *model) register(text string) cells {
	n := m.names["data "+text]
	if n == nil {
		n = &name{cells: m.newCells(1), register: true}
		m.names["data "+text] = n
	}
	return n.cells
}

func (m *model) condition(c litmus.Cond) func(*state) bool {
	register := m.register(c.Register)
	return func(s *state) bool { return c.Holds(s.at(register)[0]) }
}

func (m *model) outcome(s *state) string {
	values := map[string]int64{}
	for text, n := range m.names {
		if n.register {
			values[text[len("data "):]] = s.at(n.cells)[0]
		}
	}
	return litmus.FormatOutcome(values)
}

// A place is some cells of a buffer.
type place struct {
	cells  cells
	slot   int
	memory litmus.Memory
}

func (m *model) place(p litmus.Place) place {
	n := m.use("data ", p.Name)
	buffer, _ := n.declared.(litmus.Buffer)
	if p.Hi == 0 {
		return place{n.cells, n.slot, buffer.Memory}
	}
	first := n.cells & -n.cells
	return place{first * span(p.Lo, p.Hi-p.Lo), n.slot, buffer.Memory}
}

// missing reports misuse if one of the places has not been allocated yet.
func (m *model) missing(s *state, places ...place) bool {
	return m.reject(slices.ContainsFunc(places, func(p place) bool { return s.objects[p.slot].status == undeclared }))
}

// A kernel is some assignments, with their names resolved.
type kernel struct {
	node
	places []place
	freeze func(*state) // takes the registers' values, at the call
}

func (m *model) kernel(assigns ...litmus.Assign) (k kernel) {
	var steps []func(*state)
	var frozen [][2]cells
	for _, a := range assigns {
		to, operands := m.place(a.To), make([]cells, len(a.Value))
		k.places, k.writes = append(k.places, to), k.writes|to.cells
		for i, term := range a.Value {
			if n := m.names["data "+term.Place.Name]; n != nil && !n.register {
				p := m.place(term.Place)
				operands[i], k.places, k.reads = p.cells, append(k.places, p), k.reads|p.cells
			} else if term.Place.Name != "" {
				operands[i] = m.newCells(1)
				frozen = append(frozen, [2]cells{operands[i], m.register(term.Place.Name)})
			}
		}
		steps = append(steps, func(s *state) {
			var values [maxCells]int64
			for cell := range to.cells.len() {
				values[cell] = s.evaluate(a.Value, operands, cell)
			}
			copy(s.at(to.cells), values[:])
		})
	}
	k.run = func(s *state) {
		for _, step := range steps {
			step(s)
		}
	}
	k.freeze = func(s *state) {
		for _, pair := range frozen {
			copy(s.at(pair[0]), s.at(pair[1]))
		}
	}
	return k
}

func (k kernel) touches(memory litmus.Memory) bool {
	return slices.ContainsFunc(k.places, func(p place) bool { return p.memory == memory })
}

func (s *state) evaluate(e litmus.Expr, operands []cells, cell int) int64 {
	var sum, product int64
	for i, term := range e {
		value := term.Value
		if operands[i] != 0 {
			value = s.at(operands[i])[cell%operands[i].len()]
		}
		switch term.Op {
		case litmus.Times:
			product *= value
		case litmus.Plus:
			sum, product = sum+product, value
		case litmus.Minus:
			sum, product = sum+product, -value
		}
	}
	return sum + product
}
