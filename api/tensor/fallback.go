package tensor

import (
	"errors"
	"slices"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/guard"
)

// onCPU runs a CPU kernel for device tensors: it copies the inputs to the host,
// and the output or the mutated input back (C31).
func onCPU[A any](h *api.Host, impl Impl[A], out *Tensor, in []*Tensor, args A, overwrites bool) (err error) {
	mirrors := map[*Tensor]*Tensor{}
	var made []*Tensor
	mirror := func(t *Tensor, read bool) *Tensor {
		if t.Device().Type == guard.CPU || err != nil {
			return t
		}
		if mirrors[t] == nil {
			mirrors[t], err = t.Runtime().Empty(h, Spec{Shape: t.shape, DType: t.dtype})
			if err != nil {
				return t
			}
			made = append(made, mirrors[t])
			if read {
				err = hostCopy(h, t, mirrors[t], api.DeviceToHost)
			}
		}
		return mirrors[t]
	}
	hostIn := make([]*Tensor, len(in))
	for i, t := range in {
		hostIn[i] = mirror(t, !overwrites || slices.Contains(in[1:], t))
	}
	hostOut := mirror(out, false)
	if err == nil {
		err = impl(h, hostOut, hostIn, args)
	}
	if err == nil && hostOut != out {
		err = hostCopy(h, out, hostOut, api.HostToDevice)
	}
	for _, t := range made {
		err = errors.Join(err, t.Release(h))
	}
	return err
}

// hostCopy copies between t and its contiguous mirror. A stream that nothing else
// uses orders it as a host access would be: it waits for no other stream (C32).
func hostCopy(h *api.Host, t, mirror *Tensor, kind api.CopyKind) (err error) {
	s := h.Device(t.Device().Index).NewStream(api.Named("CPU fallback"))
	if err := s.Check(); err != nil {
		return err
	}
	at := 0
	for run := range t.Runs() {
		dst, src := mirror.storage.data.Slice(at, at+run.Len()), run
		if kind == api.HostToDevice {
			dst, src = src, dst
		}
		err = api.CopyAsync(s, dst, src)
		if err != nil {
			break
		}
		at += run.Len()
	}
	return errors.Join(err, s.Synchronize(), s.Destroy())
}
