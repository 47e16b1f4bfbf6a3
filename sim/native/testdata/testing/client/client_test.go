package client

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/streamsim/streamsim/sim/native/cgotest"
)

func TestMain(m *testing.M) { os.Exit(cgotest.Main(m)) }

func TestCheckedRace(t *testing.T) {
	cgotest.Check(t)
	fillTwice(false)
}

func TestCheckedSync(t *testing.T) {
	cgotest.Check(t)
	fillTwice(true)
}

func TestUnchecked(*testing.T) { fillTwice(false) }

// The collector can stop a goroutine that spins only by a signal.
func TestWorkersTakeTurns(*testing.T) {
	first, second := newWorker(), newWorker()
	value := first.pinned()
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() {
			continue
		}
	}()
	for _, w := range []*worker{first, second, first} {
		w.clear(value)
		w.wait()
		runtime.GC()
		*value++
	}
}

func TestEarlyRead(t *testing.T) {
	w := newWorker()
	defer w.wait()
	value := w.pinned()
	w.clear(value) // the fill
	t.Log(*value)  // the read
}

func TestParent(t *testing.T) {
	cgotest.Check(t)
	fillTwice(false)
	t.Run("child", func(t *testing.T) { cgotest.Check(t) })
}
