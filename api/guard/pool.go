package guard

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
)

const (
	poolSize       = 32
	cudaMostUrgent = -3 // four levels, down from 0
)

type poolKey struct{ device, priority int }

// A streamPool is handed out round robin. A slot's stream is made on first use.
type streamPool struct {
	slots    [poolSize]Stream
	natives  [poolSize]*api.Stream
	requests int
}

// runtimePriority clamps the backend's priority and converts it to the runtime's.
func (b *Simulated) runtimePriority(priority int) int {
	if b.openReg {
		return -min(max(priority, 0), 1)
	}
	return min(max(priority, cudaMostUrgent), 0)
}

// NewStream returns a non-blocking stream of its own.
func (b *Simulated) NewStream(h *api.Host, device, priority int) (Stream, error) {
	if err := b.checkDevice(h, "guard.NewStream", device); err != nil {
		return Stream{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s, _, err := b.create(h, poolKey{device, b.runtimePriority(priority)})
	return s, err
}

// StreamFromPool returns the next of the device's 32 non-blocking streams of that
// priority. All threads share them (C8).
func (b *Simulated) StreamFromPool(h *api.Host, device, priority int) (Stream, error) {
	if b.distinct {
		return b.NewStream(h, device, priority)
	}
	if err := b.checkDevice(h, "guard.StreamFromPool", device); err != nil {
		return Stream{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	key := poolKey{device, b.runtimePriority(priority)}
	p := b.pool(key)
	slot := p.requests % poolSize
	p.requests++
	if b.openReg && key.priority == 0 && slot == 0 {
		return b.stream(0, device), nil
	}
	if p.natives[slot] == nil {
		var err error
		p.slots[slot], p.natives[slot], err = b.create(h, key)
		if err != nil {
			return Stream{}, err
		}
	}
	return p.slots[slot], nil
}

func (b *Simulated) pool(key poolKey) *streamPool {
	if b.pools[key] == nil {
		b.pools[key] = &streamPool{}
	}
	return b.pools[key]
}

// create makes a stream with the next id (C13). The caller holds the lock.
func (b *Simulated) create(h *api.Host, key poolKey) (Stream, *api.Stream, error) {
	s := b.stream(b.lastID+1, key.device)
	native := newNative(h, s, key.priority)
	if err := native.Check(); err != nil {
		return Stream{}, nil, err
	}
	b.lastID++
	b.created.Update(func(all *[]*api.Stream) { *all = append(*all, native) })
	b.thread(h).natives[s] = native
	return s, native, nil
}

// newNative makes the runtime's stream for s. As upstream, it is never destroyed.
func newNative(h *api.Host, s Stream, priority int) *api.Stream {
	name := fmt.Sprintf("%v/%d", s.Device, s.ID)
	return h.Device(s.Device.Index).NewStream(api.Named(name), api.Priority(priority), api.LayerOwned())
}

// Native returns the runtime's stream behind s.
func (b *Simulated) Native(h *api.Host, s Stream) (*api.Stream, error) {
	const call = "guard.Native"
	known := b.thread(h).natives
	if native := known[s]; native != nil {
		return native, nil
	}
	if s.Device.Type != b.typ {
		return nil, h.Misuse(call, fmt.Errorf("%w: %v is not a %v stream", ErrDeviceType, s, b.typ))
	}
	if err := b.checkDevice(h, call, s.Device.Index); err != nil {
		return nil, err
	}
	native := b.lookUp(h, s)
	if native == nil || native.Device().Index() != s.Device.Index {
		return nil, h.Misuse(call, fmt.Errorf("%w: there is no %v", api.ErrInvalidHandle, s))
	}
	known[s] = native
	return native, nil
}

func (b *Simulated) lookUp(h *api.Host, s Stream) *api.Stream {
	switch {
	case s.ID != 0:
		if all := b.created.Load(); s.ID > 0 && s.ID <= int64(len(all)) {
			return all[s.ID-1]
		}
		return nil
	case !b.openReg:
		return h.Device(s.Device.Index).LegacyStream()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.pool(poolKey{s.Device.Index, 0})
	if p.natives[0] == nil {
		p.natives[0] = newNative(h, s, 0)
	}
	return p.natives[0]
}
