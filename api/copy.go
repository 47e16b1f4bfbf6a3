package api

import (
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A CopyKind is the direction of a copy.
type CopyKind uint8

// The directions.
const (
	Inferred CopyKind = iota // from the memory on each side
	HostToHost
	HostToDevice
	DeviceToHost
	DeviceToDevice
)

// Copy is cudaMemcpy: a copy on the current device's default stream. It has
// finished on return, with two exceptions. From device to device it is only
// enqueued (A25). From pageable memory to a device, the source has been read but
// the data may not have landed (A22). Copy takes [Direction], [Mapped] and [Rows].
func Copy[T Element](h *Host, dst, src Buffer[T], opts ...Option) error {
	return newCopy("Copy", dst, src).onDefaultStream(h, opts)
}

// CopyAsync enqueues a copy on s, between any memory of any devices (A27, A34).
// It takes [Direction], [Mapped] and [Rows].
//
// From host to host it has finished on return (A26). Under the driver rules, so
// has a copy to pageable memory, and a pageable source has been read (A28, A29).
func CopyAsync[T Element](s *Stream, dst, src Buffer[T], opts ...Option) error {
	return newCopy("CopyAsync", dst, src).onStream(s, opts)
}

// Upload is [Copy] from a Go slice, which counts as pageable memory.
func Upload[T Element](h *Host, dst Buffer[T], src []T) error {
	t := newCopy("Upload", dst, Buffer[T]{})
	t.src.plain = asBytes(src)
	return t.onDefaultStream(h, nil)
}

// Download is [Copy] to a Go slice.
func Download[T Element](h *Host, dst []T, src Buffer[T]) error {
	t := newCopy("Download", Buffer[T]{}, src)
	t.dst.plain = asBytes(dst)
	return t.onDefaultStream(h, nil)
}

// Fill is cudaMemset: it sets every element on the default stream, and has
// finished on return only if dst is not device memory (A30). It takes [Rows].
func Fill[T Element](h *Host, dst Buffer[T], value T, opts ...Option) error {
	return newFill("Fill", dst, value).onDefaultStream(h, opts)
}

// FillAsync enqueues on s the setting of every element (A31). It takes [Rows].
func FillAsync[T Element](s *Stream, dst Buffer[T], value T, opts ...Option) error {
	return newFill("FillAsync", dst, value).onStream(s, opts)
}

func (t *transfer) onDefaultStream(h *Host, opts []Option) error {
	h = h.owner().enter(t.call)
	defer h.leave()
	t.blocking = true
	return t.issue(h, h.run.device(h.device).defaultStream(h), opts)
}

func (t *transfer) onStream(s *Stream, opts []Option) error {
	h := s.owner().enter(t.call)
	defer h.leave()
	return t.issue(h, s, opts)
}

// A form is what a transfer's call does besides enqueueing it.
type form struct {
	syncFirst bool // it waits for the stream's earlier work
	staged    bool // it reads the source itself
	waits     bool // it waits for the transfer
	mayBlock  bool
	rule      string // the rule that lets it return early, for a race's report to cite
}

// form is the table of rules A22 to A31.
func (t *transfer) form(strict bool) form {
	dst, src := t.dst.kind(), t.src.kind()
	switch {
	case t.empty():
		return form{}
	case t.pattern != nil:
		waits := t.blocking && (dst == Pinned || dst == Managed && !strict)
		return form{waits: waits, mayBlock: t.blocking && !waits, rule: citeIf(t.blocking, "A30")}
	case !dst.onDevice() && !src.onDevice():
		return form{waits: true}
	case t.blocking && !strict && (dst == Managed || src == Managed):
		return form{waits: true}
	case t.blocking && src == Pageable:
		return form{syncFirst: true, staged: true, rule: "A22"}
	case t.blocking:
		onDevices := dst.onDevice() && src.onDevice()
		return form{waits: !onDevices, mayBlock: onDevices, rule: "A25"}
	case src == Pageable:
		return form{staged: !strict, mayBlock: true, rule: citeIf(strict, "A28")}
	case dst == Pageable:
		return form{waits: !strict, mayBlock: strict, rule: "A29"}
	}
	return form{}
}

func citeIf(applies bool, rule string) string {
	if applies {
		return rule
	}
	return ""
}

func (t *transfer) issue(h *Host, s *Stream, opts []Option) error {
	w, o, op := h.run.w, h.parse(opts), t.op()
	if rule, err := t.shape(h.run, &o); err != nil {
		return refuseArguments(h, t.call, op, rule, err)
	}
	f := t.form(w.Strict)
	if f.syncFirst && o.given&^t.takes() == 0 {
		if err := s.synchronize(h, t.call, op); err != nil {
			return err
		}
		h.step(op) // Begin would let a second fault be injected into the one call.
	} else {
		h.begin(t.call, "", op)
	}
	s.touch(true)
	if f.staged {
		w.Journal.Varies() // The call reads nothing if the stream turns out to be capturing or destroyed.
	}
	b, err := t.admit(h, s, &o)
	if err != nil || t.empty() {
		return err
	}
	task := t.task(w)
	if b != nil {
		b.add(node{task: task})
		return nil
	}
	task.Rule = citeIf(!f.waits, f.rule)
	if f.staged {
		t.stage(w.Host())
	}
	if !f.waits && (!f.mayBlock || !w.Stalls) {
		w.Machine.Enqueue(&s.queue, &task)
		if f.mayBlock && !t.blocking {
			blockInCopy(h, s)
		}
		return nil
	}
	switch end := w.Machine.EnqueueAfter(&s.queue, &task); {
	case f.waits:
		h.await(op, trace.EdgeSync, end)
		return h.lost(t.call)
	case t.blocking:
		h.mayBlockOn(op, s.device)
	default:
		h.mayBlock(op, []*actors.Point{end})
	}
	return nil
}

func (t *transfer) admit(h *Host, s *Stream, o *options) (b *branch, err error) {
	denied := t.checkMappings(s)
	if t.blocking {
		err = s.admitUncaptured(h, t.call)
	} else {
		b, err = s.admit(h, t.call)
	}
	if err == nil {
		err = h.accept(t.call, o.given, t.takes())
	}
	if err == nil && denied != nil {
		err = h.refuse(t.call, "A63", denied)
	}
	return b, err
}

func (t *transfer) takes() optionFlags {
	if t.pattern != nil {
		return optRows
	}
	return optRows | optDirection | optMapped
}

// refuseArguments takes the step of a call whose arguments are wrong whatever the state, and rejects it.
func refuseArguments(h *Host, call string, op trace.Op, rule string, err error) error {
	h.begin(call, "", op)
	if lost := h.admit(call); lost != nil {
		return lost
	}
	h.run.w.Journal.Note(err)
	return h.refuse(call, rule, err)
}

// CopyPeer is cudaMemcpyPeer: a copy between the memory of two devices, in the
// order of their legacy streams and the current device's. It is only enqueued (A33).
func CopyPeer[T Element](h *Host, dst, src Buffer[T]) error {
	return newCopy("CopyPeer", dst, src).betweenPeers(h)
}

func (t *transfer) betweenPeers(h *Host) error {
	h = h.owner().enter(t.call)
	defer h.leave()
	w := h.run.w
	if rule, err := t.shape(h.run, &options{}); err != nil {
		return refuseArguments(h, t.call, trace.OpCopy, rule, err)
	}
	if dst, src := t.dst.kind(), t.src.kind(); !t.empty() && (!dst.onDevice() || !src.onDevice()) {
		reason := fmt.Sprintf("it copies between devices, and not from %v to %v memory", src, dst)
		return refuseArguments(h, t.call, trace.OpCopy, "A33", because(ErrInvalidValue, reason))
	}
	h.begin(t.call, "", trace.OpCopy)
	if t.empty() {
		return h.admit(t.call)
	}
	to := t.dst.memory.device.legacyStream()
	others := []*Stream{t.src.memory.device.legacyStream()}
	if h.device != to.device.index && h.device != t.src.memory.device.index && !h.run.replaysVersion1() {
		others = append(others, h.run.device(h.device).legacyStream())
	}
	streams := append(slices.Clip(others), to)
	for _, s := range streams {
		s.touch(true)
	}
	denied := t.checkMappings(to)
	for _, s := range streams {
		if err := s.admitUncaptured(h, t.call); err != nil {
			return err
		}
	}
	if denied != nil {
		return h.refuse(t.call, "A63", denied)
	}
	task := t.task(w)
	copied := h.run.betweenFences(others, trace.EdgeDefault, func(ready []actors.Dependency) *actors.Point {
		return w.Machine.EnqueueAfter(&to.queue, &task, ready...)
	})
	if w.Stalls {
		h.mayBlock(trace.OpCopy, []*actors.Point{copied}) // A36
	}
	return nil
}
