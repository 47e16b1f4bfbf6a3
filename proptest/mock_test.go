package proptest

import (
	"slices"
	"sync"
)

// A mock is a backend as a team would write one, with a goroutine for each
// stream. It is correct unless it is given a defect.
type mock struct {
	defect  defect
	mu      sync.Mutex
	changed sync.Cond
	workers sync.WaitGroup
	device  int
	streams []*mockStream
	err     error
	closed  bool
}

type defect string

const (
	sharedFlag         defect = "B24: an event's records share one flag"
	queryIgnoresTask   defect = "B25: a stream query ignores the running task"
	syncSkipsDevice    defect = "B26: a sync skips another device's stream"
	dropsErrors        defect = "B27: a task's error is dropped"
	emptyWait          defect = "C14: a wait does nothing"
	emptySync          defect = "C14: a stream sync does nothing"
	queriesAlwaysTrue  defect = "C14: an event query is always true"
	waitBindsLate      defect = "a wait binds when it runs"
	keepsPendingRecord defect = "a record does not replace a pending one"
	recordsAtOnce      defect = "a record completes at its call"
	recordSkipsWaits   defect = "a record overtakes its stream's waits"
	waitSkipsDevice    defect = "a wait skips another device's event"
	lastInFirstOut     defect = "a stream runs its newest task first"
	destroyDropsWork   defect = "destroying a stream drops its queue"
	destroyWakes       defect = "destroying an event releases its waiters"
	syncSkipsDestroyed defect = "a device sync skips destroyed streams"
	syncsFirstStream   defect = "a device sync covers only the first stream"
	syncIgnoresTask    defect = "a stream sync ignores the running task"
	queryResets        defect = "a successful query resets the event"
	newEventPending    defect = "an event starts out pending"
	retriesTask        defect = "a stream that is destroyed reruns its task"
)

var mockDefects = []defect{
	sharedFlag, queryIgnoresTask, syncSkipsDevice, dropsErrors, emptyWait, emptySync, queriesAlwaysTrue,
	waitBindsLate, keepsPendingRecord, recordsAtOnce, recordSkipsWaits, waitSkipsDevice, lastInFirstOut,
	destroyDropsWork, destroyWakes, syncSkipsDestroyed, syncsFirstStream, syncIgnoresTask, queryResets,
	newEventPending, retriesTask,
}

type mockStream struct {
	device             int
	queue              []mockItem
	running, destroyed bool
	waiting            bool
}

type mockItem struct {
	task   func() error
	record *mockRecord
	wait   func() *mockRecord
}

type mockRecord struct{ done bool }

type mockEvent struct {
	device  int
	current *mockRecord
}

func newMock(d defect) *mock {
	m := &mock{defect: d}
	m.changed.L = &m.mu
	return m
}

// do runs f under the lock, and returns the sticky error.
func (m *mock) do(f func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
	m.changed.Broadcast()
	return m.err
}

func (m *mock) until(ready func() bool) {
	for !ready() && !m.closed {
		m.changed.Wait()
	}
}

func (m *mock) work(s *mockStream) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.until(s.hasWork); !m.closed; m.until(s.hasWork) {
		next := 0
		if m.defect == lastInFirstOut {
			next = len(s.queue) - 1
		}
		it := s.queue[next]
		s.queue, s.running = slices.Delete(s.queue, next, next+1), true
		m.changed.Broadcast()
		switch {
		case it.record != nil:
			it.record.done = true
		case it.wait != nil:
			s.waiting = true
			m.until(it.wait().isDone)
			s.waiting = false
		case m.err == nil:
			m.runTask(it.task)
			if m.defect == retriesTask && s.destroyed {
				m.runTask(it.task)
			}
		}
		s.running = false
		m.changed.Broadcast()
	}
}

func (m *mock) runTask(task func() error) {
	m.mu.Unlock()
	err := task()
	m.mu.Lock()
	if err != nil && m.defect != dropsErrors {
		m.err = err
	}
}

func (s *mockStream) hasWork() bool { return len(s.queue) > 0 }
func (s *mockStream) idle() bool    { return !s.hasWork() && !s.running }
func (r *mockRecord) isDone() bool  { return r.done }

func (m *mock) Devices() int               { return 2 }
func (m *mock) SetDevice(device int) error { return m.do(func() { m.device = device }) }

func (m *mock) NewStream() (*mockStream, error) {
	s := &mockStream{device: m.device}
	m.workers.Go(func() { m.work(s) })
	return s, m.do(func() { m.streams = append(m.streams, s) })
}

func (m *mock) NewEvent() (*mockEvent, error) {
	return &mockEvent{m.device, &mockRecord{done: m.defect != newEventPending}}, nil
}

func (m *mock) Launch(s *mockStream, task func() error) error {
	return m.do(func() { s.queue = append(s.queue, mockItem{task: task}) })
}

func (m *mock) Record(e *mockEvent, s *mockStream) error {
	return m.do(func() {
		switch {
		case m.defect == sharedFlag:
			e.current.done = false
		case m.defect == keepsPendingRecord && !e.current.done:
			return
		default:
			e.current = &mockRecord{done: m.defect == recordsAtOnce || m.defect == recordSkipsWaits && s.waiting && !s.hasWork()}
		}
		s.queue = append(s.queue, mockItem{record: e.current})
	})
}

func (m *mock) Wait(s *mockStream, e *mockEvent) error {
	return m.do(func() {
		record := e.current
		switch {
		case m.defect == emptyWait, m.defect == waitSkipsDevice && e.device != s.device:
		case m.defect == waitBindsLate:
			s.queue = append(s.queue, mockItem{wait: func() *mockRecord { return e.current }})
		default:
			s.queue = append(s.queue, mockItem{wait: func() *mockRecord { return record }})
		}
	})
}

func (m *mock) QueryStream(s *mockStream) (done bool, err error) {
	err = m.do(func() { done = s.idle() || m.defect == queryIgnoresTask && !s.hasWork() })
	return done, err
}

func (m *mock) QueryEvent(e *mockEvent) (done bool, err error) {
	err = m.do(func() {
		done = e.current.done || m.defect == queriesAlwaysTrue
		if done && m.defect == queryResets {
			e.current = &mockRecord{}
		}
	})
	return done, err
}

func (m *mock) SyncStream(s *mockStream) error {
	return m.do(func() {
		switch {
		case m.defect == emptySync, m.defect == syncSkipsDevice && s.device != m.device:
		case m.defect == syncIgnoresTask:
			m.until(func() bool { return !s.hasWork() })
		default:
			m.until(s.idle)
		}
	})
}

func (m *mock) SyncEvent(e *mockEvent) error { return m.do(func() { m.until(e.current.isDone) }) }

func (m *mock) SyncDevice() error {
	return m.do(func() {
		for _, s := range m.streams {
			if s.device == m.device && (m.defect != syncSkipsDestroyed || !s.destroyed) {
				m.until(s.idle)
				if m.defect == syncsFirstStream {
					return
				}
			}
		}
	})
}

func (m *mock) DestroyStream(s *mockStream) error {
	return m.do(func() {
		s.destroyed = true
		if m.defect == destroyDropsWork {
			s.queue = nil
		}
	})
}

func (m *mock) DestroyEvent(e *mockEvent) error {
	return m.do(func() { e.current.done = e.current.done || m.defect == destroyWakes })
}

func (m *mock) Close() {
	_ = m.do(func() { m.closed = true })
	m.workers.Wait()
}
