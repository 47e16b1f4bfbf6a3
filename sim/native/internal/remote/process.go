//go:build linux

package remote

import (
	"cmp"
	"fmt"
	"os"

	"github.com/streamsim/streamsim/sim/native/internal/calls"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// What a message from the program is made of, as in runtime/channel.h. Each ends with one that is no post.
const (
	post = iota
	request
	answer
	hello
	farewell
)

// The replies to a hello, as in runtime/link.cpp.
const (
	runScheduled = iota
	runLive
)

// firstPort is that of the thread that says hello.
const firstPort = 1

// A process is a scheduled program as a [driver.Process].
type process struct {
	calls.Process
	channel *channel
	gone    bool
	// hasEnded reports an end of the process that the channel cannot tell, because it came before the hello.
	hasEnded func() bool

	told     wire.Message // the commands that go with the next message
	listener *port        // a thread that waits for a reply, and so can carry out commands
	spare    *port        // a thread that does nothing else
	workers  map[int][]*port
	exiting  *port // the thread that waits to hear its exit status
	activity driver.Activity
}

func newProcess(c *channel, hasEnded func() bool) *process {
	p := &process{channel: c, hasEnded: hasEnded, workers: map[int][]*port{}}
	p.Link = p
	return p
}

func (p *process) isThere() bool {
	p.gone = p.gone || p.channel.abandoned() || p.channel.program() == 0 && p.hasEnded()
	return !p.gone
}

// greet waits for the program's hello, and completes a configuration with what that says.
func (p *process) greet(config *driver.Config) (first *port, greeted bool) {
	first = p.channel.port(firstPort)
	if !first.await(p.isThere) {
		return nil, false
	}
	m := first.rest(p.isThere)
	m.Word() // the envelope
	greeting := m.Message()
	config.ABI, config.Program, config.Framework = greeting.Int(), greeting.Text(), greeting.Bool()
	config.Process, config.Instrumented, config.SeesThreads = p, true, true
	// The link's target may have been removed, and the link lasts only as long as the process.
	config.Executable = fmt.Sprintf("/proc/%d/exe", p.channel.program())
	target, _ := os.Readlink(config.Executable)
	if _, err := os.Stat(target); err == nil {
		config.Executable = cmp.Or(target, config.Executable)
	}
	p.Executable, p.listener = config.Executable, first
	return first, true
}

// welcome lets a process that has said hello run under the scheduler, until its main thread ends.
func (p *process) welcome(first *port, main *driver.Thread) {
	p.spare = p.startWorker()
	s := main.Session()
	quirks := s.Quirks()
	settings := wire.Of(runScheduled, uintptr(s.MaxRanges()), wire.FromBool(!s.WantsStacks()), wire.FromBool(s.Direct()),
		wire.FromBool(quirks.LeapingClock), wire.FromBool(quirks.Spurious), wire.FromBool(quirks.Backwards), wire.FromBool(s.HasSystemMemory()))
	p.reply(first, settings)
	(&standIn{p, first, main}).serve()
}

// longestBatch is how many words of commands are kept back to go with a later message.
const longestBatch = 1 << 17

// Tell implements [calls.Link].
func (p *process) Tell(command wire.Message) {
	p.told.PutMessage(command)
	if len(p.told.Words) > longestBatch {
		p.flush()
	}
}

// Ask implements [calls.Link].
func (p *process) Ask(command wire.Message) wire.Message {
	p.told.PutMessage(command)
	return p.flush()
}

// flush has the commands so far carried out, and returns the answer to the last.
func (p *process) flush() wire.Message {
	if p.told.Empty() {
		return wire.Message{}
	}
	to := cmp.Or(p.listener, p.spare)
	p.deliver(to)
	if p.gone || !to.await(p.isThere) {
		return wire.Message{}
	}
	m := to.rest(p.isThere)
	m.Word() // the envelope
	return m.Message()
}

func (p *process) deliver(to *port) {
	if !p.gone {
		to.send(p.told, p.isThere)
	}
	p.told.Words = p.told.Words[:0]
}

// reply ends a thread's call, and so lets it run.
func (p *process) reply(to *port, results wire.Message) {
	p.told.PutMessage(calls.Reply(results))
	p.deliver(to)
	if p.listener == to {
		p.listener = nil
	}
}

func (p *process) startWorker() *port {
	started := p.Ask(calls.StartWorker())
	return p.channel.port(started.Word())
}

// RunTask implements [driver.Process]. A worker that is busy may be waiting for this very task, which then gets another.
func (p *process) RunTask(task driver.Task, as *driver.Thread, status int) {
	var worker *port
	idle := p.workers[task.Worker]
	if len(idle) > 0 {
		worker, p.workers[task.Worker] = idle[len(idle)-1], idle[:len(idle)-1]
	} else {
		worker = p.startWorker()
	}
	p.told.PutMessage(calls.RunTask(task, worker.port, status))
	p.deliver(worker)
	if (&standIn{p, worker, as}).serve() {
		p.workers[task.Worker] = append(p.workers[task.Worker], worker)
	}
}

// Activity implements [driver.Process].
func (p *process) Activity() driver.Activity { return p.activity }

// release ends the process with a status, unless that is 0 and it is exiting with one of its own.
func (p *process) release(status int) {
	if p.exiting != nil {
		p.reply(p.exiting, wire.Of(uintptr(status)))
	} else if to := cmp.Or(p.listener, p.spare); to != nil {
		p.told.PutMessage(calls.ExitAtOnce(status))
		p.deliver(to)
	}
}
