// Package asgo runs a generated litmus program with what such a file does not have:
// the default caching allocator, loops with no end, and a spin on a variable in
// place of each await, and Go variables. So the reference model can judge those too.
package asgo

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// Endless is the counts of the two repeats, one inside the other, that stand for a loop with no end.
var Endless = []int{1000, 1000}

// Program returns f as a Go program. It knows one device, buffers of one cell and
// the common statements, and panics at any other.
func Program(f *litmus.File) sim.Program {
	return func(h *api.Host) {
		p := &program{
			allocator: caching.New(h), streams: map[string]*api.Stream{}, events: map[string]*api.Event{},
			buffers: map[string]api.Buffer[int64]{}, blocks: map[string]caching.Block[int64]{},
			threads: map[string]*api.Thread{}, mutexes: map[string]*api.Mutex{}, flags: map[string]*api.Var[bool]{},
			registers: map[string]int64{}, vars: map[string]*api.Var[int64]{}, guarded: map[string]bool{},
		}
		p.makeShared(h, f)
		p.interpretBlock(h, f.Body)
	}
}

type program struct {
	allocator *caching.Allocator
	streams   map[string]*api.Stream
	events    map[string]*api.Event
	buffers   map[string]api.Buffer[int64]
	blocks    map[string]caching.Block[int64]
	threads   map[string]*api.Thread
	mutexes   map[string]*api.Mutex
	flags     map[string]*api.Var[bool]
	vars      map[string]*api.Var[int64]
	fields    fields
	guarded   map[string]bool  // the flags that are set
	registers map[string]int64 // Each belongs to one thread.
}

// makeShared makes what a litmus file does not declare.
func (p *program) makeShared(h *api.Host, f *litmus.File) {
	for st := range f.Body.All() {
		switch st := st.(type) {
		case litmus.Lock:
			p.mutexes[st.Mutex] = api.NewMutex(h)
		case litmus.Unlock:
			p.mutexes[st.Mutex] = api.NewMutex(h)
		case litmus.Signal:
			p.flags[st.Flag] = api.NewVar(h, false)
		case litmus.Await:
			p.flags[st.Flag] = api.NewVar(h, false)
		case litmus.Query:
			h.Observe(st.Register, 0)
		case litmus.Read:
			h.Observe(st.Register, 0)
		}
	}
}

func (p *program) interpretBlock(h *api.Host, block litmus.Block) {
	for len(block) > 0 {
		rest, ran := p.interpretSection(block)
		if !ran {
			rest, ran = p.interpretPoller(h, block)
		}
		if ran {
			block = rest
			continue
		}
		if !p.interpretOnVariable(h, block[0]) {
			p.interpret(h, block[0])
		}
		block = block[1:]
	}
}

// interpret drops errors, since each is a finding too.
func (p *program) interpret(h *api.Host, st litmus.Statement) {
	switch st := st.(type) {
	case litmus.Stream:
		p.streams[st.Name] = h.Device(0).NewStream()
	case litmus.Event:
		p.events[st.Name] = h.Device(0).NewEvent()
	case litmus.Buffer:
		p.buffers[st.Name] = api.MustAlloc[int64](h.Device(0), 1, api.In(api.Pinned))
	case litmus.Alloc:
		p.alloc(h, st)
	case litmus.RecordStream:
		_ = p.blocks[st.Buffer].RecordStream(h, p.streams[st.Stream])
	case litmus.Release:
		_ = p.blocks[st.Buffer].Release(h)
	case litmus.Launch:
		p.streams[st.Stream].Launch(st.String(), func(k *api.Kernel) { p.assign(k, st.Assigns...) })
	case litmus.Callback:
		p.streams[st.Stream].Callback("callback", func(h *api.Host) { p.interpretBlock(h, st.Body) })
	case litmus.Record:
		p.events[st.Event].Record(p.streams[st.Stream])
	case litmus.Wait:
		p.streams[st.Stream].Wait(p.events[st.Event])
	case litmus.Sync:
		p.sync(h, st.Target)
	case litmus.Query:
		p.query(h, st)
	default:
		p.interpretOnHost(h, st)
	}
}

