//go:build linux

package driver

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
)

// A FrameworkCall is a call of a framework such as PyTorch, which computes its own values and
// declares what its work touches. The header streamsim/framework.h gives the words of each.
type FrameworkCall int

// FrameworkCalls is how many calls there are.
const FrameworkCalls = 49

// MaxResults is how many words a call may return.
const MaxResults = 7

// framework is what a session keeps for such a program.
type framework struct {
	stacks    map[uintptr]trace.Stack // by site
	allocator *caching.Allocator
	loans     map[Handle]*loan
	lastLoan  Handle
	lent      []uint64          // bytes, by device
	owners    map[Handle]string // what a report calls each stream
	unfenced  backlog
	pools     map[uint64][]uint64 // the captures that draw on each
	nodes     map[uint64][]*node  // that are revised, by capture
	watches   []*watch

	streamNames map[string]int        // how many have each
	threads     []*frameworkThread    // that have not ended
	mainFollows api.Mark              // see [frameworkThread.follows]
	holds       map[Handle]*api.Mutex // see [request.holdStream]
}

func (s *Session) newFramework(host *api.Host) *framework {
	allocator := caching.New(host, caching.SharedOnlyIf(s.isConcurrent))
	return &framework{
		stacks: map[uintptr]trace.Stack{}, allocator: allocator, loans: map[Handle]*loan{}, lent: make([]uint64, host.Devices()),
		owners: map[Handle]string{}, pools: map[uint64][]uint64{}, nodes: map[uint64][]*node{},
		streamNames: map[string]int{}, holds: map[Handle]*api.Mutex{},
	}
}

// A request is the words of a call, and the room for its results.
type request struct {
	Caller
	words   []uint64
	results *[MaxResults]uint64
}

func (r request) handle(i int) Handle { return Handle(r.words[i]) }
func (r request) number(i int) int    { return int(r.words[i]) }
func (r request) flag(i int) bool     { return r.words[i] != 0 }
func (r request) key() uintptr        { return uintptr(r.words[0]) }

func (r request) answer(yes bool) {
	r.results[0] = 0
	if yes {
		r.results[0] = 1
	}
}

func (r request) give(handle Handle, err error) error {
	r.results[0] = uint64(handle)
	return err
}

// frameworkCalls has, in the order of the header, how many words each call needs and what serves it.
var frameworkCalls = [FrameworkCalls]struct {
	words int
	serve func(request) error
}{
	{4, request.defineFrame},
	{0, func(r request) error {
		count, err := r.DeviceCount()
		return r.give(Handle(count), err)
	}},
	{1, onDevice(request.SynchronizeDevice)},
	{2, onDevice(request.enablePeer)},
	{1, onDevice(request.defaultStream)},
	{3, onDevice(request.createStream)},
	{1, func(r request) error { return r.DestroyStream(r.handle(0)) }},
	{1, func(r request) error { return r.QueryStream(r.handle(0)) }},
	{1, func(r request) error { return r.SynchronizeStream(r.handle(0)) }},
	{2, onDevice(func(r request) error { return r.give(r.CreateEvent(r.flag(1))) })},
	{1, func(r request) error { return r.DestroyEvent(r.handle(0)) }},
	{2, func(r request) error { return r.RecordEvent(r.handle(0), r.handle(1)) }},
	{2, func(r request) error { return r.WaitForEvent(r.handle(0), r.handle(1), false) }},
	{1, func(r request) error { return r.QueryEvent(r.handle(0)) }},
	{1, func(r request) error { return r.SynchronizeEvent(r.handle(0)) }},
	{2, func(r request) error {
		elapsed, err := r.ElapsedTime(r.handle(0), r.handle(1))
		return r.give(Handle(elapsed/time.Nanosecond), err)
	}},
	{3, request.beginCapture},
	{1, func(r request) error { return r.give(r.EndCapture(r.handle(0))) }},
	{1, func(r request) error {
		status, capture, err := r.CaptureInfo(r.handle(0))
		r.results[0], r.results[1] = uint64(status), capture
		return err
	}},
	{3, request.launchGraph},
	{2, request.dropCapture},
	{2, request.allocate},
	{1, request.register},
	{1, request.releaseBlock},
	{2, request.recordStream},
	{1, request.emptyCache},
	{1, request.cacheStats},
	{4, request.launch},
	{2, request.revise},
	{0, request.hostAccess},
	{0, request.finishedWatches},
	{1, request.reportProblem},
	{2, request.joinRanks},
	{0, func(r request) error {
		r.Thread.Label("", r.Name)
		return nil
	}},
	{1, onKey((*Thread).Release)},
	{1, onKey((*Thread).Acquire)},
	{1, onKey((*Thread).DropOrder)},
	{1, request.chooseThread},
	{0, request.beginThread},
	{0, request.endThread},
	{2, ifScheduled(func(r request) { r.answer(r.Lock(r.key(), Mutex, Limit(r.words[1]))) })},
	{1, ifScheduled(func(r request) { r.Unlock(r.key(), Mutex) })},
	{2, ifScheduled(request.use)},
	{1, ifScheduled(func(r request) { r.Barrier(r.key(), 2, false) })},
	{2, ifScheduled(func(r request) { r.answer(r.Join(r.key(), Limit(r.words[1])) == Joined) })},
	{1, ifScheduled(func(r request) { r.Sleep(time.Duration(r.words[0])) })},
	{0, ifScheduled(request.readClock)},
	{2, ifScheduled(request.holdStream)},
	{0, ifScheduled(func(r request) { r.Thread.session.Doubt(r.Name) })},
}

