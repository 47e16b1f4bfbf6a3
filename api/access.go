package api

import (
	"maps"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// An Access is what a device may do with a pool's memory, or through a mapping. It has the number that CUDA gives it.
type Access uint8

// The kinds of access.
const (
	NoAccess  Access = 0
	ReadOnly  Access = 1
	ReadWrite Access = 3
)

func (a Access) allows(mode trace.Mode) bool {
	return a == ReadWrite || a == ReadOnly && mode == trace.Read
}

// An accessList says which devices may touch the memory of a pool or of a mapping.
type accessList struct {
	id     uint64
	rights map[int]right // by device
}

type right struct {
	access Access
	// since is the call that gave the device any access. Work that is not ordered after it may come too early.
	since vclock.Epoch
}

func (l *accessList) set(h *Host, user *Device, access Access) {
	if l.rights == nil {
		l.rights = map[int]right{}
	}
	given := l.rights[user.index]
	if given.access == NoAccess {
		given.since = h.run.w.Now()
	}
	given.access = access
	l.rights[user.index] = given
}

// frozen returns a copy that later calls do not change.
func (l *accessList) frozen() *accessList { return &accessList{l.id, maps.Clone(l.rights)} }

// checkGrant makes the checks of a call that gives a device some access.
func checkGrant(h *Host, call string, user *Device, access Access) error {
	switch {
	case user.owner() != h.run || !h.run.hasDevice(user.index):
		return h.reject(call, "A11", ErrInvalidDevice, "the device is not one of this run")
	case access != NoAccess && access != ReadOnly && access != ReadWrite:
		return h.reject(call, "", ErrInvalidValue, "%d is not a kind of access", access)
	}
	return nil
}

// needsGrant reports whether a device may touch m only if some call has let it.
func (m *memory) needsGrant(device int) bool {
	return m.isRemoteTo(device) && !m.run.w.PeerAccess || m.isMapped
}

// rightOf returns what a device that needs a grant may do with m. The current step reads that.
func (m *memory) rightOf(device int) right {
	if m.access != nil {
		m.run.w.Journal.Touch(m.access.id, false)
		return m.access.rights[device]
	}
	if m.run.granted(grant{user: device, owner: m.device.index}, false) {
		return right{access: ReadWrite}
	}
	return right{}
}

// denial explains why a device may not touch m as it has tried to, and returns the rule.
func (m *memory) denial(device int) (rule string, err error) {
	switch {
	case m.isMapped && m.rightOf(device).access == ReadOnly:
		return "A63", becausef(ErrIllegalAddress, "device %d may only read %v", device, m.block)
	case m.isMapped:
		return "A63", becausef(ErrIllegalAddress, "device %d has not been given access to the mapping of %v", device, m.block)
	case m.access != nil:
		const text = "device %d has no access to the memory pool of device %d, which peer access does not cover"
		return "A34", becausef(ErrIllegalAddress, text, device, m.device.index)
	}
	return "A34", becausef(ErrIllegalAddress, "device %d has no peer access to device %d", device, m.device.index)
}

// checkGrant ends the kernel unless it has been let do that to m.
func (k *Kernel) checkGrant(m *memory, device int, mode trace.Mode, now *vclock.Clock) {
	m.run.w.Journal.Varies()
	given := m.rightOf(device)
	if !given.access.allows(mode) {
		_, err := m.denial(device)
		k.Fail(err)
	}
	if m.access != nil && !now.Covers(given.since) {
		k.Fail(becausef(ErrIllegalAddress, "it is not ordered after the call that gave device %d access to %v", device, m.block))
	}
}

// isHostOnly reports whether no kernel may touch m (A64).
func (m *memory) isHostOnly() bool { return m.kind == Pageable && !m.run.w.SystemMemory }

// InReachOf is [Buffer.Reachable] as a question: it reports whether d's kernels may touch b, and rejects nothing.
func (b Buffer[T]) InReachOf(d *Device) bool {
	h := b.owner().enter("Buffer.InReachOf")
	defer h.leave()
	m := b.memory
	if !m.needsGrant(d.index) {
		return !m.isHostOnly()
	}
	h.step(trace.OpInspect)
	return m.rightOf(d.index).access != NoAccess
}
