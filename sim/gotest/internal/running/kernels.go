package running

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/streamsim/streamsim/api"
)

// A kernel's goroutines are real ones, which run beside it and so may not touch the execution.
// What they do to shared objects is kept until the kernel has waited for them, and then counts as its own.
var (
	kernelGoroutines sync.Map     // of *Run, by goroutine
	kernelBusiness   atomic.Int32 // how many of those there are, and how many uses are kept
)

// keptUses are what a kernel's goroutines have left for it.
type keptUses struct {
	sync.Mutex
	uses     []keptUse
	seen     map[key]bool
	accesses map[keptAccess]bool
}

type keptUse struct {
	do         func(*Run)
	repeatable bool
}

// A Kernel is a running kernel, as it or one of its goroutines sees it.
type Kernel struct {
	run *Run
	// Itself is false for one of its goroutines.
	Itself bool
}

// KernelOf returns the kernel that the caller works for, given what [Thread] has returned for a caller that is no thread.
func KernelOf(r *Run) (k Kernel, found bool) {
	if r != nil || kernelBusiness.Load() == 0 {
		return Kernel{r, true}, r != nil
	}
	run, found := kernelGoroutines.Load(goid.Get())
	k.run, _ = run.(*Run)
	return k, found
}

// Go returns f as the body of another of the kernel's goroutines.
func (k Kernel) Go(f func()) func() {
	return func() {
		id := goid.Get()
		kernelBusiness.Add(1)
		kernelGoroutines.Store(id, k.run)
		defer kernelBusiness.Add(-1)
		defer kernelGoroutines.Delete(id)
		api.Unscheduled(f)
	}
}

// Do calls use in the kernel: at once, or when that has next waited for its goroutines.
func (k Kernel) Do(use func(*Run)) { k.DoOnce(0, nil, use) }

// DoOnce is [Kernel.Do], but keeps only one use of an object, which it may also call twice.
func (k Kernel) DoOnce(kind Kind, address unsafe.Pointer, use func(*Run)) {
	if k.Itself {
		use(k.run)
		return
	}
	kept := &k.run.kept
	kept.Lock()
	defer kept.Unlock()
	if address != nil && kept.seen[key{address, kind}] {
		return
	}
	if kept.seen == nil {
		kept.seen = map[key]bool{}
	}
	kept.uses, kept.seen[key{address, kind}] = append(kept.uses, keptUse{use, address != nil}), true
	kernelBusiness.Add(1)
}

func (k *keptUses) take() (uses []keptUse, accesses map[keptAccess]bool) {
	k.Lock()
	defer k.Unlock()
	uses, accesses = k.uses, k.accesses
	k.uses, k.seen, k.accesses = nil, nil, nil
	kernelBusiness.Add(-int32(len(uses) + min(len(accesses), 1)))
	return uses, accesses
}

// AfterWaiting is called after each real wait. A kernel then takes over what its goroutines have done.
func AfterWaiting() {
	if kernelBusiness.Load() == 0 {
		return
	}
	r := Current()
	if r == nil || r.Host() != nil {
		return
	}
	// It is not known which accesses a lock has guarded. So they come after all that is acquired, and before all that is released.
	uses, accesses := r.kept.take()
	for _, use := range uses {
		if use.repeatable && len(accesses) > 0 {
			use.do(r)
		}
	}
	r.replay(accesses)
	for _, use := range uses {
		use.do(r)
	}
}
