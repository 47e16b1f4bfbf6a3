package api

import (
	"math"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Device is one accelerator. A run has one handle for each.
type Device struct {
	run    *run
	index  int
	legacy *Stream

	firstPool, chosenPool *Pool // nil until they are needed
}

// The objects, other than handles, by which calls conflict in the search.
const (
	capturesObject = iota + 0x6a09e667f3bcc908
	capacityObject
	peersObject
	gatesObject
	globalCapturesObject
	poolAccessObject
	currentPoolObject
)

func (d *Device) owner() *run {
	if d == nil {
		return nil
	}
	return d.run
}

func (r *run) hasDevice(index int) bool { return index >= 0 && index < r.w.Devices }

func (r *run) device(index int) *Device {
	if index == 0 {
		return &r.first
	}
	if r.devices == nil {
		r.devices = make([]*Device, r.w.Devices)
	}
	if r.devices[index] == nil {
		r.devices[index] = &Device{run: r, index: index}
	}
	return r.devices[index]
}

func (h *Host) checkDevice(call string, index int) error {
	if h.run.hasDevice(index) {
		return nil
	}
	return h.reject(call, "A11", ErrInvalidDevice, "there is no device %d, as the run has %d", index, h.run.w.Devices)
}

// Devices returns the number of devices.
func (h *Host) Devices() int {
	h = h.owner().enter("Host.Devices")
	defer h.leave()
	return h.run.w.Devices
}

// Device returns a device by its index. A bad index is misuse, and so is every
// use of the handle that it gives.
func (h *Host) Device(index int) *Device {
	const call = "Host.Device"
	h = h.owner().enter(call)
	defer h.leave()
	if h.checkDevice(call, index) != nil {
		return &Device{run: h.run, index: index}
	}
	return h.run.device(index)
}

// CurrentDevice returns this thread's current device, which is 0 at first (A11).
func (h *Host) CurrentDevice() *Device {
	h = h.owner().enter("Host.CurrentDevice")
	defer h.leave()
	return h.run.device(h.device)
}

// SetDevice sets this thread's current device. It waits for nothing (A11).
func (h *Host) SetDevice(index int) error {
	const call = "Host.SetDevice"
	h = h.owner().enter(call)
	defer h.leave()
	if h.thread.InCallback() && !h.run.openReg {
		return h.admit(call)
	}
	err := h.checkDevice(call, index)
	if err == nil {
		h.device = index
	}
	return err
}

// Index returns the device's number.
func (d *Device) Index() int {
	if d == nil {
		panic(misused("Device.Index", ErrInvalidDevice, "the device is nil"))
	}
	return d.index
}

func (d *Device) admit(h *Host, call string) error {
	if err := h.admit(call); err != nil {
		return err
	}
	return h.checkDevice(call, d.index)
}

// Synchronize blocks until all the work issued so far to the device's streams,
// non-blocking ones too, has finished. It covers no other device (A8).
func (d *Device) Synchronize() error {
	const call = "Device.Synchronize"
	h := d.owner().enter(call)
	defer h.leave()
	if h.run.w.SkipsWait() {
		return nil
	}
	r := d.run
	h.begin(call, "", trace.OpSync)
	r.w.Machine.TouchQueues(d.index)
	r.readCaptures()
	if err := d.admit(h, call); err != nil {
		return err
	}
	if r.spoilCaptures(func(c *capture) bool { return c.includes(d, false) }) {
		return h.reject(call, "A46", ErrCaptureUnsupported, "a stream of device %d is capturing", d.index)
	}
	r.w.Journal.About(nil, nil, r.w.Machine.DeviceInfo(d.index))
	r.w.SyncDevice(d.index)
	r.current = h
	return h.lost(call)
}

// LegacyStream returns the device's legacy default stream, which synchronises
// with its blocking streams (A3).
func (d *Device) LegacyStream() *Stream {
	return d.builtInStream("Device.LegacyStream", func(d *Device, _ *Host) *Stream { return d.legacyStream() })
}

func (d *Device) builtInStream(call string, find func(*Device, *Host) *Stream) *Stream {
	h := d.owner().enter(call)
	defer h.leave()
	if h.checkDevice(call, d.index) != nil {
		return d.neverMadeStream()
	}
	return find(d, h)
}

func (d *Device) legacyStream() *Stream {
	if d.legacy == nil {
		if d.run.w.InsideWork() {
			actors.RefuseInsideWork()
		}
		spec := actors.StreamSpec{Name: "default", Kind: actors.Legacy}
		d.legacy = &Stream{run: d.run, device: d, queue: d.run.w.Machine.NewStream(d.index, spec), builtIn: true}
	}
	return d.legacy
}

// PerThreadStream returns the calling thread's own blocking stream on the device (A5).
func (d *Device) PerThreadStream() *Stream {
	return d.builtInStream("Device.PerThreadStream", (*Device).perThreadStream)
}

func (d *Device) perThreadStream(h *Host) *Stream {
	if h.more().perThread == nil {
		h.rare.perThread = map[int]*Stream{}
	}
	if h.rare.perThread[d.index] == nil {
		h.step(trace.OpCreate)
		spec := actors.StreamSpec{Name: "per-thread default of " + h.thread.Info.String(), Kind: actors.Blocking}
		h.rare.perThread[d.index] = &Stream{run: d.run, device: d, queue: d.run.w.Machine.NewStream(d.index, spec), builtIn: true}
	}
	return h.rare.perThread[d.index]
}

// DefaultStream returns stream 0, which blocking copies and fills use: the
// legacy stream, unless the thread has called [Host.UsePerThreadDefault].
func (d *Device) DefaultStream() *Stream {
	return d.builtInStream("Device.DefaultStream", (*Device).defaultStream)
}

func (d *Device) defaultStream(h *Host) *Stream {
	if h.rare != nil && h.rare.perThreadDefault {
		return d.perThreadStream(h)
	}
	return d.legacyStream()
}

// UsePerThreadDefault chooses what stream 0 means for this thread (A5).
func (h *Host) UsePerThreadDefault(on bool) {
	h = h.owner().enter("Host.UsePerThreadDefault")
	defer h.leave()
	h.more().perThreadDefault = on
}

// MemInfo returns the device's free and total bytes. Without sim.Capacity both
// are the largest int64.
func (d *Device) MemInfo() (free, total int64) {
	const call = "Device.MemInfo"
	h := d.owner().enter(call)
	defer h.leave()
	w := d.run.w
	h.begin(call, "", trace.OpInspect)
	d.touchCapacity(false)
	switch {
	case d.admit(h, call) != nil:
		return 0, 0
	case w.Capacity == 0:
		return math.MaxInt64, math.MaxInt64
	}
	used, _ := w.Machine.Reserve(d.index, 0)
	return w.Capacity - used, w.Capacity
}

func (d *Device) touchCapacity(write bool) {
	if w := d.run.w; w.Capacity != 0 {
		w.Journal.Touch(scheduler.Mix(capacityObject, uint64(d.index)), write)
	}
}
