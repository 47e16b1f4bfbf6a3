//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// A pool is the api's, with the figures that a program can set and read. None of them orders anything (A39).
type pool struct {
	*api.Pool
	usage
	handle   Handle
	limit    uint64 // of the bytes in use, or 0
	settings poolSettings
}

// poolSettings are by cudaMemPoolAttr: three switches of reuse, and the release threshold.
type poolSettings [releaseThreshold + 1]uint64

var defaultPoolSettings = poolSettings{0, 1, 1, 1, 0}

// The last of the settings, and the figures, as cudaMemPoolAttr numbers them.
const (
	releaseThreshold = iota + 4
	reservedNow
	reservedPeak
	usedNow
	usedPeak
)

// usage counts the bytes of a pool, or of a device's graphs, as of the calls that allocate and free them.
type usage struct{ used, usedPeak, reserved, reservedPeak uint64 }

func (u *usage) add(bytes uint64) {
	u.used += bytes
	u.usedPeak, u.reserved = max(u.usedPeak, u.used), max(u.reserved, u.used)
	u.reservedPeak = max(u.reservedPeak, u.reserved)
}

// figure returns nil for an attribute that is none of the figures.
func (u *usage) figure(attribute int) *uint64 {
	return map[int]*uint64{reservedNow: &u.reserved, reservedPeak: &u.reservedPeak, usedNow: &u.used, usedPeak: &u.usedPeak}[attribute]
}

// pools holds the pools of a session. A default pool's handle is one more than its device's index.
type pools struct {
	created  handles[*pool]
	defaults map[int]*pool
	current  map[int]*pool  // by device, if the program has chosen one
	graphs   map[int]*usage // by device
}

func newPools() pools {
	return pools{newHandles[*pool]("pool"), map[int]*pool{}, map[int]*pool{}, map[int]*usage{}}
}

func (c call) defaultPool(device int) *pool {
	if c.pools.defaults[device] == nil {
		c.pools.defaults[device] = &pool{Pool: c.host.Device(device).DefaultPool(), handle: Handle(device + 1), settings: defaultPoolSettings}
	}
	return c.pools.defaults[device]
}

func (c call) currentPool(device int) *pool {
	if p := c.pools.current[device]; p != nil {
		return p
	}
	return c.defaultPool(device)
}

func (c call) graphUsage(device int) *usage {
	if c.pools.graphs[device] == nil {
		c.pools.graphs[device] = new(usage)
	}
	return c.pools.graphs[device]
}

func (c call) pool(handle Handle) (*pool, error) {
	switch {
	case handle >= firstHandle:
		return c.pools.created.get(c, handle)
	case handle < 1 || int(handle) > c.deviceCount:
		return nil, c.reject(api.ErrInvalidValue, "the handle is not a pool's")
	}
	return c.defaultPool(int(handle) - 1), nil
}

func (from Caller) servePool(handle Handle, body func(c call, p *pool) error) error {
	return from.serve(func(c call) error {
		p, err := c.pool(handle)
		if err != nil {
			return err
		}
		return body(c, p)
	})
}

// withDevice returns the body of a call that names a device.
func withDevice(index int, body func(c call, d *api.Device) error) func(call) error {
	return func(c call) error {
		if err := c.checkDevice(index); err != nil {
			return err
		}
		return body(c, c.host.Device(index))
	}
}

// CreatePool makes a pool on a device, which may have so many bytes in use, or any number if that is 0.
func (from Caller) CreatePool(device int, limit uint64) (handle Handle, err error) {
	err = from.serve(withDevice(device, func(c call, d *api.Device) error {
		made, err := d.CreatePool()
		if err == nil {
			p := &pool{Pool: made, limit: limit, settings: defaultPoolSettings}
			handle = c.pools.created.add(p)
			p.handle = handle
		}
		return err
	}))
	return handle, err
}

// DestroyPool withdraws a pool's handle. Its memory stays until that is freed.
func (from Caller) DestroyPool(handle Handle) error {
	return from.servePool(handle, func(c call, p *pool) error {
		if err := p.Destroy(); err != nil {
			return err
		}
		delete(c.pools.created.live, handle)
		if device := p.Device().Index(); c.pools.current[device] == p {
			delete(c.pools.current, device)
		}
		return nil
	})
}

