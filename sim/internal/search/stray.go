package search

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

// strays takes the error of a goroutine that the simulator did not start, and that has called the api.
type strays struct {
	mu     sync.Mutex
	err    error
	closed bool
	// shared means that it serves one run after another, so that a late error may not be this one's.
	shared bool
	// alert is called with the first error.
	alert func(error)
}

// Refuse implements [actors.Strays].
func (s *strays) Refuse(err error, late bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && !s.closed && (!late || !s.shared) {
		s.err = err
		s.alert(err)
	}
	return s.err != nil
}

// close returns the error, if there has been one. Any later one is too late to be told.
func (s *strays) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.err
}

// straysOfRun returns the strays of a run that stays on its caller's goroutine. All
// that it can do for a program that then hangs is to say why at once.
func straysOfRun() *strays {
	return &strays{shared: true, alert: func(err error) { fmt.Fprintln(os.Stderr, "streamsim:", err) }}
}

func (s *strays) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// strayPatience is how long a program gets to unwind after a stray call. It may
// never do so, since it may be waiting for the goroutine that the call has ended.
const strayPatience = time.Second

// supervise runs a search on a goroutine of its own, so that it can be left
// behind after a stray call. A panic or a runtime.Goexit of it becomes the caller's.
func supervise(ctx context.Context, s *Settings, search func(context.Context) Result) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	abandon := make(chan struct{})
	s.strays = &strays{alert: func(error) {
		cancel()
		time.AfterFunc(strayPatience, func() { close(abandon) })
	}}
	var result *Result
	ended := make(chan any, 1)
	go func() {
		defer func() { ended <- recover() }()
		r := search(ctx)
		result = &r
	}()
	select {
	case <-abandon:
		return Result{Err: s.strays.close()}
	case failure := <-ended:
		if failure != nil {
			panic(failure)
		}
	}
	if err := s.strays.close(); err != nil {
		return Result{Err: err}
	}
	if result == nil {
		runtime.Goexit()
	}
	return *result
}
