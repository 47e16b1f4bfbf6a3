package sim

import (
	"math"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
)

// defaultRules are frozen, since a token holds only what departs from them. A
// new default asks for a new version of token, and is off under older ones.
var defaultRules = actors.Rules{
	Version:   scheduler.TokenVersion,
	Devices:   2,
	PollBound: 2,
	PollGrace: 100,
	Costs: actors.CostModel{
		KernelTime:        10 * time.Microsecond,
		CopyLatency:       5 * time.Microsecond,
		LinkBandwidth:     25e9,
		DeviceBandwidth:   1e12,
		CopyEngines:       2,
		ConcurrentKernels: 16,
	},
}

const (
	maxDevices = 1 << 16
	maxEngines = 1 << 10
	allFaults  = api.OutOfMemory | api.KernelFault | api.DeviceLoss
)

// validateRules checks the rules as a whole, since they may have come from a token.
func (s *settings) validateRules() {
	within(s, "Devices", s.Devices, 1, maxDevices)
	atLeast(s, "PollBound", s.PollBound, 0)
	atLeast(s, "the grace of polling loops", s.PollGrace, 1)
	atLeast(s, "the number of further timeouts", s.ExtraTimeouts, 0)
	atLeast(s, "the trial of variations", s.Trial, 0)
	atLeast(s, "Capacity", s.Capacity, 0)
	atLeast(s, "the bound of SearchFaults", s.FaultBound, 0)
	within(s, "KernelTime", s.Costs.KernelTime, 0, time.Hour)
	within(s, "CopyLatency", s.Costs.CopyLatency, 0, time.Hour)
	within(s, "LinkBandwidth", s.Costs.LinkBandwidth, 1, math.MaxInt64)
	within(s, "DeviceBandwidth", s.Costs.DeviceBandwidth, 1, math.MaxInt64)
	within(s, "CopyEngines", s.Costs.CopyEngines, 1, maxEngines)
	within(s, "ConcurrentKernels", s.Costs.ConcurrentKernels, 1, maxEngines)
	if s.FaultKinds&^allFaults != 0 {
		s.reject("SearchFaults has an unknown kind of fault")
	}
	for _, i := range s.Injections {
		atLeast(s, "the count of Inject", i.Nth, 1)
		if i.Kind != api.OutOfMemory && i.Kind != api.KernelFault && i.Kind != api.DeviceLoss {
			s.reject("Inject needs one kind of fault, not %d", i.Kind)
		}
	}
}

// Devices sets the number of devices. The default is 2.
func Devices(n int) Option { return func(s *settings) { s.Devices = n } }

// Strict grants only what CUDA's documents promise. The default also grants what
// today's drivers do and frameworks rely on (A28, A29, A37).
func Strict() Option { return func(s *settings) { s.Strict = true } }

// AllowRaces makes races no findings. A search runs both orders of each.
func AllowRaces() Option { return func(s *settings) { s.AllowRaces = true } }

// AllowFaults makes a kernel's fault or panic no finding. It still loses the devices (A41).
func AllowFaults() Option { return func(s *settings) { s.AllowFaults = true } }

// Stalls tries every block that CUDA's and NCCL's documents allow, and runs
// callbacks and collectives one at a time too (A20, A36, A53, A55, A58). The default
// tries only the blocks that today's drivers make (A57).
func Stalls() Option { return func(s *settings) { s.Stalls = true } }

// MessageGrain makes each delivery between actors a choice too. It tests the
// simulator rather than the program, and its search is unreduced.
func MessageGrain() Option { return func(s *settings) { s.MessageGrain = true } }

// PeerAccess lets every device's kernels touch every other's memory (A34).
func PeerAccess() Option { return func(s *settings) { s.PeerAccess = true } }

// SystemMemory lets kernels touch pageable memory, as they may on a system with HMM or ATS (A64).
func SystemMemory() Option { return func(s *settings) { s.SystemMemory = true } }

// ReportLeaks reports the memory, streams and events that are still live at the end.
func ReportLeaks() Option { return func(s *settings) { s.ReportLeaks = true } }

// ReportBlocked reports a goroutine, or an [api.Background] thread, that is blocked for good when the program has returned.
func ReportBlocked() Option { return func(s *settings) { s.ReportBlocked = true } }

// ReportUninitialized reports reads of memory that nothing has written (A35).
func ReportUninitialized() Option { return func(s *settings) { s.ReportUninitialized = true } }

// PollBound parks a thread after k identical failed queries in a row, until the
// work moves, so that a polling loop has a finite search. The search also follows
// a loop that gives up within 100,000 rounds, and tries each round of one that ends by itself.
// The default is 2, and zero never parks.
func PollBound(k int) Option { return func(s *settings) { s.PollBound = k } }

// Capacity is the bytes of memory on each device. The default, zero, is no limit.
func Capacity(bytes int64) Option { return func(s *settings) { s.Capacity = bytes } }

// Inject makes a call fail: the nth, from 1, of those in each thread that have
// the name. That is a kernel's name, one given with [api.Named], or the call's
// own, such as "Alloc" or "Stream.Synchronize". If a whole search never meets that
// call, its result is an error.
func Inject(kind api.FaultKind, name string, nth int) Option {
	return func(s *settings) {
		s.Injections = append(slices.Clip(s.Injections), actors.Injection{Kind: kind, Name: actors.HashName(name), Nth: nth})
	}
}

// SearchFaults leaves it to the strategy to inject up to n faults in each
// execution, of the given kinds or else of all. A search tries each call in turn.
func SearchFaults(n int, kinds ...api.FaultKind) Option {
	return func(s *settings) {
		s.FaultBound, s.FaultKinds = n, 0
		for _, kind := range kinds {
			s.FaultKinds |= kind
		}
		if len(kinds) == 0 {
			s.FaultKinds = allFaults
		}
	}
}

// A CostModel gives work its virtual duration. It does not predict hardware.
type CostModel = actors.CostModel

// DefaultCosts returns the cost model of a run that is given none.
func DefaultCosts() CostModel { return defaultRules.Costs }

// Costs sets the cost model. Work competes for a device's engines only under
// [scheduler.Timed].
func Costs(model CostModel) Option { return func(s *settings) { s.Costs = model } }