// CurrentPool returns the pool that a device's stream-ordered memory comes from.
func (from Caller) CurrentPool(device int) (handle Handle, err error) {
	err = from.serve(withDevice(device, func(c call, d *api.Device) error {
		_, err := d.Pool()
		handle = c.currentPool(device).handle
		return err
	}))
	return handle, err
}

// SetCurrentPool changes what [Caller.CurrentPool] returns.
func (from Caller) SetCurrentPool(device int, handle Handle) error {
	return from.serve(withDevice(device, func(c call, d *api.Device) error {
		p, err := c.pool(handle)
		if err == nil {
			err = d.SetPool(p.Pool)
		}
		if err == nil {
			c.pools.current[device] = p
		}
		return err
	}))
}

// SetPoolAccess says what a device's kernels may do with a pool's memory.
func (from Caller) SetPoolAccess(handle Handle, user int, access api.Access) error {
	return from.servePool(handle, func(c call, p *pool) error {
		return withDevice(user, func(_ call, d *api.Device) error { return p.SetAccess(d, access) })(c)
	})
}

// PoolAccess returns what [Caller.SetPoolAccess] has set.
func (from Caller) PoolAccess(handle Handle, user int) (access api.Access, err error) {
	err = from.servePool(handle, func(c call, p *pool) error {
		return withDevice(user, func(_ call, d *api.Device) (err error) {
			access, err = p.Access(d)
			return err
		})(c)
	})
	return access, err
}

// PoolAttribute returns the value of a cudaMemPoolAttr.
func (from Caller) PoolAttribute(handle Handle, attribute int) (value uint64, err error) {
	err = from.servePool(handle, func(c call, p *pool) error {
		if 0 < attribute && attribute < len(p.settings) {
			value = p.settings[attribute]
			return nil
		}
		return c.readFigure(&p.usage, attribute, &value)
	})
	return value, err
}

// SetPoolAttribute sets a cudaMemPoolAttr.
func (from Caller) SetPoolAttribute(handle Handle, attribute int, value uint64) error {
	return from.servePool(handle, func(c call, p *pool) error {
		if 0 < attribute && attribute < len(p.settings) {
			p.settings[attribute] = value
			return nil
		}
		return c.resetPeak(&p.usage, attribute, value)
	})
}

// TrimPool lowers what a pool is said to hold in reserve.
func (from Caller) TrimPool(handle Handle, keep uint64) error {
	return from.servePool(handle, func(_ call, p *pool) error {
		p.reserved = max(p.used, min(p.reserved, keep))
		return nil
	})
}

func (c call) readFigure(u *usage, attribute int, value *uint64) error {
	figure := u.figure(attribute)
	if figure == nil {
		return c.reject(api.ErrInvalidValue, "unknown attribute")
	}
	*value = *figure
	return nil
}

func (c call) resetPeak(u *usage, attribute int, value uint64) error {
	if attribute != reservedPeak && attribute != usedPeak || value != 0 {
		return c.reject(api.ErrInvalidValue, "of the figures only a peak can be set, and only to 0")
	}
	*u.figure(attribute) = *u.figure(attribute - 1)
	return nil
}

// GraphMemory returns a figure of the memory that graphs have allocated on a device. The attribute is a cudaMemPoolAttr.
func (from Caller) GraphMemory(device, attribute int) (value uint64, err error) {
	err = from.serve(withDevice(device, func(c call, _ *api.Device) error { return c.readFigure(c.graphUsage(device), attribute, &value) }))
	return value, err
}

// SetGraphMemory is [Caller.SetPoolAttribute] for those figures.
func (from Caller) SetGraphMemory(device, attribute int, value uint64) error {
	return from.serve(withDevice(device, func(c call, _ *api.Device) error { return c.resetPeak(c.graphUsage(device), attribute, value) }))
}

// TrimGraphMemory is [Caller.TrimPool] for them.
func (from Caller) TrimGraphMemory(device int) error {
	return from.serve(withDevice(device, func(c call, _ *api.Device) error {
		u := c.graphUsage(device)
		u.reserved = u.used
		return nil
	}))
}
