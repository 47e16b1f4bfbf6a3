//go:build linux

package driver

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
)

func TestPiecesCutARangeAtBlocksAndTheirEnds(t *testing.T) {
	var m memory
	b := &block{Allocation: Allocation{Base: 100, Size: 10}, extent: 20}
	m.blocks.Set(b.Base, b)
	pieces := slices.Collect(m.pieces(Span{90, 130}))
	require.Equal(t, []piece{{Span{90, 100}, nil}, {Span{100, 110}, b}, {Span{110, 120}, b}, {Span{120, 130}, nil}}, pieces)
	assert.False(t, pieces[1].overrun())
	assert.True(t, pieces[2].overrun())
	assert.False(t, pieces[2].certain(Range{Span: Span{90, 130}, Rounded: true}))
}

func TestAllocationsAreFoundAndCounted(t *testing.T) {
	r := newRig(t, setup{})
	require.NoError(t, r.SetDevice(1))
	x := must(r.Allocate(100, Device))
	must(r.Allocate(100, Pinned))
	assert.Equal(t, Allocation{x, 100, Device, 1}, must(r.Find(x+99)))
	assert.Equal(t, Pageable, must(r.Find(x+100)).Kind)
	available, total, err := r.MemoryInfo(1)
	require.NoError(t, err)
	assert.Equal(t, total-100, available)

	_, err = r.Allocate(uintptr(available)+1, Device)
	assert.ErrorIs(t, err, api.ErrOutOfMemory)
	assert.Zero(t, must(r.Allocate(0, Device)))

	require.NoError(t, r.Free(x, false))
	assert.Equal(t, Pageable, must(r.Find(x)).Kind)
	available, _, _ = r.MemoryInfo(1)
	assert.Equal(t, total, available)
	r.expect("")
}

func TestBadMemoryCalls(t *testing.T) {
	for want, c := range map[string]struct {
		code int
		call func(r *rig, device, host uintptr) error
	}{
		"not the start of an allocation": {1, func(r *rig, device, _ uintptr) error { return r.Free(device+1, false) }},
		"cudaFreeHost frees pinned":      {1, func(r *rig, device, _ uintptr) error { return r.Free(device, true) }},
		"already registered":             {712, func(r *rig, device, _ uintptr) error { return r.Register(device-1, 2) }},
		"not the start of a registered":  {713, func(r *rig, _, host uintptr) error { return r.Unregister(host) }},
		"the source is null":             {1, func(r *rig, device, _ uintptr) error { return r.Copy(bytesTransfer(device, 0, 4, inferred)) }},
		"9 is not a direction":           {21, func(r *rig, device, host uintptr) error { return r.Copy(bytesTransfer(device, host, 4, 9)) }},
		"ends at offset 65":              {1, func(r *rig, device, _ uintptr) error { return r.Fill(bytesTransfer(device, 0, 65, 0), 1) }},
		"leaves the address space": {1, func(r *rig, device, _ uintptr) error {
			return r.Fill(Transfer{Dst: device, Width: 1, Height: addressLimit, DstPitch: addressLimit}, 1)
		}},
		"pitch is less than the width": {12, func(r *rig, device, _ uintptr) error {
			return r.Fill(Transfer{Dst: device, Width: 8, Height: 2, DstPitch: 4}, 1)
		}},
	} {
		r := newRig(t, setup{})
		assert.Equal(t, c.code, Code(c.call(r, must(r.Allocate(64, Device)), r.hostMemory())), want)
		r.expect("theCall: .*" + want)
	}
}

func TestCopiesAndFillsMoveTheBytes(t *testing.T) {
	r := newRig(t, setup{})
	x, host := must(r.Allocate(8, Device)), r.hostMemory()
	copy(bytesAt(host, 8), "abcdefgh")
	require.NoError(t, r.Copy(bytesTransfer(x, host, 8, hostToDevice)))
	require.NoError(t, r.Fill(Transfer{Dst: x, Width: 1, Height: 2, DstPitch: 4, SrcPitch: 4}, '-'))
	require.NoError(t, r.Copy(bytesTransfer(host+8, x, 8, deviceToHost)))
	assert.Equal(t, "-bcd-fgh", string(bytesAt(host+8, 8)))
	r.expect("")
}

func TestAKernelsIllegalAccessIsAFault(t *testing.T) {
	for want, address := range map[string]func(r *rig) uintptr{
		"writes at offset 64 of an allocation of 64 bytes": func(r *rig) uintptr { return must(r.Allocate(64, Device)) + 64 },
		"follows a null pointer":                           func(*rig) uintptr { return 8 },
		"not device, pinned or managed memory":             (*rig).hostMemory,
	} {
		r := newRig(t, setup{})
		r.launchAccess(defaultStream, Write, address(r), 4)
		assert.ErrorIs(t, r.SynchronizeDevice(), api.ErrIllegalAddress, want)
		r.expect(want)
	}
}

func TestTheHostCannotTouchDeviceMemory(t *testing.T) {
	r := newRig(t, setup{})
	r.Thread.Access(r.access(Read, must(r.Allocate(64, Device)), 4))
	r.expect("a host access: the host cannot touch")
}

func TestRegisteredMemoryIsOpenToKernels(t *testing.T) {
	bugAndFix(t, "race on 4 bytes", func(r *rig, fixed bool) {
		host := r.hostMemory()
		require.NoError(t, r.Register(host, 64))
		r.launchAccess(defaultStream, Write, host, 64)
		if fixed {
			require.NoError(t, r.SynchronizeDevice())
		}
		r.Thread.Access(r.access(Read, host, 4))
	})
}

func TestFreedMemoryStaysKnownWithinALimit(t *testing.T) {
	r := newRig(t, setup{})
	const size = maxFreedBytes / 4
	var last uintptr
	for range 10 {
		last = must(r.Allocate(size, Device))
		require.NoError(t, r.Free(last, false))
		assert.LessOrEqual(t, r.session.memory.freedBytes, uintptr(maxFreedBytes))
	}
	assert.Len(t, r.session.memory.freed, r.session.memory.blocks.Len())
	r.launchAccess(defaultStream, Read, last, 4)
	r.expect("use after free")
}

func TestAResetWithdrawsOnlyItsOwnDevice(t *testing.T) {
	r := newRig(t, withOptions("allow-errors"))
	kept, keptStream := must(r.Allocate(8, Device)), r.newStream()
	require.NoError(t, r.SetDevice(1))
	lost, lostStream := must(r.Allocate(8, Device)), r.newStream()
	require.NoError(t, r.ResetDevice())
	assert.Equal(t, Device, must(r.Find(kept)).Kind)
	assert.Equal(t, Pageable, must(r.Find(lost)).Kind)
	assert.NoError(t, r.SynchronizeStream(keptStream))
	assert.ErrorIs(t, r.SynchronizeStream(lostStream), api.ErrInvalidHandle)
	r.expect("")
}

func TestAPoolMayBeAnotherDevices(t *testing.T) {
	r := newRig(t, withOptions("allow-errors"))
	assert.Equal(t, 1, must(r.Find(must(r.AllocateAsync(8, 2, defaultStream)))).Device)
	_, err := r.AllocateAsync(8, 3, defaultStream)
	assert.ErrorIs(t, err, api.ErrInvalidValue)
	r.expect("")
}
