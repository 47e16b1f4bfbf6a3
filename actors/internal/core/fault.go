package core

import "github.com/streamsim/streamsim/actors/internal/agent"

// Fault returns the sticky error that has lost the devices, if there is one (A41).
func (m *Machine) Fault() error { return m.fault }

// LoseDevices makes err the sticky error of every device, from the current step on (A41, A42).
func (m *Machine) LoseDevices(err error) {
	if m.fault != nil {
		return
	}
	m.fault, m.workDone = err, m.allWorkSoFar()
	m.journal.Note(err)
	m.journal.ChangesEverything()
	for _, meeting := range m.meetings {
		meeting.cancel(m.roster)
	}
}

// WorkBeforeFault returns a mark that is after every item that ran before the devices were lost.
func (m *Machine) WorkBeforeFault() *agent.Mark { return &m.workDone }

func (m *Machine) allWorkSoFar() agent.Mark {
	var done agent.Mark
	for _, d := range m.used {
		done = done.Join(d.internalWork)
		for _, r := range d.remains {
			done = done.Join(r.end.Mark())
		}
		for _, member := range d.members {
			done = done.Join(member.stream.Now)
			for _, p := range member.stream.BlockedOn {
				done = done.Join(p.Mark())
			}
		}
	}
	done.Steps = m.journal.Steps
	return done
}
