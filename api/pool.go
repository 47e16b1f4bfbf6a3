package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Pool is where [AllocAsync] takes a device's memory from. It says which other devices may touch that memory (A62).
type Pool struct {
	device  *Device
	info    *actors.Info
	access  accessList // whose id stands for the whole pool
	life    life
	builtIn bool
}

func (p *Pool) owner() *run {
	if p == nil {
		return nil
	}
	return p.device.owner()
}

// DefaultPool returns the pool that the device starts with.
func (d *Device) DefaultPool() *Pool {
	h := d.owner().enter("Device.DefaultPool")
	defer h.leave()
	return d.defaultPool()
}

func (d *Device) defaultPool() *Pool {
	if d.firstPool == nil {
		d.firstPool = &Pool{device: d, builtIn: true, access: accessList{id: scheduler.Mix(poolAccessObject, uint64(d.index))}}
	}
	return d.firstPool
}

// currentPool returns the pool that [AllocAsync] uses. The current step reads which that is, or may change it.
func (d *Device) currentPool(mayChange bool) *Pool {
	d.run.w.Journal.Touch(scheduler.Mix(currentPoolObject, uint64(d.index)), mayChange)
	if mayChange || d.chosenPool != nil {
		d.run.w.Journal.Varies()
	}
	if d.chosenPool == nil {
		return d.defaultPool()
	}
	return d.chosenPool
}

// CreatePool makes another pool of the device's memory, to which no other device has access. It takes [Named].
func (d *Device) CreatePool(opts ...Option) (*Pool, error) {
	const call = "Device.CreatePool"
	h := d.owner().enter(call)
	defer h.leave()
	r, o := d.run, h.parse(opts)
	h.begin(call, o.name, trace.OpCreate)
	if err := d.admit(h, call); err != nil {
		return nil, err
	}
	if err := h.accept(call, o.given, optNamed); err != nil {
		return nil, err
	}
	p := &Pool{device: d, access: accessList{id: r.w.NewID()}}
	p.info = r.w.Journal.Describe(trace.Object{Kind: trace.Pool, Name: o.name, Device: d.index})
	r.w.Journal.About(nil, nil, p.info)
	r.acquire(p.access.id, "pool", p.info)
	return p, nil
}

// Pool returns the device's current pool, which [AllocAsync] uses unless it is given [InPool].
func (d *Device) Pool() (*Pool, error) {
	const call = "Device.Pool"
	h := d.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpInspect)
	p := d.currentPool(false)
	if err := d.admit(h, call); err != nil {
		return nil, err
	}
	return p, nil
}

// SetPool makes one of the device's pools its current one, for every thread.
func (d *Device) SetPool(p *Pool) error {
	const call = "Device.SetPool"
	h := d.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpEdit)
	if p.owner() != d.run {
		return h.foreign(call, "pool", p.owner())
	}
	d.currentPool(true)
	p.touch(false)
	if err := p.admit(h, call); err != nil {
		return err
	}
	if p.device != d {
		return h.reject(call, "A62", ErrInvalidValue, "%s is on device %d, and not on device %d", title("pool", p.info), p.device.index, d.index)
	}
	d.chosenPool = p
	return nil
}

// Device returns the device whose memory the pool holds.
func (p *Pool) Device() *Device {
	if p == nil {
		panic(misused("Pool.Device", ErrInvalidHandle, "the pool is nil"))
	}
	return p.device
}

func (p *Pool) touch(write bool) { p.device.run.w.Journal.Touch(p.access.id, write) }

func (p *Pool) admit(h *Host, call string) error {
	if err := p.device.admit(h, call); err != nil {
		return err
	}
	return h.checkLife(call, "pool", p.life, p.info)
}

// SetAccess says whether a device's kernels may touch the pool's memory, whether that is
// allocated before this call or after it. Peer access has no bearing on that (A34, A62).
func (p *Pool) SetAccess(user *Device, access Access) error {
	const call = "Pool.SetAccess"
	h := p.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpPeerAccess)
	p.touch(true)
	if err := p.admit(h, call); err != nil {
		return err
	}
	switch err := checkGrant(h, call, user, access); {
	case err != nil:
		return err
	case access == ReadOnly:
		return h.reject(call, "A62", ErrInvalidValue, "a pool gives full access or none")
	case user == p.device && access == NoAccess:
		return h.reject(call, "A62", ErrInvalidDevice, "a device cannot lose access to its own pool")
	}
	p.access.set(h, user, access)
	return nil
}

// Access returns what a device's kernels may do with the pool's memory.
func (p *Pool) Access(user *Device) (Access, error) {
	const call = "Pool.Access"
	h := p.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpInspect)
	p.touch(false)
	if err := p.admit(h, call); err != nil {
		return NoAccess, err
	}
	if err := checkGrant(h, call, user, NoAccess); err != nil {
		return NoAccess, err
	}
	if user == p.device {
		return ReadWrite, nil
	}
	return p.access.rights[user.index].access, nil
}

// Destroy returns at once, and the pool's buffers stay good until they are freed. If the pool
// is its device's current one, the default pool takes its place. That cannot be destroyed (A62).
func (p *Pool) Destroy() error {
	const call = "Pool.Destroy"
	h := p.owner().enter(call)
	defer h.leave()
	d := p.device
	h.begin(call, "", trace.OpDestroy)
	p.touch(true)
	current := d.currentPool(true)
	if err := p.admit(h, call); err != nil {
		return err
	}
	if p.builtIn {
		return h.reject(call, "A62", ErrInvalidValue, "a default pool cannot be destroyed")
	}
	if p == current {
		d.chosenPool = d.defaultPool()
	}
	p.life = destroyed
	d.run.release(p.access.id)
	return nil
}
