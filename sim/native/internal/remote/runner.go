//go:build linux

package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/child"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/symbols"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// A Runner makes a command into a simulated program, which starts it once in each execution.
type Runner struct {
	Command child.Command
	// Scratch is a directory that lasts as long as the executions do.
	Scratch string
	// Ended hears of each execution, and returns the failure that is to be a finding of it, if any.
	// With several workers it is called from several goroutines.
	Ended func(Execution) (failure string)

	symbols symbols.Cache
	started atomic.Int64
	spins   spins
}

// An Execution is what has become of one process.
type Execution struct {
	driver.Ending
	child.Result
	// Finished is false if the simulator has ended the process, as it does at a deadlock.
	Finished bool
	// Unscheduled says why the command cannot be searched, if it cannot.
	Unscheduled string
	// Err says why the process could not be served.
	Err error
}

// These are the reasons why a command cannot be searched.
const (
	systemThreads    = "its threads are in the system's order"
	severalProcesses = "it has several processes that use the runtime"
)

// Program is the [sim.Program].
func (r *Runner) Program(h *api.Host) {
	x := &execution{Runner: r, front: api.FrontEndOf(h), report: filepath.Join(r.Scratch, fmt.Sprintf("report-%012d", r.started.Add(1)))}
	x.front.AtEnd(x.end)
	x.err = x.run(h)
}

type execution struct {
	*Runner
	front   api.FrontEnd
	report  string // the file to which the processes that we do not serve report
	process *process
	child   *child.Process
	session *driver.Session
	err     error
}

func (x *execution) run(h *api.Host) error {
	c, err := newChannel(&x.spins)
	if err != nil {
		return err
	}
	x.process = newProcess(c, func() bool { return x.child.HasEnded() })
	// The environment lies on the stack, so its length must be the same each time.
	x.child, err = x.Command.Start(settings.ChannelVar+"="+c.path(), settings.RunVar+"="+x.report)
	if err != nil {
		return err
	}
	config := driver.Config{Getenv: x.getenv, Stderr: io.Discard, Symbols: &x.symbols}
	first, greeted := x.process.greet(&config)
	if !greeted {
		return nil
	}
	if driver.NeedsLiveRun(config) {
		x.process.reply(first, wire.Of(runLive))
		return nil
	}
	main, err := driver.Attach(config, h)
	if err != nil {
		return err
	}
	x.session = main.Session()
	x.process.welcome(first, main)
	return nil
}

// getenv reads the variables that the command is started with.
func (x *execution) getenv(name string) string {
	for _, variable := range slices.Backward(x.Command.Env) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

func (x *execution) end(finished bool) {
	e := Execution{Finished: finished && x.err == nil}
	if x.session != nil {
		e.Ending = x.session.Ending()
	}
	if x.child != nil {
		if !e.Finished {
			x.child.Kill()
		} else if x.session != nil {
			x.process.release(0)
		}
		e.Result = x.child.Wait()
	}
	if x.process != nil {
		x.err = cmp.Or(x.err, x.process.channel.close())
	}
	e.Unscheduled, e.Err = x.whyUnscheduled(), x.err
	failure := x.Ended(e)
	if failure != "" && finished {
		x.front.Fail(failure)
	}
}

func (x *execution) whyUnscheduled() string {
	report, _ := settings.ReadReport(x.report) // One that is cut short still shows that there was such a process.
	switch {
	case errors.Is(os.Remove(x.report), fs.ErrNotExist):
		return ""
	case report.Unscheduled != "":
		return report.Unscheduled
	case x.session == nil:
		return systemThreads
	}
	return severalProcesses
}
