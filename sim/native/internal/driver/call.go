//go:build linux

package driver

import (
	"errors"
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// A Caller says who makes a runtime call, and from where. Its methods are the calls.
// Each returns an error that [Code] turns into CUDA's number.
type Caller struct {
	Thread    *Thread
	Name      string  // of the call, for messages
	PC        uintptr // the return address into the program
	PerThread bool    // stream 0 is the per-thread default stream
}

// A call is a runtime call that is being served, with the simulator's lock held.
type call struct {
	*Session
	*Thread
	from Caller
}

// These are CUDA's codes that the api has no use for.
const (
	errUnloading         api.Code = 4
	errInvalidPitch      api.Code = 12
	errInvalidSymbol     api.Code = 13
	errAlreadyRegistered api.Code = 712
	errNotRegistered     api.Code = 713
	errUnknown           api.Code = 999
)

// errRefused is for the checks that OpenReg makes itself. Programs and its own tests rely on them, so they are no findings.
const errRefused = api.ErrInvalidValue

// Code returns CUDA's number for the error of a call.
func Code(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[api.Code](err); ok {
		return int(code)
	}
	return int(errUnknown)
}

// serve runs body as a runtime call of the program's.
func (from Caller) serve(body func(c call) error) error {
	if from.Thread.isTask && from.Thread.session.config.OpenReg && from.Thread.session.live != nil {
		return from.serveThroughAgent(body)
	}
	return from.serveAnywhere(body)
}

// serveAnywhere is serve for a call that a task can make itself.
func (from Caller) serveAnywhere(body func(c call) error) error {
	t := from.Thread
	defer t.checkAsIfLast()
	return t.locked(func() error { return call{t.session, t, from}.run(body) })
}

// serveThroughAgent has the stream's agent make a task's call, as if the two were one thread.
func (from Caller) serveThroughAgent(body func(c call) error) error {
	task, s := from.Thread, from.Thread.session
	if s.closed.Load() {
		return errUnloading
	}
	if task.state.agent == nil {
		task.state.agent = s.live.NewThread("worker")
	}
	agent := &Thread{session: s, host: task.state.agent, state: task.state, isTask: true}

	var mark api.Mark
	task.do(func() { mark = task.host.Mark() })
	err := agent.locked(func() error {
		agent.host.After(mark)
		defer func() { mark = agent.host.Mark() }()
		return call{s, agent, from}.run(body)
	})
	task.do(func() { task.host.After(mark) })
	return err
}

func (c call) run(body func(c call) error) error {
	c.calls.Add(1)
	if c.scheduling != nil {
		c.scheduling.calledRuntime = true
		c.beginTurn(true)
	}
	site := c.modules.site(c.from.PC)
	if c.ranges != "" {
		site = site.InRange(c.ranges)
	}
	if !c.isTask {
		c.driving.Add(1)
		defer c.driving.Add(-1)
	}
	if !c.isTask && c.hasTasks && c.live != nil {
		// Any call may block. One that does not holds the lock throughout, and so is never seen to wait.
		c.beginWait(site)
		defer c.endWait()
	}
	c.report.call = c.from.Name
	c.host.At(site)
	if c.options.AllowErrors && !c.config.OpenReg {
		return c.host.Try(func() error { return body(c) })
	}
	return body(c)
}

// A problem is an error code with our own explanation.
type problem struct {
	code api.Code
	text string
}

func (p problem) Error() string { return p.text }
func (p problem) Unwrap() error { return p.code }

// reject reports the call as misuse, and returns the error.
func (c call) reject(code api.Code, format string, args ...any) error {
	return c.host.Misuse(c.from.Name, problem{code, fmt.Sprintf(format, args...)})
}

// Reject reports the call as misuse, for a check that the C side has made.
func (from Caller) Reject(code int, reason string) error {
	return from.serve(func(c call) error { return c.reject(api.Code(code), "%s", reason) })
}

// LastError returns the thread's last error, and clears it if asked.
func (from Caller) LastError(clearIt bool) error {
	return from.serve(func(c call) error {
		if clearIt {
			return c.host.LastError()
		}
		return c.host.PeekError()
	})
}

// constructing calls a constructor. Version 1 looked at the last error before and after, and its tokens count those steps.
func (c call) constructing(construct func() error) error {
	if c.oldToken {
		_ = c.host.PeekError()
		defer func() { _ = c.host.PeekError() }()
	}
	return construct()
}
