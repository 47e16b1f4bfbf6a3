//go:build linux

// Package calls converts between the messages of the C++ runtime and package driver, and holds no rule.
// The program sends requests, which [Serve] looks up by name. The driver sends commands, through a [Process].
//
// To add a call, give it an entry in one of this package's tables, and its name in runtime/calls.h.
package calls

import (
	"fmt"
	"maps"

	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// A Sender is the thread that a request comes from.
type Sender interface {
	Session() *driver.Session
	// Thread is asked for only by the calls that need one, since making it may take a step.
	Thread() *driver.Thread
}

// A request is one call: its arguments, which are read in order, and its reply.
type request struct {
	wire.Message
	Sender
	pc        uintptr
	call      []byte
	perThread bool
	reply     wire.Message
	room      [8]uintptr // for most replies
}

// A handler serves a request, and returns its status. That is mostly one of CUDA's codes.
type handler func(r *request) int

type table map[string]handler

var handlers = merged(sessionCalls, scheduledCalls, deviceCalls, memoryCalls, workCalls, orderCalls, reportCalls, frameworkCalls,
	graphCalls, poolCalls, mappingCalls, libraryCalls)

func merged(tables ...table) table {
	all := table{}
	for _, t := range tables {
		maps.Copy(all, t)
	}
	return all
}

// Serve carries out a request. The reply is a status, and then the values of the call's outputs, if it has set them.
func Serve(from Sender, m wire.Message) wire.Message {
	name := m.Bytes()
	serve := handlers[string(name)]
	if serve == nil {
		panic(fmt.Sprintf("streamsim: the runtime made the call %q, which the driver does not have", name))
	}
	r := &request{Sender: from, pc: m.Word(), call: m.Bytes(), perThread: m.Bool()}
	r.Message, r.reply.Words = m, r.room[:1]
	status := serve(r)
	r.reply.Words[0] = uintptr(status)
	return r.reply
}

func (r *request) caller() driver.Caller {
	return driver.Caller{Thread: r.Thread(), Name: string(r.call), PC: r.pc, PerThread: r.perThread}
}

func (r *request) handle() driver.Handle { return driver.Handle(r.Word()) }

// give sets the outputs of a call that has succeeded.
func (r *request) give(err error, outputs ...uintptr) int {
	if err == nil {
		r.reply.Put(outputs...)
	}
	return driver.Code(err)
}

// silent adapts a call that has no status.
func silent(serve func(r *request)) handler {
	return func(r *request) int {
		serve(r)
		return 0
	}
}

// checked adapts a call that has no outputs.
func checked(serve func(c driver.Caller, r *request) error) handler {
	return func(r *request) int { return driver.Code(serve(r.caller(), r)) }
}

// giving adapts a call that has one output, which a failure leaves alone.
func giving[T ~int | ~uint8 | ~uint64 | ~uintptr](serve func(c driver.Caller, r *request) (T, error)) handler {
	return func(r *request) int {
		output, err := serve(r.caller(), r)
		return r.give(err, uintptr(output))
	}
}

// making is giving for an output that a failure sets to null.
func making[T ~uintptr](serve func(c driver.Caller, r *request) (T, error)) handler {
	return func(r *request) int {
		output, err := serve(r.caller(), r)
		r.reply.Put(uintptr(output))
		return driver.Code(err)
	}
}
