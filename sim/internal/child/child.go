// Package child runs a command on this process's behalf, so that a signal which
// is meant to end this process ends the command instead.
package child

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// endingSignals are those with which a user, a terminal or a cluster ends a job.
var endingSignals = []os.Signal{os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP}

// killed plus a signal's number is a shell's status for a command that the signal has ended.
const killed = 128

// Run runs a command, and passes it the signals that would end this process. It returns
// the command's status as a shell gives it. That the command has failed is no error.
func Run(cmd *exec.Cmd) (status int, err error) {
	signals := make(chan os.Signal, len(endingSignals))
	notify(signals)
	defer close(signals)
	defer signal.Stop(signals)
	err = cmd.Start()
	if err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			if !terminalHasSent(received) {
				_ = cmd.Process.Signal(received) // It may have ended already.
			}
		}
	}()
	return statusOf(cmd.Wait())
}

// notify leaves a signal alone that is ignored, as under nohup, so that a command ignores it too.
func notify(signals chan<- os.Signal) {
	for _, ending := range endingSignals {
		if !signal.Ignored(ending) {
			signal.Notify(signals, ending)
		}
	}
}

func statusOf(err error) (int, error) {
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return 0, err
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return killed + int(status.Signal()), nil
	}
	return status.ExitStatus(), nil
}

// During is for commands that a library starts. It calls f with a context that ends at
// one of those signals, and returns the status for that signal, or 0 if none came.
func During(ctx context.Context, f func(context.Context)) (status int) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	signals, statuses := make(chan os.Signal, 1), make(chan int, 1)
	notify(signals)
	go func() {
		defer close(statuses)
		received, came := <-signals
		if came {
			cancel()
			statuses <- killed + int(received.(syscall.Signal))
		}
	}()
	f(ctx)
	signal.Stop(signals)
	close(signals)
	return <-statuses
}
