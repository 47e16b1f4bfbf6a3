package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/streamsim/streamsim/sim"
)

// interruptible returns a context that ends at Ctrl-C, or at the SIGTERM that
// a cluster sends to a job whose time is up. A second signal ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// A progress keeps one line of a terminal up to date.
type progress struct {
	executions atomic.Int64
	stop       func() // and erase the line
}

const (
	clearLine = "\r\x1b[K"

	progressDelay    = 500 * time.Millisecond // so that a short search shows nothing
	progressInterval = 200 * time.Millisecond
)

// startProgress shows nothing unless w is a terminal.
func startProgress(w io.Writer) *progress {
	p := &progress{stop: func() {}}
	if !isTerminal(w) {
		return p
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	p.stop = func() {
		close(stopping)
		<-stopped
	}
	go func() {
		defer close(stopped)
		p.draw(w, stopping)
	}()
	return p
}

func (p *progress) draw(w io.Writer, stopping <-chan struct{}) {
	start, wait, erase := time.Now(), progressDelay, ""
	for {
		select {
		case <-stopping:
			_, _ = io.WriteString(w, erase)
			return
		case <-time.After(wait):
		}
		executions, elapsed := p.executions.Load(), time.Since(start)
		_, _ = fmt.Fprintf(w, "%s%s, %s a second, %v (Ctrl-C stops)", clearLine,
			counted(executions, "execution"), grouped(int64(float64(executions)/elapsed.Seconds())), elapsed.Round(time.Second))
		wait, erase = progressInterval, clearLine
	}
}

func (p *progress) option() sim.Option {
	return sim.Progress(func(s sim.Stats) { p.executions.Store(s.Executions) })
}
