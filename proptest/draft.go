package proptest

import (
	"math/bits"
	"slices"
	"strconv"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/sim/litmus"
)

// A draft is a program that is being drawn. Two habits make it shrink well.
// Every draw is a byte that is valid whatever came before, with 0 the simplest.
// And a name is declared only once something uses it.
type draft struct {
	t     *rapid.T
	shape Shape
	kept  Feature
	left  int // operations

	declarations [2]litmus.Block // by device
	main         *author
	authors      []*author
	counts       map[string]int
}

// An author is a host thread or callback whose block is being written.
type author struct {
	name string
	body litmus.Block
}

func (a *author) emit(statements ...litmus.Statement) { a.body = append(a.body, statements...) }

var anyByte, zeroByte, anyBool = rapid.Uint8(), rapid.Uint8Max(0), rapid.Bool()

// featuresEach is about how many features one program has.
const featuresEach = 6

func newDraft(t *rapid.T, shape Shape) *draft {
	d := &draft{t: t, shape: shape, left: shape.Size, main: &author{}, counts: map[string]int{}}
	odds := max(bits.OnesCount32(uint32(shape.Vocabulary)), featuresEach+1)
	for f := Feature(1); f < Everything; f <<= 1 {
		if shape.Vocabulary&f != 0 && d.evenly(odds) >= odds-featuresEach {
			d.kept |= f
		}
	}
	return d
}

func (d *draft) has(f Feature) bool { return d.kept&f == f }

// pick draws a number below n. Like all of rapid's integers, it favours small ones.
func (d *draft) pick(n int) int { return int(anyByte.Draw(d.t, "")) % n }

// evenly is pick without the favour.
func (d *draft) evenly(n int) int {
	value := 0
	for range 7 {
		value *= 2
		if anyBool.Draw(d.t, "") {
			value++
		}
	}
	return value * n >> 7
}

// maybe is true about once in n times, and only if the program has the feature.
func (d *draft) maybe(f Feature, n int) bool { return d.pick(n) == n-1 && d.has(f) }

func choose[T any](d *draft, from ...T) T { return from[d.pick(len(from))] }

// A move writes one operation. Its weight is how often, among those that a program has.
type move struct {
	needs  Feature
	weight int
	write  func()
}

func (d *draft) move(moves []move) {
	total := 0
	for _, m := range moves {
		if d.has(m.needs) {
			total += m.weight
		}
	}
	n := d.pick(total)
	for _, m := range moves {
		if !d.has(m.needs) {
			continue
		}
		n -= m.weight
		if n < 0 {
			m.write()
			return
		}
	}
}

// several calls write up to limit times, and usually that many. Each call's
// draws are a group, which rapid can take out whole.
func (d *draft) several(limit int, write func()) {
	outer := d.t
	defer func() { d.t = outer }()
	next := rapid.Custom(func(t *rapid.T) bool {
		// Two zeros end the list. A full one draws them too, or else it would
		// have no end once rapid had taken a group out.
		goOn := anyByte
		if limit == 0 || d.left == 0 {
			goOn = zeroByte
		}
		if first, second := goOn.Draw(t, ""), goOn.Draw(t, ""); first == 0 && second == 0 {
			return false
		}
		d.t, limit, d.left = t, limit-1, d.left-1
		write()
		return true
	})
	for more := true; more; {
		more = next.Draw(outer, "")
	}
}

// fresh returns a name that has not been used.
func (d *draft) fresh(prefix string) string { return prefix + strconv.Itoa(d.count(prefix)) }

func (d *draft) count(what string) int {
	d.counts[what]++
	return d.counts[what]
}

// constant returns a value that no other statement writes.
func (d *draft) constant() int64 { return int64(d.count("")) }

func (d *draft) declare(device int, st litmus.Statement) {
	d.declarations[device] = append(d.declarations[device], st)
}

func (d *draft) newEvent(device int) string {
	name := d.fresh("e")
	d.declare(device, litmus.Event{Name: name})
	return name
}

// newThread starts a thread at the present end of the main one.
func (d *draft) newThread() *author {
	a := &author{name: d.fresh("t")}
	d.authors = append(d.authors, a)
	d.main.emit(litmus.Thread{Name: a.name})
	return a
}

// file puts the draft together.
func (d *draft) file() *litmus.File {
	if len(d.main.body) == 0 { // A file with no statements is a mistake.
		d.streamName(&streamSlot{})
	}
	f := &litmus.File{Name: "generated.litmus", Body: d.declarations[0]}
	if len(d.declarations[1]) > 0 {
		f.Body = slices.Concat(f.Body, litmus.Block{litmus.Device{Index: 1}}, d.declarations[1], litmus.Block{litmus.Device{}})
	}
	started := 0
	for _, st := range d.main.body {
		if thread, ok := st.(litmus.Thread); ok {
			thread.Body = d.authors[started].body
			st, started = thread, started+1
		}
		f.Body = append(f.Body, st)
	}
	f.Options.Strict, f.Options.MessageGrain = d.has(Strict), d.has(MessageGrain)
	return f
}

