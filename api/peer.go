package api

import (
	"fmt"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A grant lets one device's kernels touch some of another's memory (A34).
type grant struct {
	user, owner int
	pool        bool // it covers the memory of [AllocAsync], and no other
}

// granted reports whether g is in force. The current step reads that, or may change it.
func (r *run) granted(g grant, mayChange bool) bool {
	object := uint64(peersObject)
	if g.pool {
		object = poolAccessObject
	}
	r.w.Journal.Touch(scheduler.Mix(scheduler.Mix(object, uint64(g.user)), uint64(g.owner)), mayChange)
	return r.rare != nil && r.rare.peers[g]
}

func (r *run) setGrant(g grant, on bool) {
	if r.more().peers == nil {
		r.rare.peers = map[grant]bool{}
	}
	r.rare.peers[g] = on
}

// EnablePeerAccess lets the device's kernels touch peer's memory. It is one-way,
// and leaves out the memory of [AllocAsync]: see [Device.SetPoolAccess] (A34).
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

// SetPoolAccess is cudaMemPoolSetAccess. It says whether the device's kernels may
// touch what [AllocAsync] allocates on peer, before this call or after it (A34).
func (d *Device) SetPoolAccess(peer *Device, on bool) error {
	const call = "Device.SetPoolAccess"
	h := d.owner().enter(call)
	defer h.leave()
	h.begin(call, "", trace.OpPeerAccess)
	if err := d.checkPeer(h, call, peer); err != nil {
		return err
	}
	g := grant{user: d.index, owner: peer.index, pool: true}
	d.run.granted(g, true)
	if err := d.admit(h, call); err != nil {
		return err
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

// InReachOf is [Buffer.Reachable] as a question: it reports whether d's kernels may touch b, and rejects nothing.
func (b Buffer[T]) InReachOf(d *Device) bool {
	h := b.owner().enter("Buffer.InReachOf")
	defer h.leave()
	m := b.memory
	if !m.needsPeerAccess(d.index) {
		return m.kind != Pageable
	}
	h.step(trace.OpInspect)
	return m.grantedTo(d.index)
}

// isRemoteTo reports whether m is the device memory of another device.
func (m *memory) isRemoteTo(device int) bool {
	return m.kind == DeviceMemory && m.device.index != device
}

func (m *memory) needsPeerAccess(device int) bool {
	return m.isRemoteTo(device) && !m.run.w.PeerAccess
}

func (m *memory) grantFor(device int) grant {
	return grant{user: device, owner: m.device.index, pool: m.allocation().ordered && !m.run.replaysVersion1()}
}

// grantedTo reports whether a device that needs peer access to m has it.
func (m *memory) grantedTo(device int) bool { return m.run.granted(m.grantFor(device), false) }

func (m *memory) noPeerAccess(device int) error {
	if m.grantFor(device).pool {
		return because(ErrIllegalAddress, fmt.Sprintf(
			"device %d has no access to the memory pool of device %d, which peer access does not cover", device, m.device.index))
	}
	return because(ErrIllegalAddress, fmt.Sprintf("device %d has no peer access to device %d", device, m.device.index))
}
