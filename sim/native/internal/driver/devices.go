//go:build linux

package driver

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/streamsim/streamsim/api"
)

func (c call) currentDevice() *api.Device {
	if c.config.OpenReg {
		return c.host.Device(c.state.device)
	}
	return c.host.CurrentDevice()
}

func (c call) checkDevice(index int) error {
	if index < 0 || index >= c.deviceCount {
		return c.reject(api.ErrInvalidDevice, "there is no device %d", index)
	}
	return nil
}

// admitQuestion rejects a host function's call, for one that the driver answers without the api (A21).
func (c call) admitQuestion() error {
	if !c.isTask || c.config.OpenReg || c.oldToken {
		return nil
	}
	return c.currentDevice().LegacyStream().Check()
}

// CheckDevice rejects an index that is no device's.
func (from Caller) CheckDevice(index int) error {
	return from.serve(func(c call) error { return cmp.Or(c.admitQuestion(), c.checkDevice(index)) })
}

// DeviceCount returns the number of devices.
func (from Caller) DeviceCount() (count int, err error) {
	err = from.serve(func(c call) error {
		count = c.deviceCount
		return c.admitQuestion()
	})
	return count, err
}

// CurrentDevice returns the index of the thread's current device.
func (from Caller) CurrentDevice() (index int, err error) {
	err = from.serveAnywhere(func(c call) error {
		index = c.currentDevice().Index()
		return c.admitQuestion()
	})
	return index, err
}

// SetDevice makes a device the thread's current one.
func (from Caller) SetDevice(index int) error {
	return from.serveAnywhere(func(c call) error {
		if c.config.OpenReg {
			c.state.device = index
			return nil
		}
		return c.host.SetDevice(index)
	})
}

// SynchronizeDevice waits for the current device.
func (from Caller) SynchronizeDevice() error {
	return from.serveWait(func(c call) error {
		delete(c.unawaited, c.currentDevice().Index())
		return c.currentDevice().Synchronize()
	})
}

// ResetDevice waits for the current device, withdraws its streams, events, memory and peer access,
// and restores its variables. Stream-ordered memory stays, as it does in CUDA.
func (from Caller) ResetDevice() error {
	defer from.Thread.reclaim()
	return from.serve(func(c call) error {
		device := c.currentDevice()
		err := c.withdrawAll(device)
		for index := range c.deviceCount {
			// Most were never enabled, so the errors are expected.
			peer := c.host.Device(index)
			_ = c.host.Try(func() error { return device.DisablePeerAccess(peer) })
			if !c.oldToken {
				_ = c.host.Try(func() error { return peer.DisablePeerAccess(device) })
			}
		}
		_ = c.host.LastError()
		return err
	})
}

func (c call) withdrawAll(device *api.Device) error {
	err := device.Synchronize()
	for _, handle := range slices.Sorted(maps.Keys(c.streams.live)) {
		if err == nil && c.streams.live[handle].Device() == device {
			err = c.streams.destroy(c, handle, stream.Destroy)
		}
	}
	maps.DeleteFunc(c.events.live, func(_ Handle, e event) bool { return e.Device() == device })
	for _, b := range c.memory.blocks.Values() {
		switch {
		case err != nil || b.Device != device.Index() || b.freed:
		case b.origin == allocated && (!b.pooled || c.oldToken):
			err = c.memory.retire(b, b.bytes.Free())
		case b.origin == registered && !c.oldToken:
			err = c.unregister(b)
		}
	}
	if err == nil {
		c.resetVariables(device.Index())
		c.defaultPool(device.Index()).settings = defaultPoolSettings
	}
	return err
}

// MemoryInfo returns how many bytes of a device are free, and how many it has.
func (from Caller) MemoryInfo(index int) (available, total uint64, err error) {
	err = from.serve(func(c call) error {
		if err := c.checkDevice(index); err != nil {
			return err
		}
		available, total = c.memory.available(index), deviceMemory
		return nil
	})
	return available, total, err
}

// SetPeerAccess lets the current device's kernels touch a peer's memory, or stops them.
func (from Caller) SetPeerAccess(peer int, enable bool) error {
	return from.serve(func(c call) error {
		if err := c.checkDevice(peer); err != nil {
			return err
		}
		change := func() error { return c.currentDevice().DisablePeerAccess(c.host.Device(peer)) }
		if enable {
			change = func() error { return c.currentDevice().EnablePeerAccess(c.host.Device(peer)) }
		}
		// CUDA has no call that asks whether access is on, so programs try and read the error.
		err := c.host.Try(change)
		if err == nil || errors.Is(err, api.ErrPeerAccessEnabled) || errors.Is(err, api.ErrPeerAccessNotEnabled) {
			return err
		}
		return change()
	})
}
