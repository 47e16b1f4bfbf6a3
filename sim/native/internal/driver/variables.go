//go:build linux

package driver

import (
	"bytes"

	"github.com/streamsim/streamsim/api"
)

// A variable is a __device__ or __constant__ variable, of which each device has its own.
// Device 0's is the one that the program was linked with. Another device's takes that place
// while one of its kernels runs. A variable is unknown until a kernel or a copy uses it.
type variable struct {
	linked  []byte
	initial []byte
	others  map[int][]byte // by device; never dropped, since the program may hold their addresses
	saved   []byte         // device 0's value, while another's is in place
	changed bool           // by a kernel, or perhaps by a copy; one that is only read may be the host's
}

// on returns a device's own bytes.
func (v *variable) on(device int) []byte {
	if device == 0 {
		return v.linked
	}
	if v.others[device] == nil {
		v.others[device] = bytes.Clone(v.initial)
	}
	return v.others[device]
}

// variableAt returns the variable that holds an address, and whether it was unknown until now.
// It is nil for a __managed__ variable, for one that the host has registered, and in a stripped program.
func (s *Session) variableAt(address uintptr) (v *variable, fresh bool) {
	if !s.modules.isData(address) {
		return nil, false
	}
	if b := s.memory.at(address); b != nil && b.origin == registered {
		return nil, false
	}
	symbol, base, ok := s.modules.at(address).variableAt(address)
	if !ok || symbol.Section == "streamsim_managed" {
		return nil, false
	}
	if v, ok := s.variables[base]; ok {
		return v, false
	}
	v = &variable{linked: bytesAt(base, uintptr(symbol.Size)), others: map[int][]byte{}}
	if s.deviceCount > 1 {
		v.initial = bytes.Clone(v.linked)
	}
	s.variables[base] = v
	return v, true
}

// swapIn puts a device's variables in place for its kernel.
func (s *Session) swapIn(device int) {
	if device == 0 {
		return
	}
	for _, v := range s.variables {
		v.saved = append(v.saved[:0], v.linked...)
		copy(v.linked, v.on(device))
	}
}

// swapOut undoes swapIn, and keeps what the kernel wrote.
func (s *Session) swapOut(device int, ranges []Range) {
	for _, r := range ranges {
		if r.Kind == Read {
			continue
		}
		s.eachVariable(r.Span, func(v *variable, fresh bool, part Span) {
			if v == nil {
				return
			}
			base := addressOf(v.linked)
			if fresh && v.initial != nil {
				s.modules.at(base).loadInitial(v.initial, base)
				v.saved = append(v.saved[:0], v.initial...)
			}
			copy(v.on(device)[part.Begin-base:], v.linked[part.Begin-base:part.End-base])
			v.changed = true
		})
	}
	if device != 0 {
		for _, v := range s.variables {
			copy(v.linked, v.saved)
		}
	}
}

// resetVariables gives a device's variables the values that the program was linked with.
func (s *Session) resetVariables(device int) {
	for base, v := range s.variables {
		if v.changed {
			s.modules.at(base).loadInitial(v.on(device), base)
		}
	}
}

// eachVariable visits the parts of a span of global data, one variable at a time.
// What follows a byte that is in no variable is one last part, visited with nil.
func (s *Session) eachVariable(span Span, visit func(v *variable, fresh bool, part Span)) {
	if !s.modules.isData(span.Begin) {
		return
	}
	for span.Begin < span.End {
		v, fresh := s.variableAt(span.Begin)
		if v == nil {
			visit(nil, false, span)
			return
		}
		stop := min(span.End, addressOf(v.linked)+uintptr(len(v.linked)))
		visit(v, fresh, Span{span.Begin, stop})
		span.Begin = stop
	}
}

// touchGlobals checks a kernel's access to global data.
func (s *Session) touchGlobals(k *api.Kernel, span Span, kind RangeKind) {
	device := k.Device()
	s.eachVariable(span, func(v *variable, _ bool, part Span) {
		if v != nil {
			shift := addressOf(v.on(device)) - addressOf(v.linked)
			touch(k, s.memory.own[device].slice(Span{part.Begin + shift, part.End + shift}), kind)
		}
		if v == nil || device == 0 { // It may be the host's variable, which a kernel should not have been given.
			touch(k, s.memory.shared.slice(part), kind)
		}
	})
}

// Symbol finds the current device's copy of a variable, and makes it a block so that copies know it.
func (from Caller) Symbol(address uintptr) (found Allocation, err error) {
	err = from.serve(func(c call) error {
		m := c.modules.at(address)
		if m == nil {
			return c.reject(errInvalidSymbol, "the symbol is not a global variable")
		}
		symbol, base, ok := m.variableAt(address)
		if !ok || base != address {
			return c.reject(errInvalidSymbol, "the symbol is not a global variable, or the program has been stripped")
		}
		found = Allocation{Base: address, Size: uintptr(symbol.Size), Kind: Managed, Device: c.currentDevice().Index()}
		home := c.memory.shared
		if v, _ := c.variableAt(address); v != nil {
			found.Base, found.Kind = addressOf(v.on(found.Device)), Device
			home = c.memory.own[found.Device]
			v.changed = true
		}
		c.memory.blocks.Set(found.Base, &block{
			Allocation: found, bytes: home.slice(Span{found.Base, found.Base + found.Size}), extent: found.Size, origin: linked,
		})
		return nil
	})
	return found, err
}
