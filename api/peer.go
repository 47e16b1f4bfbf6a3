package api

import (
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A grant lets one device's kernels touch some of another's memory (A34).
type grant struct{ user, owner int }

// granted reports whether g is in force. The current step reads that, or may change it.
func (r *run) granted(g grant, mayChange bool) bool {
	r.w.Journal.Touch(scheduler.Mix(scheduler.Mix(peersObject, uint64(g.user)), uint64(g.owner)), mayChange)
	return r.rare != nil && r.rare.peers[g]
}

func (r *run) setGrant(g grant, on bool) {
	if r.more().peers == nil {
		r.rare.peers = map[grant]bool{}
	}
	r.rare.peers[g] = on
}

// EnablePeerAccess lets the device's kernels touch peer's memory. It is one-way,
// and leaves out the memory of [AllocAsync]: see [Pool.SetAccess] (A34).
func (d *Device) EnablePeerAccess(peer *Device) error {
	return d.setPeerAccess("Device.EnablePeerAccess", peer, true)
}

// DisablePeerAccess undoes [Device.EnablePeerAccess], for pending kernels too.
func (d *Device) DisablePeerAccess(peer *Device) error {
	return d.setPeerAccess("Device.DisablePeerAccess", peer, false)
}

func (d *Device) setPeerAccess(call string, peer *Device, on bool) error {
	h := d.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpPeerAccess)
	if err := d.checkPeer(h, call, peer); err != nil {
		return err
	}
	g := grant{user: d.index, owner: peer.index}
	enabled := d.run.granted(g, true)
	switch err := d.admit(h, call); {
	case err != nil:
		return err
	case enabled && on:
		return h.reject(call, "A34", ErrPeerAccessEnabled, "device %d already has access to device %d", d.index, peer.index)
	case !enabled && !on:
		return h.reject(call, "A34", ErrPeerAccessNotEnabled, "device %d has no access to device %d", d.index, peer.index)
	}
	d.run.setGrant(g, on)
	return nil
}

func (d *Device) checkPeer(h *Host, call string, peer *Device) error {
	if peer.owner() != d.run || peer.index == d.index || !d.run.hasDevice(peer.index) {
		return h.reject(call, "A34", ErrInvalidDevice, "the peer is not another device of this run")
	}
	return nil
}

// isRemoteTo reports whether m is the device memory of another device.
func (m *memory) isRemoteTo(device int) bool {
	return m.kind == DeviceMemory && m.device.index != device
}
