//go:build linux

package driver

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
)

func TestAHandleIsNeverUsedAgain(t *testing.T) {
	r := newRig(t, setup{})
	old := r.newStream()
	require.NoError(t, r.DestroyStream(old))
	assert.NotEqual(t, old, r.newStream())
	assert.ErrorIs(t, r.QueryStream(old), api.ErrInvalidHandle)
	r.expect("the stream has been destroyed")

	r = newRig(t, setup{})
	assert.ErrorIs(t, r.QueryEvent(firstHandle), api.ErrInvalidHandle)
	r.expect("the event was never created")
}

func TestAnEventOrdersTwoStreams(t *testing.T) {
	bugAndFix(t, "race on 64 bytes", func(r *rig, fixed bool) {
		x, a, b, done := must(r.Allocate(64, Device)), r.newStream(), r.newStream(), must(r.CreateEvent(false))
		r.launchAccess(a, Write, x, 64)
		require.NoError(t, r.RecordEvent(done, a))
		if fixed {
			require.NoError(t, r.WaitForEvent(b, done, false))
		}
		r.launchAccess(b, Read, x, 64)
	})
}

func TestStreamZeroIsLegacyUnlessTheCallerSaysPerThread(t *testing.T) {
	bugAndFix(t, "race", func(r *rig, fixed bool) {
		x, blocking := must(r.Allocate(64, Device)), must(r.CreateStream(true, 0))
		r.PerThread = !fixed
		r.launchAccess(defaultStream, Write, x, 64)
		r.launchAccess(blocking, Read, x, 64)
	})
}

func TestAGraphRunsItsKernelAtEachLaunch(t *testing.T) {
	r := newRig(t, setup{})
	s, runs := r.newStream(), 0
	require.NoError(t, r.BeginCapture(s, 0))
	r.launch(s, func() KernelResult {
		runs++
		return KernelResult{}
	})
	status, _, err := r.CaptureInfo(s)
	require.NoError(t, err)
	assert.Equal(t, 1, status)
	graph := must(r.InstantiateGraph(must(r.EndCapture(s))))
	for range 3 {
		require.NoError(t, r.LaunchGraph(graph, s))
	}
	r.expect("")
	assert.Equal(t, 3, runs)
}

func TestAKernelsFaultIsSticky(t *testing.T) {
	r := newRig(t, setup{})
	r.launch(defaultStream, func() KernelResult { return KernelResult{Fault: 710, Reason: "assertion failed"} })
	assert.Equal(t, 710, Code(r.SynchronizeDevice()))
	_, err := r.CreateStream(false, 0)
	assert.Equal(t, 710, Code(err))
	r.expect("assertion failed")
}

func TestAHostFunctionOrdersTheHostThroughAKey(t *testing.T) {
	const key = 1
	bugAndFix(t, "race on 4 bytes of pageable host memory", func(r *rig, fixed bool) {
		host := r.hostMemory()
		r.enqueue(r.newStream(), func(task *Thread) {
			task.Access(r.access(Write, host, 4))
			task.Release(key)
		})
		r.session.FinishQueuedWork()
		if fixed {
			r.Thread.Acquire(key)
		}
		r.Thread.Access(r.access(Read, host, 4))
	})
}

func TestForgottenMemoryHasNoHistory(t *testing.T) {
	bugAndFix(t, "race", func(r *rig, fixed bool) {
		host := r.hostMemory()
		r.enqueue(r.newStream(), func(task *Thread) { task.Access(r.access(Write, host, 4)) })
		r.session.FinishQueuedWork()
		if fixed {
			r.Thread.Access(r.access(Forget, host, 4))
		}
		r.Thread.Access(r.access(Write, host, 4))
	})
}

func TestARaceBetweenHostThreadsIsNoFinding(t *testing.T) {
	r := newRig(t, setup{})
	host := r.hostMemory()
	r.Thread.Access(r.access(Write, host, 4))
	r.session.NewThread(false).Access(r.access(Write, host, 4))
	r.expect("")
}

func TestOnlyOpenRegLetsATaskCallTheRuntime(t *testing.T) {
	for pattern, how := range map[string]setup{"may not call the runtime": {}, "": {openReg: true}} {
		r := newRig(t, how)
		var err error
		r.enqueue(r.newStream(), func(task *Thread) { _, err = Caller{Thread: task, Name: "inTask"}.CreateEvent(false) })
		r.expect(pattern)
		assert.Equal(t, how.openReg, err == nil)
	}
}

func TestWhatOpenRegRefusesItselfIsNoFinding(t *testing.T) {
	r := newRig(t, setup{openReg: true})
	x, host := must(r.Allocate(8, Device)), r.hostMemory()
	assert.Error(t, r.CopyOpenReg(bytesTransfer(host, x, 8, hostToDevice)))
	assert.Error(t, r.FreeOpenReg(host))

	copy(bytesAt(host, 8), "abcdefgh")
	require.NoError(t, r.CopyOpenReg(bytesTransfer(x, host, 8, hostToDevice)))
	require.NoError(t, r.ExposeOpenReg(x, +1))
	assert.Equal(t, "abcdefgh", string(bytesAt(x, 8)))
	require.NoError(t, r.ExposeOpenReg(x, -1))
	r.expect("")
}

func TestAnUnmatchedProtectIsMisuse(t *testing.T) {
	r := newRig(t, setup{openReg: true})
	assert.NoError(t, r.ExposeOpenReg(must(r.Allocate(8, Device)), -1))
	r.expect("no orMemoryUnprotect matches it")
}

func TestFreedMemoryIsDeadUntilItIsForgotten(t *testing.T) {
	bugAndFix(t, `use after free of pageable host memory\n +free .*\n +read +callback`, func(r *rig, fixed bool) {
		host := r.hostMemory()
		r.Thread.Access(r.access(Freed, host, 64))
		if fixed {
			r.Thread.Access(r.access(Forget, host, 64))
		}
		r.enqueue(r.newStream(), func(task *Thread) { task.Access(r.access(Read, host+60, 8)) })
	})
}

func TestAGraphCannotUseMemoryThatHasEndedSinceItsCapture(t *testing.T) {
	for _, end := range []RangeKind{Freed, EndOfLocal} {
		bugAndFix(t, "use after free", func(r *rig, fixed bool) {
			host, s := r.hostMemory(), r.newStream()
			upload := bytesTransfer(must(r.Allocate(8, Device)), host, 8, hostToDevice)
			upload.Async, upload.Stream = true, s
			require.NoError(t, r.BeginCapture(s, 0))
			require.NoError(t, r.Copy(upload))
			graph := must(r.InstantiateGraph(must(r.EndCapture(s))))
			if fixed {
				host += 8
			}
			r.Thread.Access(r.access(end, host, 8))
			r.Thread.Access(r.access(Forget, host, 8))
			require.NoError(t, r.LaunchGraph(graph, s))
		})
	}
}

func TestOpenRegsFreeNeverWaitsForATask(t *testing.T) {
	for seed := range 8 {
		how := withOptions(fmt.Sprint("schedule=random,seed=", seed))
		how.openReg = true
		r := newRig(t, how)
		x, freed := must(r.Allocate(8, Device)), make(chan struct{})
		r.enqueue(r.newStream(), func(*Thread) {
			select {
			case <-freed:
			case <-time.After(10 * time.Second):
				t.Error("the free has waited for the task")
			}
		})
		require.NoError(t, r.FreeOpenReg(x))
		close(freed)
		r.expect("")
	}
}
