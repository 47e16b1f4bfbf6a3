package core

import (
	"cmp"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
	"github.com/streamsim/streamsim/actors/trace"
)

// Enqueue adds a task to s in the current step. Those that follow it, before the
// stream hears of anything else, only lengthen its queue. So they go as one message.
func (m *Machine) Enqueue(s *Stream, task *Task) {
	it, to := m.newItem(s, task, nil), s.member
	if batch := &to.stream.batch; m.post.Batch(to.box, batch) {
		batch.add(it)
		m.roster.Enabled.Backlog++
		return
	}
	m.post.Call(to.entrance, (*enqueue)(it))
	if to.entrance == to.box && !m.journal.Detail {
		m.post.AllowBatch(to.box)
	}
}

// EnqueueAfter is Enqueue for a task that also waits for points of other
// streams, or whose end matters. It returns that end.
func (m *Machine) EnqueueAfter(s *Stream, task *Task, dependencies ...Dependency) *agent.Point {
	it := m.newItem(s, task, nil)
	for _, d := range dependencies {
		it.dependOn(d)
	}
	done := m.roster.NewPoint()
	it.done = done
	m.post.Call(s.member.entrance, (*enqueue)(it))
	return done
}

// Record enqueues a record of e on s (A13).
func (m *Machine) Record(e *Event, s *Stream) {
	m.post.Call(&e.actor.box, (*record)(m.newItem(s, &Task{Op: trace.OpRecord, Static: true}, e.Info)))
}

// Wait enqueues on s a wait for e's current record, if it has one (A14 to A16).
func (m *Machine) Wait(e *Event, s *Stream) {
	m.post.Call(&e.actor.box, (*wait)(m.newItem(s, &Task{Op: trace.OpWait, Static: true}, e.Info)))
}

// BornOn enqueues on s the item that every access to b must be ordered after, and returns its end.
func (m *Machine) BornOn(b *check.Block, s *Stream) *agent.Point {
	task := &Task{Op: trace.OpAllocAsync, Static: true}
	born := m.EnqueueAfter(s, task)
	var call *journal.Use
	if m.journal.Detail {
		call = &journal.Use{Origin: m.originOf(s, task, nil), Role: "alloc", Step: m.journal.Steps - 1}
	}
	b.BornAt(born, call)
	return born
}

// newItem stamps a task with the current thread's present, which the item will be ordered after.
func (m *Machine) newItem(s *Stream, task *Task, event *journal.Info) *item {
	it := m.items.take()
	it.op, it.body, it.cost, it.engine = task.Op, task.Body, task.Cost, task.Engine
	it.static, it.afterFault, it.captured = task.Static, task.AfterFault, task.Captured
	it.issue, it.member = m.roster.Host.Now, s.member
	if task.Begin != nil {
		it.rare = &rareItem{begin: task.Begin}
	}
	if m.journal.Log != nil {
		m.journal.Log.Label(agent.HashName(task.Name))
	}
	if m.journal.Detail {
		it.origin = m.originOf(s, task, event)
	}
	return it
}

func (m *Machine) originOf(s *Stream, task *Task, event *journal.Info) *journal.Origin {
	host := m.roster.Host
	origin := &journal.Origin{
		Op: task.Op, Name: task.Name, Rule: task.Rule, Site: cmp.Or(task.Site, host.Call.Site),
		Issued: m.journal.Steps - 1, Thread: host.Info, Stream: s.Info, Device: s.Device(), Event: event,
		Launch: host.Call.Launch,
	}
	if task.Op == trace.OpGraph && origin.Launch == nil {
		host.Call.Launch = origin
	}
	return origin
}

// BindStream returns the points that new work on s would wait for (A3, A7).
// The slice is good until the next call of any Bind method.
func (m *Machine) BindStream(s *Stream) []*agent.Point {
	return m.askForPoints(s.member.entrance, bind{s.member})
}

// BindEvent returns e's current record, if it has one.
func (m *Machine) BindEvent(e *Event) []*agent.Point { return m.askForPoints(&e.actor.box, bind{}) }

// BindDevice returns the ends of the device's streams (A8), less those that
// have had no work since an earlier call returned the given version.
func (m *Machine) BindDevice(device int, since TableVersion) ([]*agent.Point, TableVersion) {
	points := m.askForPoints(&m.device(device).box, bindAll{since})
	return points, m.answers.version
}

func (m *Machine) askForPoints(to *mailbox.Mailbox, request any) []*agent.Point {
	m.answers.points = m.answers.points[:0]
	m.post.Call(to, request)
	if m.journal.Sink != nil {
		for _, p := range m.answers.points {
			m.journal.Awaits(p.Item)
		}
	}
	return m.answers.points
}
