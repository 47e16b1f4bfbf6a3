//go:build linux

package driver

import (
	"cmp"

	"github.com/streamsim/streamsim/api"
)

// A Transfer is a copy or a fill of Height rows of Width bytes.
type Transfer struct {
	Dst, Src           uintptr
	Width, Height      uintptr
	DstPitch, SrcPitch uintptr
	Direction          int // a cudaMemcpyKind
	Async              bool
	Stream             Handle
}

// directions are in the order of CUDA's values, and of OpenReg's.
var directions = []api.CopyKind{api.HostToHost, api.HostToDevice, api.DeviceToHost, api.DeviceToDevice, api.Inferred}

func (t Transfer) shape() []api.Option {
	if t.Height == 1 {
		return nil
	}
	return []api.Option{api.Rows(int(t.Height), int(t.Width), int(t.DstPitch), int(t.SrcPitch))}
}

// span returns the bytes from the first row of one side to the end of its last.
func (t Transfer) span(begin, pitch uintptr) Span {
	return Span{begin, begin + (t.Height-1)*pitch + t.Width}
}

// operand returns the memory of one side of a transfer.
func (c call) operand(side string, begin, pitch uintptr, t Transfer) (buffer, error) {
	switch {
	case pitch < t.Width:
		return buffer{}, c.reject(errInvalidPitch, "the %s's pitch is less than the width", side)
	case begin < lowestAddress:
		return buffer{}, c.reject(api.ErrInvalidValue, "the %s is null", side)
	case begin >= addressLimit || t.Width > addressLimit-begin || t.Height-1 > (addressLimit-begin-t.Width)/pitch:
		return buffer{}, c.reject(api.ErrInvalidValue, "the %s leaves the address space", side)
	}
	span := t.span(begin, pitch)
	b := c.memory.at(begin)
	switch {
	case b == nil && c.memory.gapEnd(span) != span.End:
		return buffer{}, c.reject(api.ErrInvalidValue, "the %s runs from pageable memory into an allocation", side)
	case b == nil:
		return c.memory.pageable.slice(span), nil
	case span.End > b.Base+b.Size:
		return buffer{}, c.reject(api.ErrInvalidValue, "the %s ends at offset %d of an allocation of %d bytes", side, span.End-b.Base, b.Size)
	}
	return b.slice(span), nil
}

func (c call) operands(t Transfer) (dst, src buffer, err error) {
	dst, err = c.operand("target", t.Dst, t.DstPitch, t)
	if err != nil {
		return dst, src, err
	}
	src, err = c.operand("source", t.Src, t.SrcPitch, t)
	return dst, src, err
}

// serveTransfer serves a copy or a fill. One of no bytes does nothing.
func (from Caller) serveTransfer(t Transfer, body func(c call, s stream, part Transfer) error) error {
	return from.serve(onStream(t.Stream, func(c call, s stream) error {
		if t.Width == 0 || t.Height == 0 {
			return nil
		}
		c.host.UsePerThreadDefault(from.PerThread)
		for _, part := range c.memory.splitAtMappings(t) {
			if err := body(c, s, part); err != nil {
				return err
			}
		}
		return nil
	}))
}

// A queued copy holds the bytes of a pageable source. Past this many, the devices catch up.
const maxStaged = 256 << 20

// Copy is cudaMemcpy and its kin.
func (from Caller) Copy(t Transfer) error {
	session := from.Thread.session
	if session.staged.Load() > maxStaged {
		session.staged.Store(0)
		session.RunDevices()
	}
	return from.serveTransfer(t, func(c call, s stream, t Transfer) error {
		if t.Direction < 0 || t.Direction >= len(directions) {
			return c.reject(api.ErrInvalidDirection, "%d is not a direction", t.Direction)
		}
		dst, src, err := c.operands(t)
		if err == nil {
			err = c.refuseShadows(t)
		}
		if err != nil {
			return err
		}
		if c.memory.at(t.Src) == nil {
			c.staged.Add(uint64(t.Width * t.Height))
		}
		options := append(t.shape(), api.Direction(directions[t.Direction]), api.Mapped())
		if t.Async {
			err = api.CopyAsync(s.Stream, dst, src, options...)
		} else {
			err = api.Copy(c.host, dst, src, options...)
			if directions[t.Direction] == api.DeviceToHost { // It has waited for its stream (A22).
				c.unawaited.remove(s.Stream)
			}
		}
		if err == nil {
			c.checkHostSides(t, s)
		}
		return err
	})
}

// refuseShadows names the usual cause of a copy whose device side is pageable memory.
func (c call) refuseShadows(t Transfer) error {
	var onDevice []uintptr
	switch directions[t.Direction] {
	case api.HostToDevice:
		onDevice = []uintptr{t.Dst}
	case api.DeviceToHost:
		onDevice = []uintptr{t.Src}
	case api.DeviceToDevice:
		onDevice = []uintptr{t.Dst, t.Src}
	default:
	}
	for _, address := range onDevice {
		if name, isShadow := c.shadowAt(address); isShadow {
			return c.reject(api.ErrInvalidValue, "the address that the host has taken of %s is in pageable memory; "+
				"use cudaMemcpyToSymbol, cudaMemcpyFromSymbol or cudaGetSymbolAddress", name)
		}
	}
	return nil
}

// CopyPeer is cudaMemcpyPeer and cudaMemcpyPeerAsync.
func (from Caller) CopyPeer(t Transfer, dstDevice, srcDevice int) error {
	return from.serveTransfer(t, func(c call, s stream, t Transfer) error {
		if err := cmp.Or(c.checkDevice(dstDevice), c.checkDevice(srcDevice)); err != nil {
			return err
		}
		dst, src, err := c.operands(t)
		switch {
		case err != nil:
			return err
		case t.Async:
			return api.CopyAsync(s.Stream, dst, src, api.Direction(api.DeviceToDevice))
		}
		return api.CopyPeer(c.host, dst, src)
	})
}

// A Pattern is what a fill repeats: a value of 1, 2 or 4 bytes.
type Pattern struct {
	Value uint32
	Size  uintptr
}

// Fill is cudaMemset and its kin.
func (from Caller) Fill(t Transfer, value byte) error {
	return from.FillWith(t, Pattern{uint32(value), 1})
}

// FillWith is [Caller.Fill] for any pattern.
func (from Caller) FillWith(t Transfer, p Pattern) error {
	return from.serveTransfer(t, func(c call, s stream, t Transfer) error {
		fillWith := fills[p.Size]
		if fillWith == nil || t.Dst%p.Size != 0 || t.DstPitch%p.Size != 0 {
			return c.reject(api.ErrInvalidValue, "the elements must have 1, 2 or 4 bytes, and the target and its pitch be aligned for them")
		}
		dst, err := c.operand("target", t.Dst, t.DstPitch, t)
		if err == nil {
			err = fillWith(c, s, dst, t, p)
		}
		if err == nil {
			c.tag(s, nodeTag{NodeParameters: NodeParameters{Transfer: t, Pattern: p}})
		}
		return err
	})
}

var fills = map[uintptr]func(call, stream, buffer, Transfer, Pattern) error{1: fill[uint8], 2: fill[uint16], 4: fill[uint32]}

func fill[T uint8 | uint16 | uint32](c call, s stream, dst buffer, t Transfer, p Pattern) error {
	t.Width, t.DstPitch = t.Width/p.Size, t.DstPitch/p.Size
	if t.Async {
		return api.FillAsync(s.Stream, api.Cast[T](dst), T(p.Value), t.shape()...)
	}
	return api.Fill(c.host, api.Cast[T](dst), T(p.Value), t.shape()...)
}
