package sim_test

import (
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

// onOneOSThread works as a binding of CUDA does, and checks that the lock holds across its waits.
func onOneOSThread(h *api.Host) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := syscall.Gettid()
	s := h.Device(0).NewStream()
	s.Callback("locked too", func(*api.Host) { runtime.LockOSThread() })
	s.Synchronize()
	assert.Equal(h, before, syscall.Gettid())
}

func TestThreadsMayLockTheirOSThreads(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	p := func(h *api.Host) {
		h.Go(onOneOSThread)
		h.Go(onOneOSThread)
		onOneOSThread(h)
	}
	sim.Test(t, p, sim.Reruns(8))
	assert.Empty(t, sim.Run(p).Findings)
}
