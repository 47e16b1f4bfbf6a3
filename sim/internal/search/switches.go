package search

import (
	"slices"

	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// The complete search goes by classes, so no part of it is all the schedules of some
// kind. A survey therefore runs every schedule with one forced switch, then with two, and so on.

// boundSwitches completes as many of those bounds as there is room for.
func (s *survey) boundSwitches(extent *report.Extent) {
	for bound, count := 0, int64(1); count > 0 && count <= s.left.Executions; bound++ {
		if count*int64(s.longest+s.startSteps()) > s.left.Steps {
			return
		}
		count = 0
		if !s.runSwitches(nil, bound, &count) {
			return
		}
		extent.Switches = bound
	}
}

// runSwitches runs the schedules that have some switches and at most so many later ones, and
// reports whether it ran them all to their ends. It counts those with one switch beyond that.
func (s *survey) runSwitches(switches []forcedSwitch, more int, beyond *int64) bool {
	if !s.mayRun() {
		return false
	}
	strategy := &switching{switches: switches}
	done := s.explorer.performAside(strategy)
	if !s.takeIn(done) || done.gap != "" {
		return false
	}
	first := 0
	if len(switches) > 0 {
		first = switches[len(switches)-1].call + 1
	}
	for call := first; call < len(strategy.alternatives); call++ {
		if more == 0 {
			*beyond += int64(strategy.alternatives[call] - 1)
			continue
		}
		for by := 1; by < strategy.alternatives[call]; by++ {
			if !s.runSwitches(append(slices.Clip(switches), forcedSwitch{call, by}), more-1, beyond) {
				return false
			}
		}
	}
	return true
}

// A forcedSwitch takes a later alternative than the usual one, at one call of Pick or Choose.
type forcedSwitch struct{ call, by int }

// switching lets an agent go on while it can, but for some forced switches.
type switching struct {
	switches     []forcedSwitch
	alternatives []int // by call
}

// steady makes the usual picks.
var steady = scheduler.Follow(nil, nil)

func (s *switching) Pick(enabled *scheduler.Enabled) int {
	return (steady.Pick(enabled) + s.Choose(enabled.Len())) % enabled.Len()
}

func (s *switching) Choose(n int) int {
	call := len(s.alternatives)
	s.alternatives = append(s.alternatives, n)
	i := slices.IndexFunc(s.switches, func(forced forcedSwitch) bool { return forced.call == call })
	if i < 0 {
		return 0
	}
	return s.switches[i].by % n
}

// performAside runs one schedule that is no task.
func (x *explorer) performAside(strategy scheduler.Strategy) summary {
	e := x.execute(x.configureSearch(x.recorder.Record(strategy), nil))
	done := x.summarize(&e)
	if len(e.Findings) > 0 && !e.Interrupted && !done.broken {
		done.findings = x.witnessesAt(x.recorder.Schedule())
	}
	return done
}
