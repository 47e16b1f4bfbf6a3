package programs

import (
	"bytes"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

type (
	getter interface{ get() int }
	inner  struct{ *tally }
	byText interface{ ~string | ~[]byte }
)

// A server has something of each kind that a case below touches without naming it.
type server struct {
	backend  struct{ getter }
	nested   struct{ inner }
	copied   struct{ tally }
	log      struct{ bytes.Buffer }
	bytes    []byte
	inFlight map[any]int
	mu       sync.Mutex
	rw       sync.RWMutex
	once     sync.Once
	group    sync.WaitGroup
	cache    sync.Map
}

func copyFrom[T byText](text T) { copy(make([]byte, 1), text) }

func TestImplicitAccessesRace(t *testing.T) {
	readByte, writeByte := func(s *server) { _ = s.bytes[0] }, func(s *server) { s.bytes[0] = 1 }
	readMap := func(s *server) { _ = s.inFlight[1] }
	for name, pair := range map[string][2]func(*server){
		"an embedded interface":      {func(s *server) { s.backend.get() }, func(s *server) { s.backend.getter = tally{} }},
		"an embedded pointer":        {func(s *server) { _ = s.nested.n }, func(s *server) { s.nested.tally = new(tally) }},
		"a receiver behind one":      {func(s *server) { s.nested.get() }, func(s *server) { s.nested.n++ }},
		"an embedded receiver":       {func(s *server) { s.copied.get() }, func(s *server) { s.copied.n++ }},
		"an embedded buffer":         {func(s *server) { s.log.Len() }, func(s *server) { s.log.WriteByte(1) }},
		"a buffer's argument":        {func(s *server) { s.log.Write(s.bytes) }, writeByte},
		"a search":                   {func(s *server) { slices.BinarySearch(s.bytes, 0) }, writeByte},
		"an append that grows":       {func(s *server) { _ = append(s.bytes, 1) }, writeByte},
		"the same, of a slice":       {func(s *server) { _ = append(s.bytes, []byte{1}...) }, writeByte},
		"an append of a string":      {func(s *server) { _ = append(s.bytes[:0], "a"...) }, readByte},
		"a copy of a string":         {func(s *server) { copy(s.bytes, "a") }, readByte},
		"a copy of what may be one":  {func(s *server) { copyFrom(s.bytes) }, writeByte},
		"a deferred copy":            {func(s *server) { defer copy(s.bytes, []byte{1}) }, readByte},
		"a deferred clear":           {func(s *server) { defer clear(s.bytes) }, readByte},
		"a deferred clear of a map":  {func(s *server) { defer clear(s.inFlight) }, readMap},
		"a deferred delete":          {func(s *server) { defer delete(s.inFlight, 1) }, readMap},
		"the reset of a mutex":       {func(s *server) { s.mu.Lock(); s.mu.Unlock() }, func(s *server) { s.mu = sync.Mutex{} }},
		"that of a read-write one":   {func(s *server) { s.rw.Lock(); s.rw.Unlock() }, func(s *server) { s.rw = sync.RWMutex{} }},
		"that of a Once":             {func(s *server) { s.once.Do(func() {}) }, func(s *server) { s.once = sync.Once{} }},
		"that of a wait group":       {func(s *server) { s.group.Wait() }, func(s *server) { s.group = sync.WaitGroup{} }},
		"that of a synchronised map": {func(s *server) { s.cache.Store(1, 1) }, func(s *server) { s.cache = sync.Map{} }},
	} {
		t.Run(name, func(t *testing.T) {
			needsFix(t, trace.Race, func(_ *api.Host, fixed bool) {
				s := &server{bytes: make([]byte, 1), inFlight: map[any]int{}}
				s.backend.getter, s.nested.tally = tally{}, new(tally)
				beside(fixed, func() { pair[0](s) }, func() { pair[1](s) })
			})
		})
	}
}

func TestAnAppendWithRoomReadsNothing(t *testing.T) {
	verified(t, func(*api.Host) {
		s := make([]int, 1, 2)
		beside(false, func() { _ = append(s, 1) }, func() { s[0] = 1 })
	})
}

func TestAStoreComesAfterItsCallsWhateverItsTarget(t *testing.T) {
	verified(t, func(*api.Host) {
		counted, c := new(tally), make(chan int)
		go func() { c <- counted.n }()
		any(counted).(*tally).n = <-c
	})
	verified(t, func(*api.Host) {
		n, c := 0, make(chan int)
		five := func() (_, _, _, _, last int) { return 0, 0, 0, 0, <-c }
		go func() { c <- n }()
		_, _, _, _, n = five()
	})
	needsFix(t, trace.Race, func(_ *api.Host, fixed bool) {
		var mu sync.Mutex
		counted := new(tally)
		find := func() *tally { return counted }
		next := func() int {
			if !fixed {
				mu.Unlock()
			}
			return 1
		}
		beside(false, func() {
			mu.Lock()
			find().n = next() // here
			if fixed {
				mu.Unlock()
			}
		}, func() {
			mu.Lock()
			_ = counted.n // here
			mu.Unlock()
		})
	})
}

func TestAWaitGroupsCountGoesWithItsBytes(t *testing.T) {
	verified(t, func(*api.Host) {
		var group sync.WaitGroup
		group.Add(2)
		group = sync.WaitGroup{}
		group.Go(func() {})
		group.Wait()
	})
	needsFix(t, trace.Deadlock, func(_ *api.Host, fixed bool) {
		group := new(sync.WaitGroup)
		group.Add(1)
		awaited := group
		if !fixed {
			awaited = new(*group)
		}
		go group.Done()
		awaited.Wait() // here
	})
}

func TestAKernelsGoroutinesAccessMemoryForIt(t *testing.T) {
	found := needsFix(t, trace.Race, func(h *api.Host, fixed bool) {
		s, x, scale := h.Device(0).NewStream(), pinned(h), 2
		s.Launch("scale", func(k *api.Kernel) { // here
			out := x.Write(k)
			beside(false, func() { out[0] = scale }, func() {})
		})
		if fixed {
			s.Synchronize()
		}
		scale = 3 // here
	})
	assert.Equal(t, found.Parties[0].Site.Line+2, found.Parties[0].Inside.Line)
}

func TestKernelsReuseWhatIsInAPool(t *testing.T) {
	observes(t, []int64{2}, func(h *api.Host) (uses int) {
		pool, s := sync.Pool{New: func() any { return new(int) }}, h.Device(0).NewStream()
		for range 2 {
			s.Launch("count", func(*api.Kernel) {
				n := pool.Get().(*int)
				*n++
				uses = *n
				pool.Put(n)
			})
		}
		s.Synchronize()
		return uses
	})
	verified(t, func(h *api.Host) {
		pool := sync.Pool{New: func() any { return new(int) }}
		use := func() {
			n := pool.Get().(*int)
			*n = 1
			pool.Put(n)
		}
		for range 2 {
			h.Device(0).NewStream().Launch("parallel", func(*api.Kernel) { beside(false, use, func() {}) })
		}
	})
}
