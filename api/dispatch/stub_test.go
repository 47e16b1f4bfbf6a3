package dispatch_test

import (
	"fmt"
	"go/build"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api/dispatch"
	"github.com/streamsim/streamsim/api/guard"
)

// The kernels of these stubs are only labels.
var abs, neg = dispatch.NewStub[string]("abs"), dispatch.NewStub[string]("neg")

func table(t *testing.T, registrations ...dispatch.Registration) *dispatch.Table {
	t.Helper()
	table, err := dispatch.NewTable(registrations...)
	require.NoError(t, err)
	return table
}

func TestC26OneKernelPerDeviceType(t *testing.T) {
	types := []guard.DeviceType{guard.CPU, guard.CUDA, guard.HIP, guard.MPS, guard.MTIA, guard.XPU, guard.HPU, guard.PrivateUse1}
	var all []dispatch.Registration
	for _, typ := range types {
		all = append(all, abs.Register(typ, typ.String()))
	}
	full := table(t, all...)
	for _, typ := range types {
		kernel, err := abs.Kernel(full, typ)
		require.NoError(t, err)
		assert.Equal(t, typ.String(), kernel)
	}
	_, err := dispatch.NewStub[string]("abs").Kernel(full, guard.CUDA)
	assert.ErrorIs(t, err, dispatch.ErrMissingKernel, "stubs of one name stay distinct")
}

func TestC26StubNeverFallsBack(t *testing.T) {
	cpuOnly := table(t, abs.Register(guard.CPU, "cpu"), dispatch.CPUFallback(guard.XPU))
	_, err := abs.Kernel(cpuOnly, guard.XPU)
	assert.ErrorIs(t, err, dispatch.ErrMissingKernel)
	assert.EqualError(t, err, "missing kernel: abs has none registered for xpu")
	_, err = abs.Kernel(cpuOnly, guard.XLA)
	assert.ErrorIs(t, err, dispatch.ErrUnsupportedDevice)
}

func TestC27CPUCapabilityFallback(t *testing.T) {
	const none, avx2, avx512 = dispatch.Default, dispatch.AVX2, dispatch.AVX512
	for _, c := range []struct {
		machine dispatch.Capability
		kernels []dispatch.Capability
		want    string
	}{
		{avx512, []dispatch.Capability{none, avx2, avx512}, "avx512"},
		{avx512, []dispatch.Capability{none, avx2}, "avx2"},
		{avx512, []dispatch.Capability{none}, ""},
		{avx2, []dispatch.Capability{none, avx2, avx512}, "avx2"},
		{avx2, []dispatch.Capability{none, avx512}, ""},
		{none, []dispatch.Capability{none, avx2}, "default"},
		{none, []dispatch.Capability{avx2}, ""},
	} {
		registrations := []dispatch.Registration{dispatch.AssumeCapability(c.machine)}
		for _, k := range c.kernels {
			registrations = append(registrations, abs.RegisterCPU(k, k.String()))
		}
		kernels := table(t, registrations...)
		kernel, err := abs.Kernel(kernels, guard.CPU)
		assert.Equal(t, c.machine, kernels.Capability())
		assert.Equal(t, c.want, kernel, "%v", c)
		if c.want == "" {
			assert.ErrorIs(t, err, dispatch.ErrMissingKernel)
		}
	}
}

func TestC28NoBuildConstraintChangesTheTable(t *testing.T) {
	for _, dir := range []string{".", "../guard"} {
		p, err := build.ImportDir(dir, 0)
		require.NoError(t, err)
		assert.Empty(t, p.AllTags, dir)
	}
}

func TestC31FallbackAndBlocklist(t *testing.T) {
	kernels := table(t, abs.Register(guard.CPU, "abs on cpu"), neg.Register(guard.CPU, "neg on cpu"),
		dispatch.CPUFallback(guard.PrivateUse1, "abs"), dispatch.CPUFallback(guard.XPU, "abs"), abs.Register(guard.XPU, "abs on xpu"))

	kernel, fallback, err := neg.Resolve(kernels, guard.PrivateUse1)
	assert.Equal(t, []any{"neg on cpu", true, nil}, []any{kernel, fallback, err})
	kernel, fallback, err = abs.Resolve(kernels, guard.XPU)
	assert.Equal(t, []any{"abs on xpu", false, nil}, []any{kernel, fallback, err})
	_, _, err = abs.Resolve(kernels, guard.PrivateUse1)
	assert.ErrorIs(t, err, dispatch.ErrNotImplemented)
	_, _, err = neg.Resolve(kernels, guard.CUDA)
	assert.ErrorIs(t, err, dispatch.ErrMissingKernel)
}

func TestOnlyKeepsTheNamedStubs(t *testing.T) {
	kernels := table(t, dispatch.Only(dispatch.Group(abs.Register(guard.XPU, "abs"), neg.Register(guard.XPU, "neg"), dispatch.Registration{}), "neg"))
	kernel, _ := neg.Kernel(kernels, guard.XPU)
	assert.Equal(t, "neg", kernel)
	_, err := abs.Kernel(kernels, guard.XPU)
	assert.ErrorIs(t, err, dispatch.ErrMissingKernel)
}

func TestBadRegistrations(t *testing.T) {
	twice := func(r dispatch.Registration) dispatch.Registration { return dispatch.Group(r, r) }
	for want, registrations := range map[error][]dispatch.Registration{
		dispatch.ErrUnsupportedDevice: {abs.Register(guard.XLA, ""), dispatch.CPUFallback(guard.CPU), dispatch.Only(abs.Register(guard.XLA, ""), "abs")},
		dispatch.ErrRegistration: {
			twice(abs.Register(guard.CUDA, "")), twice(dispatch.CPUFallback(guard.XPU)), dispatch.AssumeCapability(9), abs.RegisterCPU(9, ""),
			dispatch.NewStub[func()]("nil").Register(guard.CUDA, nil), dispatch.Only(abs.Register(guard.CUDA, ""), "asb"), twice(dispatch.Only(abs.Register(guard.CUDA, ""), "abs")),
		},
	} {
		for i, r := range registrations {
			_, err := dispatch.NewTable(r)
			assert.ErrorIs(t, err, want, "registration %d", i)
		}
	}
}

func Example() {
	square := dispatch.NewStub[func(int) int]("square")

	// A backend's package exports a value like this one.
	xpu := square.Register(guard.XPU, func(x int) int { return x * x })

	kernels, _ := dispatch.NewTable(xpu)
	kernel, _ := square.Kernel(kernels, guard.XPU)
	fmt.Println(kernel(7))
	_, err := square.Kernel(kernels, guard.CUDA)
	fmt.Println(err)
	// Output:
	// 49
	// missing kernel: square has none registered for cuda
}
