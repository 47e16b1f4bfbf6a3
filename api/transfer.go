package api

import (
	"fmt"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// rows is the shape of a two-dimensional transfer, in elements.
type rows struct{ height, width, dstPitch, srcPitch int }

// A side is the source or the target of a transfer: a buffer, or else plain bytes.
type side struct {
	region
	plain  []byte
	pitch  int64
	mapped bool // it is pinned, and counts as device memory
}

func (s *side) length() int64 { return s.size() + int64(len(s.plain)) }

func (s *side) kind() MemoryKind {
	switch {
	case s.memory == nil:
		return Pageable
	case s.mapped:
		return DeviceMemory
	}
	return s.memory.kind
}

// row checks an access to one row, and returns it.
func (s *side) row(by *actors.Running, i, width int64, mode trace.Mode) []byte {
	if s.memory == nil {
		return s.plain[i*s.pitch:][:width]
	}
	g := region{s.memory, s.lo + i*s.pitch, s.lo + i*s.pitch + width}
	by.Access(s.memory.block, g.lo, g.hi, mode)
	if mode == trace.Read {
		g.noteRead()
	} else {
		g.noteFill()
	}
	return g.bytes()
}

// A transfer is a copy, or a fill if it has a pattern.
type transfer struct {
	call          string
	dst, src      side
	pattern       []byte
	element       int64
	height, width int64
	blocking      bool
}

// Run implements [actors.Body].
func (t *transfer) Run(r *actors.Running) {
	for i := range t.height {
		var from []byte
		if t.pattern == nil {
			from = t.src.row(r, i, t.width, trace.Read)
		}
		to := t.dst.row(r, i, t.width, trace.Write)
		switch {
		case t.dst.isForeign():
			t.moveForeign(i, from)
		case t.pattern == nil:
			copy(to, from)
		default:
			for filled := copy(to, t.pattern); filled < len(to); {
				filled += copy(to[filled:], to[:filled])
			}
		}
	}
}

func (t *transfer) empty() bool { return t.width == 0 || t.height == 0 }

func (t *transfer) op() trace.Op {
	if t.pattern != nil {
		return trace.OpFill
	}
	return trace.OpCopy
}

func newCopy[T Element](call string, dst, src Buffer[T]) *transfer {
	return &transfer{call: call, dst: side{region: dst.region}, src: side{region: src.region}, element: sizeOf[T]()}
}

func newFill[T Element](call string, dst Buffer[T], value T) *transfer {
	return &transfer{call: call, dst: side{region: dst.region}, pattern: asBytes([]T{value}), element: sizeOf[T]()}
}

// stage has the host read the source now.
func (t *transfer) stage(host *actors.Running) {
	staged := make([]byte, t.height*t.width)
	for i := range t.height {
		row := staged[i*t.width:][:t.width]
		copy(row, t.src.row(host, i, t.width, trace.Read))
		if t.src.isForeign() {
			t.src.memory.foreign.Space.Read(row, t.src.address(i))
		}
	}
	t.src = side{plain: staged, pitch: t.width}
}

func (t *transfer) task(w *actors.World) actors.Task {
	task := actors.Task{Op: t.op(), Body: t, Static: true}
	bandwidth := w.Costs.LinkBandwidth
	switch dst, src := t.dst.kind().onDevice(), t.src.kind().onDevice(); {
	case t.pattern != nil && dst, dst && src && t.dst.memory.device == t.src.memory.device:
		task.Engine, bandwidth = actors.Compute, w.Costs.DeviceBandwidth
	case dst && src:
		task.Engine = actors.PeerLink
	case dst:
		task.Engine = actors.Upload
	case src || t.pattern != nil:
		task.Engine = actors.Download
	}
	task.Cost = transferTime(w, t.height*t.width, bandwidth)
	return task
}

func transferTime(w *actors.World, bytes, bandwidth int64) time.Duration {
	return w.Costs.CopyLatency + time.Duration(float64(bytes)*float64(time.Second)/float64(bandwidth))
}

// shape works out the rows, and makes the checks that depend on nothing but the arguments.
func (t *transfer) shape(r *run, o *options) (rule string, err error) {
	for _, s := range []*side{&t.dst, &t.src} {
		if s.memory != nil && s.memory.run != r {
			return "", because(ErrInvalidHandle, "a buffer belongs to another run")
		}
	}
	t.height, t.width = 1, t.dst.length()
	if o.rows != nil {
		err = t.shapeRows(o.rows)
	} else if t.pattern == nil && t.src.length() != t.width {
		err = because(ErrInvalidValue, fmt.Sprintf("the target has length %d, and the source %d", t.width/t.element, t.src.length()/t.element))
	}
	switch {
	case err != nil:
		return "", err
	case o.direction > DeviceToDevice:
		return "A32", because(ErrInvalidDirection, fmt.Sprintf("%d is not a direction", o.direction))
	case t.empty():
		return "", nil
	case t.pattern != nil && t.dst.kind() == Pageable:
		return "A30", because(ErrInvalidValue, "a device cannot fill pageable memory")
	case t.pattern != nil:
		return "", nil
	case t.dst.isForeign() != t.src.isForeign():
		return "", because(ErrInvalidValue, "only one side is foreign memory")
	case t.overlaps():
		return "A32", because(ErrInvalidValue, "the source and the target overlap")
	}
	return "A32", t.checkDirection(o.direction, o.has(optMapped))
}

func (t *transfer) shapeRows(shape *rows) error {
	fit := func(s *side, name string, pitch int) error {
		n := s.length() / t.element
		if shape.height < 0 || shape.width < 0 || pitch < shape.width ||
			shape.height > 0 && shape.width > 0 && (int64(shape.width) > n || int64(shape.height-1) > (n-int64(shape.width))/int64(pitch)) {
			return because(ErrInvalidValue, fmt.Sprintf("%d rows of %d, with a pitch of %d, do not fit the %s's %d elements", shape.height, shape.width, pitch, name, n))
		}
		s.pitch = int64(pitch) * t.element
		return nil
	}
	t.height, t.width = int64(shape.height), int64(shape.width)*t.element
	if err := fit(&t.dst, "target", shape.dstPitch); err != nil || t.pattern != nil {
		return err
	}
	return fit(&t.src, "source", shape.srcPitch)
}

func (t *transfer) overlaps() bool {
	if t.dst.memory == nil || t.src.memory == nil || t.dst.memory.allocation() != t.src.memory.allocation() {
		return false
	}
	for i, j := int64(0), int64(0); i < t.height && j < t.height; {
		switch to, from := t.dst.lo+i*t.dst.pitch, t.src.lo+j*t.src.pitch; {
		case to+t.width <= from:
			i++
		case from+t.width <= to:
			j++
		default:
			return true
		}
	}
	return false
}

func (t *transfer) checkDirection(direction CopyKind, mayMap bool) error {
	if direction == Inferred {
		return nil
	}
	fits := func(s *side, onDevice ...CopyKind) bool {
		wanted := slices.Contains(onDevice, direction)
		s.mapped = mayMap && wanted && s.kind() == Pinned
		return s.kind() == Managed || s.kind().onDevice() == wanted
	}
	dst, src := t.dst.kind(), t.src.kind()
	if !fits(&t.dst, HostToDevice, DeviceToDevice) || !fits(&t.src, DeviceToHost, DeviceToDevice) {
		stated := [...]string{"", "HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice"}[direction]
		return because(ErrInvalidValue, fmt.Sprintf("the direction is %s, but the copy is from %v to %v memory", stated, src, dst))
	}
	return nil
}
