//go:build linux

package driver

import (
	"bytes"
	"slices"

	"github.com/streamsim/streamsim/api"
)

// A watchedFlag is some memory that a kernel spins on.
type watchedFlag struct {
	Span
	block *block
	value []byte
	site  *api.Site
}

// flagAt returns the memory that a kernel on a device means by some addresses, and where that lies while it does not run.
func (s *Session) flagAt(span Span, device int) (flag buffer, stored Span, ok bool) {
	b, heap := s.memory.at(span.Begin), s.config.Process.KernelHeap()
	switch {
	case b != nil && b.origin != linked:
		if span.End > b.Base+b.Size {
			return flag, span, false
		}
		return b.slice(span), span, true
	case heap.Begin <= span.Begin && span.End <= heap.End:
		return s.memory.own[device].slice(span), span, true
	case s.modules.at(span.Begin) == nil || !s.modules.isOfKernels(span.Begin):
		flag, ok = s.systemFlagAt(span)
		return flag, span, ok
	}
	v, _ := s.variableAt(span.Begin)
	if v == nil {
		return s.memory.shared.slice(span), span, true
	}
	shift := s.copyOf(v, device) - v.Begin
	stored = Span{span.Begin + shift, span.End + shift}
	return s.memory.own[device].slice(stored), stored, true
}

func (r *runningKernel) follow(k *api.Kernel, signal Signal) {
	s, scope := r.Session, api.Scope(signal.System == 0)
	if signal.Kind == FenceToAcquire {
		k.After(r.observed)
		return
	}
	if signal.Kind == Pause {
		r.isPaused = true
		return
	}
	if signal.Kind == NewPublisher {
		r.earlierBlocks = r.published
		return
	}
	if signal.Kind == Poll {
		s.checkKernel(k, []Range{{Span: signal.Span, PC: signal.PC, Kind: polled}})
		return
	}
	flag, stored, ok := s.flagAt(signal.Span, k.Device())
	switch {
	case !ok: // It is shared memory, or its access is a fault.
	case signal.Kind == Publish:
		r.published = k.Fence()
		flag.PublishMark(k, scope, r.published)
		r.notePublished(stored.Begin)
	case signal.Kind == CoversTooMuch:
		s.noteUncovered(stored.Begin, store{r.earlierBlocks, signal.PC})
	case signal.Kind == Republish:
		s.noteRepublished(stored.Begin, store{k.Fence(), signal.PC})
	case signal.Kind == VolatileStore:
		s.checkVolatileStore(k, stored.Begin, signal)
	case signal.Kind == Wait:
		r.waits = append(r.waits, watchedFlag{stored, s.memory.at(stored.Begin), s.valueOf(stored), s.modules.site(signal.PC)})
	default:
		s.doubtFlag(stored.Begin, func() api.Mark { return k.Fence().Join(r.observed) })
		if published := flag.Published(k, scope); s.options.Strict && signal.Acquires == 0 {
			r.observed = r.observed.Join(published)
		} else {
			k.After(published)
		}
	}
}

func (s *Session) valueOf(span Span) []byte {
	value := make([]byte, span.size())
	s.config.Process.Read(value, span.Begin)
	return value
}

// How long a kernel that has come back to unchanged memory spins before it gives way again, in loads.
const (
	somePatience = 1 << 16
	lastPatience = 1 << 24
)

func (r *runningKernel) giveWay(k *api.Kernel, result KernelResult) {
	r.futileTurns++
	if !result.Stuck || r.turn.Patience == 0 {
		r.futileTurns = 0
	}
	r.turn.Resumed, r.turn.Patience = result.Suspended, somePatience
	if r.futileTurns > 0 {
		r.turn.Patience = lastPatience
	}
	if r.oldToken { // A kernel was one step then.
		r.takeTurn(k)
		return
	}
	r.spinning++
	device, waits := k.Device(), len(r.waits)
	r.waiting[device] += waits
	k.GiveWay(api.Loop{Changed: r.seesChange, What: r.describeWait, FutileTurns: r.futileTurns}, func(k *api.Kernel) {
		r.spinning--
		r.waiting[device] -= waits
		if r.seesChange() {
			r.turn.Patience = 0
		}
		r.takeTurn(k)
	})
}

func (r *runningKernel) seesChange() bool {
	return r.isPaused || slices.ContainsFunc(r.waits, func(w watchedFlag) bool {
		return w.block != nil && r.memory.at(w.Begin) != w.block || !bytes.Equal(w.value, r.valueOf(w.Span))
	})
}

func (r *runningKernel) describeWait() string {
	if len(r.waits) == 0 {
		return "a change of the shared memory that it spins on"
	}
	return "a change of the memory that it spins on at " + shortPlace(r.waits[0].site.Position())
}

// wakeHostThreads tells the threads that poll an atomic when a kernel may have changed it.
func (s *Session) wakeHostThreads(k *api.Kernel, ranges []Range) {
	if s.scheduling == nil || s.hostObjects.Len() == 0 {
		return
	}
	for _, r := range ranges {
		if r.Kind == Read {
			continue
		}
		s.hostObjects.Ascend(r.Begin, func(key uintptr, object *hostObject) bool {
			if key < r.End && object.word != nil {
				object.word.ChangeIn(k)
				object.history.versions = nil
			}
			return key < r.End
		})
	}
}

// hostFlagAt returns the memory at a key, if kernels can use it too.
func (s *Session) hostFlagAt(key uintptr) (flag buffer, ok bool) {
	span := Span{key, key + 1}
	if s.oldToken || s.config.OpenReg {
		return flag, false
	}
	if b := s.memory.at(key); b != nil {
		if b.Kind == Device || key-b.Base >= b.Size {
			return flag, false
		}
		return b.slice(span), true
	}
	if s.modules.isData(key) && s.modules.isOfKernels(key) {
		return s.memory.shared.slice(span), true
	}
	return s.systemFlagAt(span)
}

// publishedByKernels returns what a host thread is ordered after if it acquires through a key.
func (t *Thread) publishedByKernels(key uintptr) api.Mark {
	flag, ok := t.session.hostFlagAt(key)
	if !ok {
		return api.Mark{}
	}
	t.session.doubtFlag(key, func() api.Mark { return t.host.Mark().Join(t.fences.observed) })
	return flag.Published(t.host, api.SystemScope)
}

// publishToKernels follows a host thread's release through a key.
func (t *Thread) publishToKernels(key uintptr, published api.Mark) {
	s := t.session
	flag, ok := s.hostFlagAt(key)
	if !ok {
		return
	}
	flag.PublishMark(t.host, api.SystemScope, published)
	s.noteFlag(key)
}

// noteFlag has kernels report their loads of an address that something other than a kernel has published through.
func (s *Session) noteFlag(key uintptr) {
	if object := s.hostObject(key); !object.isFlag {
		object.isFlag, s.newFlags = true, append(s.newFlags, key)
	}
}
