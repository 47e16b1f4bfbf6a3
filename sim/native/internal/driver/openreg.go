//go:build linux

package driver

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/streamsim/streamsim/api"
)

// openRegTaskTime is how much virtual time a task takes.
const openRegTaskTime = time.Microsecond

// ExposeOpenReg counts an orMemoryUnprotect (+1) or an orMemoryProtect (-1).
func (from Caller) ExposeOpenReg(address uintptr, change int) error {
	return from.serveAnywhere(func(c call) error {
		b := c.memory.at(address)
		switch {
		case b == nil || b.alias == 0:
			return nil
		case b.exposed+change < 0:
			_ = c.reject(api.ErrInvalidValue, "no orMemoryUnprotect matches it (rule B23)")
			return nil
		case b.freed && change > 0 && !c.config.Instrumented:
			// The access that follows cannot be seen, so this is the one chance to report it.
			c.host.Access(func(a api.Accessor) { b.bytes.Read(a) })
		}
		b.exposed += change
		switch {
		case b.exposed == 0:
			return c.protect(b, unix.PROT_NONE)
		case b.exposed == 1 && change > 0:
			return c.protect(b, readWrite)
		}
		return nil
	})
}

func (c call) protect(b *block, protection uintptr) error {
	_, err := c.config.Process.Syscall(unix.SYS_MPROTECT, b.Base, b.extent, protection)
	return err
}

// FreeOpenReg is orFree and orFreeHost, each of which takes either kind of memory.
func (from Caller) FreeOpenReg(address uintptr) error {
	defer from.Thread.reclaim()
	return from.serve(func(c call) error {
		b := c.memory.at(address)
		if b == nil || b.freed || b.Base != address {
			return errRefused
		}
		return c.memory.retire(b, b.bytes.Free())
	})
}

// CopyOpenReg is orMemcpy and orMemcpyAsync.
func (from Caller) CopyOpenReg(t Transfer) error {
	if t.Async {
		return from.serve(onStream(t.Stream, func(c call, s stream) error {
			if c.copyOpenRegAsync(t, s) == nil {
				c.checkHostSides(t, s)
			}
			return nil // OpenReg discards a task's result (B27), but each failure is a finding.
		}))
	}
	return from.serveAnywhere(func(c call) error {
		dst, src, err := c.openRegOperands(t)
		if err == nil {
			c.copyOnHost(c.host, t, dst, src) // The copy ignores streams (B28).
		}
		return err
	})
}

// openRegAccepts reports whether OpenReg itself would carry out a copy (B8).
func (m *memory) openRegAccepts(t Transfer) bool {
	onDevice := func(address uintptr) bool {
		b := m.at(address)
		return b != nil && b.Kind == Device
	}
	const toDevice, fromDevice = 1, 2 // the bits of a direction
	return t.Dst != 0 && t.Src != 0 && t.Width != 0 &&
		onDevice(t.Dst) == (t.Direction&toDevice != 0) && onDevice(t.Src) == (t.Direction&fromDevice != 0)
}

func (c call) openRegOperands(t Transfer) (dst, src buffer, err error) {
	switch {
	case t.Direction < 0 || t.Direction > 3:
		return dst, src, c.reject(api.ErrInvalidDirection, "%d is not a direction (rule B31)", t.Direction)
	case c.memory.openRegAccepts(t):
		return c.operands(t)
	case t.Async:
		return dst, src, c.reject(api.ErrInvalidValue, "a pointer is null or contradicts the direction, or the size is 0, so nothing is copied (rule B27)")
	}
	return dst, src, errRefused
}

func (c call) copyOpenRegAsync(t Transfer, s stream) error {
	dst, src, err := c.openRegOperands(t)
	switch {
	case err != nil:
		return err
	case directions[t.Direction] != api.HostToHost:
		return api.CopyAsync(s.Stream, dst, src, api.Direction(directions[t.Direction]))
	}
	// CUDA's host waits for such a copy (A26); OpenReg's does not.
	site := c.modules.site(c.from.PC)
	return s.Callback("orMemcpyAsync", func(h *api.Host) {
		h.Do(func() {
			h.At(site)
			c.copyOnHost(h, t, dst, src)
		})
	})
}

func (s *Session) copyOnHost(h *api.Host, t Transfer, dst, src buffer) {
	h.Access(func(a api.Accessor) {
		dst.Write(a)
		src.Read(a)
		s.config.Process.Copy(s.memory.unprotected(t.Dst), s.memory.unprotected(t.Src), t.Width)
	})
}

// unprotected returns the address at which the simulator may touch a byte of the program's.
func (m *memory) unprotected(address uintptr) uintptr {
	b := m.at(address)
	if b == nil || b.alias == 0 {
		return address
	}
	return b.alias + address - b.Base
}

// InLaunchKernel reports whether pc is in a copy of PyTorch's orLaunchKernel that was not inlined.
func (t *Thread) InLaunchKernel(pc uintptr) (inside bool) {
	t.do(func() { inside = t.session.modules.inFunction(pc, "_Z14orLaunchKernel") })
	return inside
}
