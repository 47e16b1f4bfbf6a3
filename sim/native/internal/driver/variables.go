//go:build linux

package driver

import (
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/native/internal/sections"
)

// A variable is a __device__ or __constant__ variable, of which each device has its own.
// Device 0's is the one that the program was linked with. Another device's takes that place
// while one of its kernels runs. A variable is unknown until a kernel or a copy uses it.
type variable struct {
	Span    // as it was linked
	initial []byte
	others  map[int]uintptr // by device; never dropped, since the program may hold their addresses
	changed bool            // by a kernel, or perhaps by a copy; one that is only read may be the host's
}

// aside stands for a device in [Session.copyOf]. Its copy holds device 0's value while another's is in place.
const aside = -1

func (s Span) size() uintptr { return s.End - s.Begin }

// copyOf returns the address of a device's own bytes of a variable.
func (s *Session) copyOf(v *variable, device int) uintptr {
	if device == 0 {
		return v.Begin
	}
	if v.others[device] == 0 {
		address, err := mapPages(s.config.Process, v.size(), readWrite)
		if err != nil {
			panic("no memory is left for a device's copy of a variable: " + err.Error())
		}
		s.config.Process.Write(address, v.initial)
		v.others[device] = address
	}
	return v.others[device]
}

// variableAt returns the variable that holds an address, and whether it was unknown until now.
// It is nil for a __managed__ variable, for one of the host's or that it has registered, and in a stripped program.
func (s *Session) variableAt(address uintptr) (v *variable, fresh bool) {
	if !s.modules.isData(address) || !s.oldToken && !s.modules.isOfKernels(address) {
		return nil, false
	}
	if b := s.memory.at(address); b != nil && b.origin == registered {
		return nil, false
	}
	symbol, base, ok := s.modules.at(address).variableAt(address)
	if !ok || symbol.Section == sections.Managed {
		return nil, false
	}
	if v, ok := s.variables.Get(base); ok {
		return v, false
	}
	v = &variable{Span: Span{base, base + uintptr(symbol.Size)}, others: map[int]uintptr{}}
	if s.deviceCount > 1 {
		v.initial = make([]byte, v.size())
		s.config.Process.Read(v.initial, base)
	}
	s.variables.Set(base, v)
	return v, true
}

// swapIn puts a device's variables in place for its kernel.
func (s *Session) swapIn(device int) {
	if device == 0 {
		return
	}
	for _, v := range s.variables.Values() {
		s.config.Process.Copy(s.copyOf(v, aside), v.Begin, v.size())
		s.config.Process.Copy(v.Begin, s.copyOf(v, device), v.size())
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
			if fresh && v.initial != nil {
				v.initial = s.modules.at(v.Begin).initialValue(v.Span)
			}
			if device != 0 {
				s.config.Process.Copy(s.copyOf(v, device)+part.Begin-v.Begin, part.Begin, part.size())
			}
			v.changed = true
		})
	}
	if device != 0 {
		for _, v := range s.variables.Values() {
			s.config.Process.Copy(v.Begin, s.copyOf(v, aside), v.size())
		}
	}
}

// resetVariables gives a device's variables the values that the program was linked with.
func (s *Session) resetVariables(device int) {
	for _, v := range s.variables.Values() {
		if v.changed {
			s.config.Process.Write(s.copyOf(v, device), s.modules.at(v.Begin).initialValue(v.Span))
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
		stop := min(span.End, v.End)
		visit(v, fresh, Span{span.Begin, stop})
		span.Begin = stop
	}
}

// touchGlobals checks a kernel's access to global data.
func (s *Session) touchGlobals(k *api.Kernel, span Span, kind RangeKind) {
	device := k.Device()
	s.eachVariable(span, func(v *variable, _ bool, part Span) {
		if v != nil {
			shift := s.copyOf(v, device) - v.Begin
			touch(k, s.memory.own[device].slice(Span{part.Begin + shift, part.End + shift}), kind)
		}
		if v == nil || device == 0 && s.oldToken { // Version 1 took the host's globals for device 0's variables.
			touch(k, s.memory.shared.slice(part), kind)
		}
	})
}

// shadowAt returns the name of the device's variable that an address of the host's stands for, if there is one.
func (s *Session) shadowAt(address uintptr) (name string, ok bool) {
	m := s.modules.at(address)
	if m == nil {
		return "", false
	}
	symbol, _, ok := m.variableAt(address)
	if !ok {
		return "", false
	}
	_, ok = s.modules.shadowedBy(symbol, m)
	return symbol.ReadableName(), ok
}

// describeHostGlobal says why a kernel may not touch an address in a module.
func (s *Session) describeHostGlobal(address uintptr) string {
	if name, isShadow := s.shadowAt(address); isShadow {
		return "it uses the address that the host has taken of " + name + "; cudaGetSymbolAddress gives the one for kernels"
	}
	m := s.modules.at(address)
	symbol, _, ok := m.variableAt(address)
	if !ok {
		return "it touches a global variable of the host's, which is neither __device__ nor __managed__"
	}
	name := symbol.ReadableName()
	if site, known := m.file.Declaration(symbol); known {
		name += " (" + shortPlace(site) + ")"
	}
	return "it touches " + name + ", a global variable of the host's, which is neither __device__ nor __managed__"
}

// Symbol finds the current device's copy of a variable, and makes it a block so that copies know it.
func (from Caller) Symbol(address uintptr) (found Allocation, err error) {
	err = from.serve(func(c call) error {
		m := c.modules.atOrLoaded(address)
		if m == nil {
			return c.reject(errInvalidSymbol, "the symbol is not a global variable")
		}
		symbol, base, ok := m.variableAt(address)
		if !ok || base != address {
			return c.reject(errInvalidSymbol, "the symbol is not a global variable, or the program has been stripped")
		}
		if shadowed, ok := c.modules.shadowedBy(symbol, m); ok {
			address = shadowed
		} else if !c.oldToken && !c.modules.isOfKernels(address) {
			return c.reject(errInvalidSymbol, "%s is a variable of the host's, and neither __device__ nor __constant__", symbol.ReadableName())
		}
		found = Allocation{Base: address, Size: uintptr(symbol.Size), Kind: Managed, Device: c.currentDevice().Index()}
		home := c.memory.shared
		if v, _ := c.variableAt(address); v != nil {
			found.Base, found.Kind = c.copyOf(v, found.Device), Device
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