func (p *program) interpretOnHost(h *api.Host, st litmus.Statement) {
	switch st := st.(type) {
	case litmus.Read:
		p.set(h, st.Register, p.buffers[st.From.Name].Read(h)[0])
	case litmus.Write:
		p.assign(h, litmus.Assign{To: st.To, Value: st.Value})
	case litmus.Thread:
		p.threads[st.Name] = h.Go(func(h *api.Host) { p.interpretBlock(h, st.Body) })
	case litmus.Join:
		p.threads[st.Thread].Join()
	case litmus.Lock:
		p.mutexes[st.Mutex].Lock()
	case litmus.Unlock:
		p.mutexes[st.Mutex].Unlock()
	case litmus.Signal:
		p.signal(st.Flag)
	case litmus.Await:
		for !p.flags[st.Flag].Load() {
			continue
		}
	case litmus.If:
		if st.Cond.Holds(p.registers[st.Cond.Register]) {
			p.interpretBlock(h, st.Then)
		}
	case litmus.Repeat:
		p.repeat(h, st)
	default:
		panic(fmt.Sprint("there is no Go form of: ", st))
	}
}

func (p *program) repeat(h *api.Host, st litmus.Repeat) {
	guard, isEndless := asEndless(st)
	if isEndless {
		for p.registers[guard.Cond.Register] == 0 {
			p.interpretBlock(h, guard.Then)
		}
		return
	}
	for range st.Count {
		p.interpretBlock(h, st.Body)
	}
}

// asEndless returns the inner guard of a loop whose length is [Endless].
func asEndless(st litmus.Repeat) (guard litmus.If, ok bool) {
	guard.Then = litmus.Block{st}
	for _, rounds := range Endless {
		loop, isLoop := only[litmus.Repeat](guard.Then)
		guard, ok = only[litmus.If](loop.Body)
		if !isLoop || !ok || loop.Count != rounds {
			return guard, false
		}
	}
	return guard, true
}

// only returns the statement of a block that has just one, of that type.
func only[S litmus.Statement](block litmus.Block) (st S, ok bool) {
	if len(block) == 1 {
		st, ok = block[0].(S)
	}
	return st, ok
}

func (p *program) alloc(h *api.Host, st litmus.Alloc) {
	var block caching.Block[int64]
	if st.Stream == "" {
		block, _ = caching.AllocPinned[int64](h, p.allocator, 1)
	} else {
		block, _ = caching.Alloc[int64](h, p.allocator, p.streams[st.Stream], 1)
	}
	p.blocks[st.Name], p.buffers[st.Name] = block, block.Data
}

func (p *program) assign(by api.Accessor, assigns ...litmus.Assign) {
	for _, assign := range assigns {
		var sum, product int64
		for _, term := range assign.Value {
			value := term.Value
			if term.Place.Name != "" {
				value = p.buffers[term.Place.Name].Read(by)[0]
			}
			if term.Op == litmus.Times {
				product *= value
			} else {
				sum, product = sum+product, value
			}
		}
		p.buffers[assign.To.Name].Write(by)[0] = sum + product
	}
}

func (p *program) sync(h *api.Host, target string) {
	switch {
	case target == "":
		h.Device(0).Synchronize()
	case p.events[target] != nil:
		p.events[target].Synchronize()
	default:
		p.streams[target].Synchronize()
	}
}

func (p *program) query(h *api.Host, st litmus.Query) {
	isDone := p.streams[st.Target].Query
	if p.events[st.Target] != nil {
		isDone = p.events[st.Target].Query
	}
	if isDone() {
		p.set(h, st.Register, 1)
	} else {
		p.set(h, st.Register, 0)
	}
}

func (p *program) set(h *api.Host, register string, value int64) {
	p.registers[register] = value
	h.Observe(register, value)
}
