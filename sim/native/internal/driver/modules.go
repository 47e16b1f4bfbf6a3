//go:build linux

package driver

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/native/internal/sections"
	"github.com/streamsim/streamsim/sim/native/internal/symbols"
)

// A module is a [Module] with its symbols.
type module struct {
	Module
	file    *symbols.File
	initial []byte // the data as we first saw it, up to where it starts as zeros
}

// modules turns addresses into source lines and variables.
type modules struct {
	process    Process
	files      *symbols.Cache
	hasKernels bool
	loaded     []*module
	sites      map[uintptr]*api.Site
	places     map[uintptr]string
	stacks     *stacks
	sought     map[uintptr]bool // the return addresses whose module has been looked for
}

func newModules(process Process, files *symbols.Cache, hasKernels bool) modules {
	m := modules{process: process, files: files, hasKernels: hasKernels, sites: map[uintptr]*api.Site{}, places: map[uintptr]string{}}
	m.stacks, m.sought = &stacks{callers: map[uintptr][]uintptr{}}, map[uintptr]bool{}
	m.refresh()
	return m
}

// refresh adds the modules that have been loaded since the last time.
func (m *modules) refresh() {
	for _, found := range m.process.Modules() {
		if m.at(found.Begin) != nil {
			continue
		}
		added := &module{Module: found, file: m.files.File(found.Path)}
		if m.hasKernels && found.Instrumented {
			added.readInitial(m.process)
		}
		m.loaded = append(m.loaded, added)
	}
}

// isRuntime reports whether the module is our own library, which calls the program's threads and host functions.
func (m *module) isRuntime() bool { return filepath.Base(m.Path) == "libstreamsim.so" }

func (m *module) readInitial(process Process) {
	for _, span := range m.Loaded {
		if begin := max(span.Begin, m.Data); begin < span.End {
			m.initial = append(m.initial, make([]byte, int(span.End-m.Data)-len(m.initial))...)
			process.Read(m.initial[begin-m.Data:], begin)
		}
	}
}

// initialValue returns what a span of the module's data held at first.
func (m *module) initialValue(span Span) []byte {
	value := make([]byte, span.End-span.Begin)
	copy(value, m.initial[min(span.Begin-m.Data, uintptr(len(m.initial))):])
	return value
}

// variableAt returns the symbol of the variable that holds an address, and where the variable begins.
func (m *module) variableAt(address uintptr) (symbol symbols.Symbol, base uintptr, ok bool) {
	symbol, ok = m.file.Variable(uint64(address - m.Bias))
	return symbol, uintptr(symbol.Address) + m.Bias, ok
}

// shadowedBy returns the address of the __device__ or __constant__ variable that a symbol of the host's stands for.
// That is in the symbol's own module, unless the linker has copied the symbol from a library.
func (m *modules) shadowedBy(shadow symbols.Symbol, in *module) (address uintptr, ok bool) {
	for _, module := range append([]*module{in}, m.loaded...) {
		if !module.Instrumented {
			continue
		}
		if symbol, ok := module.file.VariableNamed(sections.DevicePrefix + shadow.Name); ok {
			return uintptr(symbol.Address) + module.Bias, true
		}
	}
	return 0, false
}

func (m *modules) at(address uintptr) *module {
	for _, module := range m.loaded {
		if module.Begin <= address && address < module.End {
			return module
		}
	}
	return nil
}

// isData reports whether an address is that of a writable global variable.
func (m *modules) isData(address uintptr) bool {
	module := m.at(address)
	return module != nil && address >= module.Data
}

// isOfKernels reports whether an address is that of a __device__, __constant__ or __managed__ variable.
func (m *modules) isOfKernels(address uintptr) bool {
	module := m.at(address)
	switch module.file.Section(uint64(address - module.Bias)) {
	case sections.Device, sections.Zeros, sections.Managed:
		return true
	}
	return false
}

// atOrLoaded is at for an address whose module may have been loaded lately.
func (m *modules) atOrLoaded(pc uintptr) *module {
	if m.at(pc) == nil {
		m.refresh()
	}
	return m.at(pc)
}

// place is site as a short text.
func (m *modules) place(pc uintptr) string {
	if m.places[pc] == "" {
		m.places[pc] = shortPlace(m.site(pc).Position())
	}
	return m.places[pc]
}

func shortPlace(site trace.Site) string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d", filepath.Base(site.File), site.Line), ":0")
}

// inFunction reports whether pc is in a function whose mangled name has a prefix.
func (m *modules) inFunction(pc uintptr, prefix string) bool {
	pc = instructionOf(pc)
	module := m.atOrLoaded(pc)
	return module != nil && strings.HasPrefix(module.file.Function(uint64(pc-module.Bias)), prefix)
}
