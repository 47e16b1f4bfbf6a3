// Package core holds the device, stream and event actors. Each has a PID and
// private state, changes only its own state, and sends messages for the rest.
// None of them chooses who moves: the step loop tells a stream when to run.
//
// A [Machine] is the host's side of the protocol, which messages.go lists.
package core

import (
	"strconv"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
	"github.com/streamsim/streamsim/actors/trace"
)

// Settings describe the devices.
type Settings struct {
	Capacity   int64 // bytes of memory on each device; 0 for no limit
	Costs      *CostModel
	Contention bool // work competes for a device's engines
}

// Hosts is what the devices need to know of the host threads.
type Hosts interface {
	// AllBehind reports whether every thread, present and future, is known to be ordered after p.
	AllBehind(p *agent.Point) bool
}

// services are what all the actors of a machine use. None of it is any actor's state.
type services struct {
	Settings
	post    *mailbox.Post
	roster  *agent.Roster
	journal *journal.Journal
	checker *check.Checker
	hosts   Hosts
	caller  *actor.PID // where answers go
	items   itemPool

	running  *Running // the item whose body is running
	fault    error    // the sticky error that has lost the devices
	meetings []*Meeting
}

// A Machine is the devices of one world. It keeps its actors from one execution
// to the next, since they are slow to make.
type Machine struct {
	services
	root    *actor.RootContext
	answers answers
	request openStream // the latest, kept here so that making a stream allocates nothing

	devices    []*device // by index; nil until first used
	used       []*device // in this execution
	events     []*event
	idleEvents []*event
	workDone   agent.Mark // all the work that ran before the fault
}

// Open sets up a machine with no actors yet.
func (m *Machine) Open(root *actor.RootContext, post *mailbox.Post, roster *agent.Roster, checker *check.Checker, hosts Hosts) {
	m.root, m.post, m.roster, m.journal, m.checker, m.hosts = root, post, roster, roster.Journal, checker, hosts
	m.caller, _ = root.ActorSystem().ProcessRegistry.Add(&m.answers, "caller")
}

// Reset takes back every actor, for another execution.
func (m *Machine) Reset(settings Settings) {
	for _, d := range m.used {
		d.reset()
	}
	m.used = m.used[:0]
	m.idleEvents = append(m.idleEvents[:0], m.events...)
	m.Settings = settings
	m.running, m.fault, m.meetings, m.workDone = nil, nil, nil, agent.Mark{}
}

// Finish lets go of what a large execution would otherwise leave for the next.
func (m *Machine) Finish() {
	if m.roster.Enabled.Backlog == 0 {
		m.items.trim()
	}
}

func (m *Machine) device(index int) *device {
	if index >= len(m.devices) {
		m.devices = append(m.devices, make([]*device, index+1-len(m.devices))...)
	}
	d := m.devices[index]
	if d == nil {
		d = &device{services: &m.services, index: index}
		d.box.Address = queuesOf(index)
		m.post.Spawn(m.root, d, &d.box)
		m.devices[index] = d
		m.post.Flush()
	}
	if !d.inUse {
		d.inUse = true
		m.used = append(m.used, d)
		if m.journal.Detail {
			d.box.Info = m.journal.Describe(trace.Object{Kind: trace.Device, Name: "device " + strconv.Itoa(index), Device: index})
		}
	}
	return d
}

// DeviceInfo describes a device.
func (m *Machine) DeviceInfo(index int) *journal.Info { return m.device(index).box.Info }

// Reserve takes bytes of a device's memory, or gives them back if negative.
// It returns how many are then in use, and false if there is no room.
func (m *Machine) Reserve(device int, bytes int64) (inUse int64, ok bool) {
	m.post.Call(&m.device(device).box, reserve(bytes))
	return m.answers.memory.inUse, m.answers.memory.granted
}

// Run tells a stream, which the strategy has picked, to take the steps of its turn.
func (m *Machine) Run(s *StreamActor) { m.post.Prompt(&s.box, runNext{&m.roster.Turn}) }

// Running returns the item whose body is running, or nil.
func (m *Machine) Running() *Running { return m.running }

// Stop forgets the running item, whose body a panic has ended along with the execution.
func (m *Machine) Stop() { m.running = nil }

// BusyStreams returns the streams that have work.
func (m *Machine) BusyStreams() []*agent.Agent {
	var busy []*agent.Agent
	for _, d := range m.used {
		for _, member := range d.members {
			if member.stream.head != nil {
				busy = append(busy, &member.stream.Agent)
			}
		}
	}
	return busy
}