// Framework serves one of a framework's calls. It keeps none of the words.
func (from Caller) Framework(kind FrameworkCall, words []uint64, results *[MaxResults]uint64) error {
	if from.Thread.session.framework == nil {
		return from.Reject(int(api.ErrInvalidValue), "a framework must call streamsimChooseMode before any other call")
	}
	if kind < 0 || kind >= FrameworkCalls || len(words) < frameworkCalls[kind].words {
		return from.Reject(int(api.ErrInvalidValue), "the call is not one of this version of streamsim/framework.h")
	}
	return frameworkCalls[kind].serve(request{from, words, results})
}

// onDevice returns a call whose first word is a device, which it makes current.
func onDevice(serve func(request) error) func(request) error {
	return func(r request) error {
		current, err := r.CurrentDevice()
		if err == nil && current != r.number(0) {
			err = r.SetDevice(r.number(0))
		}
		if err != nil {
			return err
		}
		return serve(r)
	}
}

func onKey(use func(*Thread, uintptr)) func(request) error {
	return func(r request) error {
		use(r.Thread, r.key())
		return nil
	}
}

func (r request) defineFrame() error {
	return r.serve(func(c call) error {
		function, file, _ := strings.Cut(r.Name, "\n")
		site, stacks := uintptr(r.words[0]), c.framework.stacks
		stack := stacks[uintptr(r.words[1])].Push(trace.Frame{Function: function, File: file, Line: r.number(2), Library: r.flag(3)})
		stacks[site], c.modules.sites[site] = stack, api.LazyStack(stack.Frames)
		return nil
	})
}

// enablePeer may be called by several threads for one pair of devices.
func (r request) enablePeer() error {
	return r.serve(func(c call) error {
		err := c.host.Try(func() error { return c.currentDevice().EnablePeerAccess(c.host.Device(r.number(1))) })
		if errors.Is(err, api.ErrPeerAccessEnabled) {
			return nil
		}
		return err
	})
}

// defaultStream gives the legacy stream a handle that does not depend on the current device.
func (r request) defaultStream() error {
	return r.serve(func(c call) error {
		handle := c.streams.add(stream{Stream: c.currentDevice().LegacyStream(), blocking: true})
		c.framework.owners[handle] = defaultStreamName
		return r.give(handle, nil)
	})
}

func (r request) createStream() error {
	name := r.Name
	r.Name = "torch.cuda.Stream"
	return r.serve(func(c call) error {
		f := c.framework
		name = f.uniqueStreamName(name)
		options := []api.Option{api.Priority(r.number(1)), api.Named(name)}
		if r.flag(2) {
			options = append(options, api.Blocking())
		}
		made, err := c.currentDevice().CreateStream(options...)
		if err != nil {
			return err
		}
		handle := c.streams.add(stream{Stream: made, blocking: r.flag(2)})
		f.owners[handle] = name
		return r.give(handle, nil)
	})
}

// reportProblem reports what only the framework can see. Its sites may be those of other processes.
func (r request) reportProblem() error {
	return r.serve(func(c call) error {
		kind := trace.Misuse
		if r.flag(0) {
			kind = trace.Deadlock
		}
		var acts []api.Act
		for calls := r.words[1:]; len(calls) >= 2; calls = calls[2:] {
			c.host.At(c.modules.site(uintptr(calls[1])))
			acts = append(acts, c.host.Act(fmt.Sprint("rank ", calls[0])))
		}
		c.host.ReportProblem(kind, r.Name, acts...)
		return nil
	})
}
