package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// Value is the types that a stream can write and wait for.
type Value interface {
	~int32 | ~uint32 | ~int64 | ~uint64
}

// A Condition is what [WaitValue] waits for. It has the number that CUDA gives it.
type Condition uint8

// The conditions.
const (
	AtLeast     Condition = iota // the difference from the value, as a signed number, is not negative; so a counter may wrap
	Equal                        // it is the value
	AnyBitOf                     // it has one of the value's bits
	AnyBitClear                  // it lacks one of the bits that the value lacks
)

func holds[T Value](c Condition, stored, value T) bool {
	switch c {
	case AtLeast:
		return uint64(stored-value)>>(8*sizeOf[T]()-1)&1 == 0
	case Equal:
		return stored == value
	case AnyBitOf:
		return stored&value != 0
	}
	return ^(stored | value) != 0
}

// WriteValue is cuStreamWriteValue: an item that publishes the stream's earlier work through a flag of one
// element, and sets that (A66). With [Unordered] it only sets it. It also takes [Afterwards].
func WriteValue[T Value](s *Stream, flag Buffer[T], value T, opts ...Option) error {
	const call = "WriteValue"
	h := s.owner().enter(call)
	defer h.leave()
	o := h.parse(opts)
	write := func(k *Kernel) {
		if o.has(optUnordered) {
			flag.Atomic(k)
		} else {
			flag.Publish(k, SystemScope)
		}
		flag.store(asBytes([]T{value}))
		if o.afterwards != nil {
			o.afterwards(k)
		}
	}
	b, err := s.admitValue(h, call, flag.region, flag.Len())
	if err == nil {
		err = h.accept(call, o.given, optUnordered|optAfterwards)
	}
	if err == nil {
		s.addItem(b, node{task: actors.Task{Op: trace.OpWriteValue, Body: kernelBody(write)}})
	}
	return err
}

// WaitValue is cuStreamWaitValue: an item that holds the stream up until a flag of one element meets a
// condition. The stream's later work is then ordered after whatever has been published through the flag (A66).
func WaitValue[T Value](s *Stream, flag Buffer[T], until Condition, value T) error {
	const call = "WaitValue"
	h := s.owner().enter(call)
	defer h.leave()
	b, err := s.admitValue(h, call, flag.region, flag.Len())
	if err != nil {
		return err
	}
	if until > AnyBitClear {
		return h.reject(call, "A66", ErrInvalidValue, "%d is not a condition", until)
	}
	wait := func(k *Kernel) {
		flag.Spin(k, SystemScope, func(stored []T) bool { return holds(until, stored[0], value) }, nil)
	}
	s.addItem(b, node{task: actors.Task{Op: trace.OpWaitValue, Body: kernelBody(wait)}})
	return nil
}

// admitValue takes the step of either call.
func (s *Stream) admitValue(h *Host, call string, flag region, length int) (*branch, error) {
	h.begin(call, "", map[string]trace.Op{"WriteValue": trace.OpWriteValue, "WaitValue": trace.OpWaitValue}[call])
	s.touch(true)
	switch b, err := s.admit(h, call); {
	case err != nil:
		return nil, err
	case flag.owner() != s.run:
		return nil, h.foreign(call, "buffer", flag.owner())
	case length != 1 || flag.memory.kind == Pageable || flag.memory.kind == Managed:
		return nil, h.reject(call, "A66", ErrInvalidValue, "the flag must be one element of device or pinned memory")
	default:
		return b, nil
	}
}

// addItem enqueues an item, or adds it to the stream's branch of a capture if that is not nil.
func (s *Stream) addItem(b *branch, n node) {
	if b != nil {
		b.add(n)
	} else {
		s.run.enqueue(&s.queue, &n)
	}
}

// Afterwards has [WriteValue] call f once it has set its flag. It is for a front end that must then wake its own waiters.
func Afterwards(f func(*Kernel)) Option {
	return Option{optAfterwards, func(o *options) { o.afterwards = f }}
}