// numbered gives f the lines of its text, which findings will name.
func numbered(f *litmus.File) *litmus.File {
	parsed, err := f.Renumber()
	if err != nil {
		panic("proptest: generated a program that does not parse: " + err.Error() + "\n" + f.String())
	}
	return parsed
}

// A streamSlot holds one stream after another, all of one kind.
type streamSlot struct {
	name           string // empty until it is used, and again once it is destroyed
	device         int
	blocking, high bool
}

func (d *draft) streamSlots() []*streamSlot {
	slots := make([]*streamSlot, d.shape.Streams)
	for i := range slots {
		slots[i] = &streamSlot{blocking: d.maybe(DefaultStream, 2), high: d.maybe(Devices, 8)}
		if d.maybe(Devices, 2) {
			slots[i].device = 1
		}
	}
	if d.has(Collectives) { // slot i is rank i
		slots = append(slots, &streamSlot{}, &streamSlot{})[:max(len(slots), 2)]
		slots[0].device, slots[1].device = 0, 1
	}
	return slots
}

func (d *draft) streamName(s *streamSlot) string {
	if s.name == "" {
		s.name = d.fresh("s")
		d.declare(s.device, litmus.Stream{Name: s.name, Blocking: s.blocking, High: s.high})
	}
	return s.name
}

// An origin is the statement that a buffer comes from.
type origin int

const (
	plain   origin = iota // buffer
	ordered               // buffer ... on
	cached                // alloc
)

// A bufferSlot holds one buffer after another, all of one kind.
type bufferSlot struct {
	name           string // empty until it is used, and again once it is freed
	memory         litmus.Memory
	origin         origin
	device, length int
}

func anyBuffer(*bufferSlot) bool    { return true }
func forKernels(b *bufferSlot) bool { return b.memory != litmus.Pageable }
func forHosts(b *bufferSlot) bool   { return b.memory != litmus.DeviceMemory }
func inHostMemory(b *bufferSlot) bool {
	return b.memory == litmus.Pinned || b.memory == litmus.Pageable
}

// bufferSlots starts with pinned memory, which every statement can use.
func (d *draft) bufferSlots() []*bufferSlot {
	var kinds []bufferSlot
	offer := func(f Feature, slots ...bufferSlot) {
		if d.has(f) {
			kinds = append(kinds, slots...)
		}
	}
	offer(0, bufferSlot{memory: litmus.Pinned})
	offer(Copies, bufferSlot{}, bufferSlot{}, bufferSlot{memory: litmus.Pageable})
	offer(Frees, bufferSlot{})
	offer(Managed, bufferSlot{memory: litmus.Managed})
	offer(StreamOrdered, bufferSlot{origin: ordered}, bufferSlot{origin: ordered})
	offer(Allocators, bufferSlot{origin: cached}, bufferSlot{origin: cached}, bufferSlot{origin: cached, memory: litmus.Pinned})

	slots := make([]*bufferSlot, d.shape.Buffers)
	for i := range slots {
		slot := kinds[0]
		if i > 0 {
			slot = choose(d, kinds...)
		}
		slot.length = 1
		if d.maybe(Ranges, 2) {
			slot.length = 3
		}
		if d.maybe(Devices, 3) && slot.memory == litmus.DeviceMemory {
			slot.device = 1
		}
		slots[i] = &slot
	}
	if d.has(Collectives) { // the last two are the ranks' data
		slots = append(slots[:max(len(slots)-2, 1)], &bufferSlot{length: 1}, &bufferSlot{length: 1, device: 1})
	}
	return slots
}

// pickSlot draws one of the slots that suit, of which there must be one.
func pickSlot[T any](d *draft, slots []T, suits func(T) bool) T {
	i := d.pick(len(slots))
	for !suits(slots[i]) {
		i = (i + 1) % len(slots)
	}
	return slots[i]
}

// allocate names the slot's buffer. One that belongs to a stream is declared by the author, in place.
func (d *draft) allocate(b *bufferSlot, by *author, stream func() string) {
	b.name = d.fresh("x")
	length := b.length
	if length == 1 {
		length = 0
	}
	switch {
	case b.origin == plain:
		d.declare(b.device, litmus.Buffer{Name: b.name, Len: length, Memory: b.memory})
	case b.origin == ordered:
		by.emit(litmus.Buffer{Name: b.name, Len: length, Stream: stream()})
	case b.memory == litmus.Pinned:
		by.emit(litmus.Alloc{Name: b.name, Len: length})
	default:
		by.emit(litmus.Alloc{Name: b.name, Len: length, Stream: stream()})
	}
}

// part returns the place of n cells from lo.
func (b *bufferSlot) part(lo, n int) litmus.Place {
	if n == b.length {
		return litmus.Whole(b.name)
	}
	return litmus.Place{Name: b.name, Lo: lo, Hi: lo + n}
}

// mixing returns `from * 3 + c`. Such updates do not commute, so a value tells their order.
func mixing(from litmus.Place, c int64) litmus.Expr {
	return from.Expr().Join(litmus.Times, litmus.Int(3)).Join(litmus.Plus, litmus.Int(c))
}
