//go:build linux

package remote

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/streamsim/streamsim/sim/native/internal/calls"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// A standIn makes the calls of one of the program's threads, or of one host function.
type standIn struct {
	process *process
	port    *port
	thread  *driver.Thread
}

func (s *standIn) Session() *driver.Session { return s.thread.Session() }
func (s *standIn) Thread() *driver.Thread   { return s.thread }

// Serve implements [calls.ScheduledSender].
func (s *standIn) Serve(number uintptr, as *driver.Thread) {
	started := &standIn{s.process, s.process.channel.port(number), as}
	s.process.reply(started.port, wire.Message{})
	started.serve()
}

// serve reports whether the thread, or the host function, came to its end.
func (s *standIn) serve() (ended bool) {
	p := s.process
	for !s.thread.Abandoned() && s.awaitMessage() {
		m := s.port.rest(p.isThere)
		p.activity = driver.Activity{Concurrent: s.port.concurrent != 0, UsesRelaxed: s.port.relaxed != 0}
		for !m.Empty() {
			kind, content := m.Word(), m.Message()
			if kind == answer || kind == farewell {
				s.end(kind)
				return true
			}
			s.serveRequest(content, kind == request, m)
		}
	}
	if p.gone && !s.Session().Exited() {
		s.lose()
	}
	s.thread.Halt()
	return false
}

func (s *standIn) serveRequest(content wire.Message, wantsReply bool, rest wire.Message) {
	p := s.process
	if !endsThread(rest) {
		p.listener = s.port
	}
	results := calls.Serve(s, content)
	switch {
	case !wantsReply:
	case !s.thread.Abandoned():
		p.reply(s.port, results)
	default:
		p.listener = nil // It may be in a signal handler, where a kernel could not fault.
		if s.Session().ExitsOn(s.thread) {
			p.exiting = s.port
		}
	}
}

// endsThread reports whether a message ends in a farewell, after which its thread carries out no command.
func endsThread(m wire.Message) bool {
	for !m.Empty() {
		if m.Word() == farewell {
			return true
		}
		m.Message()
	}
	return false
}

// end waits until a thread that has said farewell is gone, since its last acts change the heap that others use.
func (s *standIn) end(kind uintptr) {
	p := s.process
	if p.listener == s.port {
		p.listener = nil
	}
	program, thread := p.channel.program(), int(s.port.thread.Load())
	pause := unix.NsecToTimespec(int64(20 * time.Microsecond))
	for kind == farewell && unix.Tgkill(program, thread, 0) == nil && p.isThere() {
		_ = unix.Nanosleep(&pause, nil)
	}
}

// lose ends the execution of a process that has gone without a word.
func (s *standIn) lose() {
	if s.thread.MayHoldOthersUp(true) {
		s.Session().Doubt("the program ended while it still had threads or work")
	}
	s.thread.Vanish(false)
}

// awaitMessage reports whether the thread's next message has come. If it seems to
// be waiting for something that we cannot see, all else runs meanwhile.
func (s *standIn) awaitMessage() bool {
	p := s.process
	if p.gone {
		return false
	}
	watch := stillness{standIn: s}
	if s.port.await(func() bool { return p.isThere() && watch.reason() == "" }) {
		return true
	}
	if p.gone {
		return false
	}
	s.port.wasStill = true
	s.Session().NoteTiming()
	s.thread.GiveWay(watch.why, func() bool {
		p.flush()
		return s.port.hasMessage() || !p.isThere() || s.Session().Exited()
	})
	if s.port.hasMessage() {
		return s.port.await(p.isThere)
	}
	s.thread.Access(p.Drain(s.port.port))
	return false
}

// A thread may sleep this long before it is taken to be waiting, if it has never waited so before.
const briefSleep = 20 * time.Millisecond

// After the process has begun to exit, a thread may run this long between two calls.
const lastRun = time.Second

// A stillness follows a thread that makes no call.
type stillness struct {
	*standIn
	asleep, running time.Duration
	why             string
}

// reason is called once a tick. It says why the others should not wait for the thread any longer, if they should not.
func (w *stillness) reason() string {
	if !w.thread.MayHoldOthersUp(true) {
		return ""
	}
	switch w.state() {
	case 'S':
		w.asleep += tick
	case 'R':
		w.asleep, w.running = 0, w.running+tick
	}
	session := w.Session()
	waits := w.asleep >= briefSleep || w.asleep > 0 && w.port.wasStill
	switch {
	case waits && w.thread.MayHoldOthersUp(false) || w.asleep >= session.Patience():
		w.why = "a thread waits in the system, as for a pipe, a signal or another process"
	case w.running >= session.Patience() || w.running >= lastRun && session.Exited():
		w.why = fmt.Sprintf("a thread ran for %v with no call, and so may have been spinning", w.running.Round(time.Second))
	}
	return w.why
}

// state returns the letter that the system has for the thread. One that a debugger has stopped is neither asleep nor running.
func (w *stillness) state() byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/stat", w.process.channel.program(), w.port.thread.Load()))
	at := bytes.LastIndexByte(text, ')') + len(") ")
	if at >= len(text) {
		return 0
	}
	return text[at]
}
