//go:build linux

// Package child starts a command again and again, the same each time: with the same
// standard input, and with its memory at the same addresses.
package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Command is a program, and how it is run.
type Command struct {
	Context context.Context // its end kills the processes
	Args    []string
	Env     []string
	Input   *Input        // nil for none
	Timeout time.Duration // for each process; 0 is no limit
}

// A Process is a command that has been started, with all that it starts in turn.
type Process struct {
	cmd      *exec.Cmd
	output   tail
	ended    chan struct{}
	timedOut atomic.Bool
	timeout  time.Duration
}

// A Result is how a process has ended.
type Result struct {
	Output   []byte // the end of its standard output and error
	Failure  string // empty if it succeeded
	TimedOut bool
	// Deliberate means that the program failed by its exit status or by abort, and not by a crash.
	Deliberate bool
}

// FailurePrefix begins each [Result.Failure].
const FailurePrefix = "the program "

// Start starts the command, with some more variables in its environment.
func (c *Command) Start(variables ...string) (*Process, error) {
	p := &Process{cmd: exec.CommandContext(c.Context, c.Args[0], c.Args[1:]...), ended: make(chan struct{}), timeout: c.Timeout}
	p.cmd.Env = slices.Concat(c.Env, variables)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.output, &p.output, time.Second
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Cancel = p.killGroup
	if c.Input != nil {
		input, err := c.Input.open(p.ended)
		if err != nil {
			return nil, err
		}
		defer func() { _ = input.Close() }()
		p.cmd.Stdin = input
	}
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) run(started chan<- error) {
	defer close(p.ended)
	err := startAtFixedAddresses(p.cmd)
	started <- err
	if err != nil {
		return
	}
	if p.timeout > 0 {
		timer := time.AfterFunc(p.timeout, func() {
			p.timedOut.Store(true)
			p.Kill()
		})
		defer timer.Stop()
	}
	_ = p.cmd.Wait() // Its state says all that matters.
}

// startAtFixedAddresses turns random addresses off, where the system allows that, since a program's course may
// depend on the order of its pointers. A child takes the setting from the thread that starts it.
func startAtFixedAddresses(cmd *exec.Cmd) error {
	const query, noRandomAddresses = 0xffffffff, 0x0040000
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, query, 0, 0)
	if errno == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, before|noRandomAddresses, 0, 0)
		defer func() { _, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, before, 0, 0) }()
	}
	return cmd.Start()
}

func (p *Process) killGroup() error {
	if syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) != nil {
		return os.ErrProcessDone
	}
	return nil
}

// Kill ends the process, unless it has ended.
func (p *Process) Kill() {
	if !p.HasEnded() {
		_ = p.killGroup()
	}
}

// HasEnded does not wait.
func (p *Process) HasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	<-p.ended
	state := p.cmd.ProcessState
	r := Result{Output: p.output[max(0, len(p.output)-maxOutput):], TimedOut: p.timedOut.Load()}
	switch {
	case r.TimedOut:
		r.Failure = fmt.Sprintf(FailurePrefix+"was still running after %v", p.timeout)
	case !state.Success():
		status, _ := state.Sys().(syscall.WaitStatus)
		r.Failure, r.Deliberate = FailurePrefix+"ended with "+state.String(), status.Exited() || status.Signal() == syscall.SIGABRT
	}
	return r
}

// maxOutput is how much of a process's output is kept.
const maxOutput = 1 << 20

// A tail keeps at least the last maxOutput bytes written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	if len(*t) > 2*maxOutput {
		*t = (*t)[:copy(*t, (*t)[len(*t)-maxOutput:])]
	}
	*t = append(*t, p...)
	return len(p), nil
}
