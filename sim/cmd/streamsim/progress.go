package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// interruptible returns a context that ends at Ctrl-C, or at the SIGTERM that
// a cluster sends to a job whose time is up. A second signal ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

const (
	clearLine = "\r\x1b[K"

	progressDelay    = 500 * time.Millisecond // so that a short search shows nothing
	progressInterval = 200 * time.Millisecond
)

// showProgress keeps one line of w up to date, if w is a terminal. It returns the
// option that feeds the line, and a function that erases it.
func showProgress(w io.Writer) (sim.Option, func()) {
	if !isTerminal(w) {
		return nil, func() {}
	}
	var executions atomic.Int64
	var drawing sync.WaitGroup
	stopping := make(chan struct{})
	drawing.Go(func() { drawProgress(w, &executions, stopping) })
	return sim.Progress(func(s sim.Stats) { executions.Store(s.Executions) }), func() {
		close(stopping)
		drawing.Wait()
	}
}

func drawProgress(w io.Writer, executions *atomic.Int64, stopping <-chan struct{}) {
	start, wait, erase := time.Now(), progressDelay, ""
	for {
		select {
		case <-stopping:
			_, _ = io.WriteString(w, erase)
			return
		case <-time.After(wait):
		}
		count, elapsed := executions.Load(), time.Since(start)
		rate := humanize.Comma(int64(float64(count) / elapsed.Seconds()))
		_, _ = fmt.Fprintf(w, "%s%s, %s a second, %v (Ctrl-C stops)", clearLine, report.Total(count, "execution"), rate, elapsed.Round(time.Second))
		wait, erase = progressInterval, clearLine
	}
}
