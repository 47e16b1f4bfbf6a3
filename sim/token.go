package sim

import (
	"math"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/search"
)

// A token's options are a word of switches, and then a key and a value for each
// number that is not the default. An injection is its key and three values,
// and a stepped poll its key and two. Default rules take no words at all. All of this is frozen: only append.

const (
	injectionKey   = 0
	steppedPollKey = 100
)

func switchesOf(r *actors.Rules, partial *bool) [25]*bool {
	return [...]*bool{
		&r.PeerAccess, &r.AllowRaces, &r.Strict, &r.Stalls, partial, &r.Contention,
		&r.MessageGrain, &r.AllowFaults, &r.ReportLeaks, &r.ReportUninitialized, &r.PlainPollsOnly, &r.KeptViews,
		&r.WaitLoops, &r.LateReturns, &r.ReportBlocked, &r.Commuting, &r.PendingFences,
		&r.Direct, &r.Hostile, &r.LeapingClock, &r.Spurious, &r.SearchVariations, &r.SystemMemory, &r.Backwards,
		&r.LockWaits,
	}
}

// numbers are a rule set's, each at its key less one.
type numbers [14]int64

var defaultNumbers = numbersOf(&defaultRules)

func numbersOf(r *actors.Rules) numbers {
	c := &r.Costs
	return numbers{
		int64(r.Devices), int64(r.PollBound), r.Capacity, int64(r.FaultBound), int64(r.FaultKinds),
		int64(c.KernelTime), int64(c.CopyLatency), c.LinkBandwidth, c.DeviceBandwidth,
		int64(c.CopyEngines), int64(c.ConcurrentKernels), int64(r.PollGrace), int64(r.ExtraTimeouts), int64(r.Trial),
	}
}

func (n numbers) applyTo(r *actors.Rules) {
	r.Devices, r.PollBound, r.Capacity, r.FaultBound, r.FaultKinds = int(n[0]), int(n[1]), n[2], int(n[3]), actors.FaultKind(n[4])
	r.PollGrace, r.ExtraTimeouts, r.Trial = int(n[11]), int(n[12]), int(n[13])
	r.Costs = actors.CostModel{
		KernelTime: time.Duration(n[5]), CopyLatency: time.Duration(n[6]), LinkBandwidth: n[7], DeviceBandwidth: n[8],
		CopyEngines: int(n[9]), ConcurrentKernels: int(n[10]),
	}
}

// tokenOf returns the token of a recording under these rules, or "" for none.
func (s *settings) tokenOf(r *search.Recording) string {
	if r == nil {
		return ""
	}
	words := make([]uint64, 1, 8)
	for bit, on := range switchesOf(&s.Rules, &r.Partial) {
		if *on {
			words[0] |= 1 << bit
		}
	}
	for i, value := range numbersOf(&s.Rules) {
		if value != defaultNumbers[i] {
			words = append(words, uint64(i+1), uint64(value))
		}
	}
	for _, i := range s.Injections {
		words = append(words, injectionKey, uint64(i.Kind), i.Name, uint64(i.Nth))
	}
	for _, p := range s.SteppedPolls {
		words = append(words, steppedPollKey, p.Key, uint64(p.Rounds))
	}
	if len(words) == 1 && words[0] == 0 {
		words = nil
	}
	return scheduler.Token{Version: s.Version, Options: words, Schedule: r.Schedule, Steps: r.Steps, Checksum: r.Checksum}.String()
}

// adoptToken replaces the rules with the token's.
func (s *settings) adoptToken() {
	s.Rules = defaultRules
	s.Version = s.token.Version
	s.Replay = &search.Recording{Schedule: s.token.Schedule, Steps: s.token.Steps, Checksum: s.token.Checksum}
	words := s.token.Options
	if len(words) == 0 {
		return
	}
	switches := switchesOf(&s.Rules, &s.Replay.Partial)
	for bit, on := range switches {
		*on = words[0]>>bit&1 != 0
	}
	known := words[0]>>len(switches) == 0
	values := numbersOf(&s.Rules)
	for words = words[1:]; known && len(words) > 0; {
		switch key := words[0]; {
		case key == injectionKey && len(words) >= 4 && words[1] <= math.MaxUint8:
			s.Injections = append(s.Injections, actors.Injection{Kind: actors.FaultKind(words[1]), Name: words[2], Nth: int(words[3])})
			words = words[4:]
		case key == steppedPollKey && len(words) >= 3 && words[2] <= math.MaxInt32:
			s.SteppedPolls = s.SteppedPolls.With(actors.SteppedPolls{{Key: words[1], Rounds: int(words[2])}})
			words = words[3:]
		case key != injectionKey && key <= uint64(len(values)) && len(words) >= 2:
			values[key-1], words = int64(words[1]), words[2:]
		default:
			known = false
		}
	}
	values.applyTo(&s.Rules)
	if !known || numbersOf(&s.Rules) != values {
		s.reject("the replay token has an option that this streamsim does not know, and needs a newer one")
	}
}
