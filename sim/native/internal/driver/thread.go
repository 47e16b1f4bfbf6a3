//go:build linux

package driver

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// A Thread is a thread of the process, or a running host function.
type Thread struct {
	turn
	session *Session
	host    *api.Host
	state   *openRegState
	isTask  bool
	fences  fences
	ranges  string // NVTX's, from the outermost

	described api.Work // see nodeStream
	group     group
}

// openRegState is what OpenReg keeps for each thread. The tasks of one stream share it.
type openRegState struct {
	device int       // the current one
	agent  *api.Host // makes the runtime calls of the stream's tasks, which a CUDA callback may not make
}

// NewThread returns the driver's view of a thread that is about to make its first call.
func (s *Session) NewThread(isMain bool) *Thread {
	t := &Thread{session: s, state: new(openRegState)}
	if s.closed.Load() {
		return t
	}
	s.threads.Add(1)
	if isMain || !s.config.SeesThreads && !s.IsGo() {
		// Where synchronisation cannot be seen, all threads count as one, which raises no false alarm.
		t.host = s.live.Host()
	} else {
		t.host = s.live.NewThread(fmt.Sprint("t", s.namedThreads.Add(1)))
	}
	return t
}

// locked runs body as the thread, with the simulator's lock held.
func (t *Thread) locked(body func() error) (err error) {
	err = errUnloading
	if t.session.closed.Load() {
		return err
	}
	defer func() {
		if t.session.closed.Load() {
			_ = recover() // The process is exiting under this thread, and the api has withdrawn its handles.
		}
	}()
	t.host.Do(func() {
		if t.session.IsGo() && !t.isTask && !t.session.oldToken {
			t.session.goProgram.inTurn(t.host, func() { err = body() })
		} else {
			err = body()
		}
	})
	return err
}

// do is locked for a body that cannot fail. Once the session is closed, it does nothing.
func (t *Thread) do(body func()) {
	_ = t.locked(func() error {
		body()
		return nil
	})
}

// Observe sets one value of the execution's outcome.
func (t *Thread) Observe(name string, value int64) { t.do(func() { t.host.Observe(name, value) }) }
