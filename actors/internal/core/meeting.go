package core

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Meeting is one step that several streams take together, once all have come
// to it: a collective, or a send and its receive.
type Meeting struct {
	agent.Agent
	spec    MeetingSpec
	parties []*party // by seat
	arrived int
	index   int         // in services.meetings
	lost    *agent.Mark // the fault that called it off
}

// A MeetingSpec describes a [Meeting].
type MeetingSpec struct {
	ID    uint64 // the same in every execution
	Seats int
	Host  MeetingHost
}

// A MeetingHost says what a meeting is and does.
type MeetingHost interface {
	Name() string
	// Read and then Write are given the parties by seat. Between the two, those
	// that take are ordered after those that give (A52).
	Read(parties []*Running)
	Write(parties []*Running) (cost time.Duration)
	// Absent explains, for a deadlock's report, a seat that is empty: its item,
	// named by its end, is behind other work, or some thread has yet to call.
	Absent(seat int) (why string, item *agent.Point, thread *agent.Agent)
}

// A Role is what a party does at a meeting.
type Role struct {
	Seat         int
	Gives, Takes bool
	// Beside means that the item attends other meetings at the same time.
	Beside bool
}

type party struct {
	Role
	work Running
	now  agent.Mark
	done *agent.Point
}

// NewMeeting returns a meeting that no one has come to yet.
func NewMeeting(spec MeetingSpec) *Meeting {
	return &Meeting{spec: spec, parties: make([]*party, spec.Seats)}
}

// Attend brings the running item to a meeting, and makes it wait for the end.
// It is for [Task.Begin].
func (r *Running) Attend(m *Meeting, role Role) {
	s := r.stream
	if m.arrived == 0 {
		s.convene(m)
	}
	// The stream stands still meanwhile, so one party can tick in its slot.
	p := &party{Role: role, work: *r, now: s.Now, done: s.roster.NewPoint()}
	if role.Beside {
		p.now.Clock = s.roster.NewClock()
		p.now.Clock.Join(&s.Now.Clock)
	}
	p.work.accessor.Now = &p.now
	p.done.Owner = &m.Agent
	m.parties[role.Seat] = p
	m.Now.Time = max(m.Now.Time, p.now.Time)
	if role.Takes {
		r.Await(p.done, trace.EdgeCollective)
	} else {
		r.Await(p.done, trace.EdgeHeld)
	}
	m.arrived++
	if m.arrived == len(m.parties) {
		s.roster.Enable(&m.Agent)
	}
}

// convene makes a meeting an agent, when its first party arrives.
func (s *StreamActor) convene(m *Meeting) {
	s.roster.Add(&m.Agent, m, scheduler.ID(m.spec.ID|1<<63), scheduler.Device)
	m.index = len(s.meetings)
	s.meetings = append(s.meetings, m)
	if s.journal.Detail {
		m.Info = s.journal.Describe(trace.Object{Kind: trace.Collective, Name: m.spec.Host.Name(), Agent: uint64(m.ID), Device: s.deviceIndex})
	}
}

// Absent explains the first seat that is empty; see [MeetingHost].
func (m *Meeting) Absent() (why string, item *agent.Point, thread *agent.Agent) {
	return m.spec.Host.Absent(slices.Index(m.parties, nil))
}

// cancel lets a meeting end without those who have yet to come.
func (m *Meeting) cancel(roster *agent.Roster) {
	if m.arrived < len(m.parties) {
		lost := roster.Mover.Now
		m.lost = &lost
		roster.Enable(&m.Agent)
	}
}

// Meet takes the step of a meeting, which the strategy has picked.
func (m *Machine) Meet(meeting *Meeting) {
	last := m.meetings[len(m.meetings)-1]
	m.meetings[meeting.index], last.index = last, meeting.index
	m.meetings = m.meetings[:len(m.meetings)-1]

	meeting.step(m.roster, m.fault == nil)
	m.post.Flush()
}

func (m *Meeting) step(roster *agent.Roster, healthy bool) {
	roster.Disable(&m.Agent)
	roster.Begin(&m.Agent, trace.OpCollective, trace.Run, nil)
	if m.lost != nil {
		roster.Follow(&m.Agent, m.lost, trace.EdgeHeld)
	}
	for _, p := range m.parties {
		switch {
		case p == nil:
		case p.Gives:
			roster.Follow(&m.Agent, &p.now, trace.EdgeCollective)
		default:
			roster.Follow(&m.Agent, &p.now, trace.EdgeHeld)
		}
	}
	if healthy {
		roster.Spend(&m.Agent, m.exchange())
	}
	for _, p := range m.parties {
		if p != nil {
			p.now.Time, p.now.Steps = m.Now.Time, m.Now.Steps
			roster.Reach(p.done, &p.now)
		}
	}
}

// exchange has the parties read and then write, and returns how long that takes.
func (m *Meeting) exchange() time.Duration {
	parties := make([]*Running, len(m.parties))
	var given agent.Mark // the givers' starts, and not their reads (A52)
	for seat, p := range m.parties {
		if p.Gives {
			given.Clock.Join(&p.now.Clock)
		}
		p.now.Clock.Tick()
		parties[seat] = &p.work
	}
	m.spec.Host.Read(parties)
	for _, p := range m.parties {
		if p.Takes {
			p.now.Clock.Join(&given.Clock)
		}
		p.now.Clock.Tick()
	}
	return m.spec.Host.Write(parties)
}
