package lang

import (
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// Go starts f as a simulated thread and returns nil, or else returns the function for a real go statement.
func Go(name string, f func()) func() {
	r, h := running.Thread()
	if h != nil {
		h.Go(func(*api.Host) { f() }, api.Background(), api.Named(r.NameGoroutine(name)))
		return nil
	}
	kernel, inKernel := running.KernelOf(r)
	if inKernel {
		return kernel.Go(f)
	}
	return api.AsGoroutine(name, f)
}

// Recovered is given the result of each recover. The panic with which the simulator ends a thread goes on.
func Recovered(value any) any {
	if value == nil {
		return nil
	}
	r := running.Current()
	if r != nil && r.IsUnwinding(value) {
		panic(value)
	}
	return value
}

// Abandoned reports whether the caller is a goroutine that was still blocked when its
// execution ended. A real one would never run its deferred functions.
func Abandoned() bool {
	runtime := api.CallerRuntime()
	return runtime != nil && runtime.Abandoned()
}
