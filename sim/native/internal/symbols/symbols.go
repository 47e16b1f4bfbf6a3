// Package symbols finds calls, source lines and variables in an ELF file.
package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/streamsim/streamsim/actors/trace"
)

// A File is a program or shared library. It is read when first asked, and is safe for concurrent use.
type File struct {
	path string
	goParts

	mu                     sync.Mutex
	loadSymbols, loadDebug sync.Once
	loadSections           sync.Once
	sections               []elf.SectionHeader
	sites                  []byte
	debug                  *dwarf.Data
	variables, functions   []Symbol          // by address
	byName                 map[string]Symbol // the variables
	declarations           map[string][]trace.Site
	units                  map[dwarf.Offset]unit
	addresses              map[uint64]resolved
}

// New returns the file at path.
func New(path string) *File {
	return &File{
		path: path, byName: map[string]Symbol{}, declarations: map[string][]trace.Site{},
		units: map[dwarf.Offset]unit{}, addresses: map[uint64]resolved{},
	}
}

// read leaves out whatever cannot be read: a stripped file is not an error.
func (f *File) read(from func(*elf.File)) {
	if file, err := elf.Open(f.path); err == nil {
		defer func() { _ = file.Close() }()
		from(file)
	}
}

// A Symbol is a variable or a function.
type Symbol struct {
	Name, Section string
	Address, Size uint64
}

func (f *File) readSymbols(file *elf.File) {
	all, _ := file.Symbols()
	exported, _ := file.DynamicSymbols() // A stripped file still names these functions.
	exported = slices.DeleteFunc(exported, func(s elf.Symbol) bool { return len(all) > 0 || elf.ST_TYPE(s.Info) != elf.STT_FUNC })
	all = append(all, exported...)
	slices.SortFunc(all, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	for _, s := range all {
		if s.Size == 0 || int(s.Section) >= len(file.Sections) {
			continue
		}
		symbol := Symbol{s.Name, file.Sections[s.Section].Name, s.Value, s.Size}
		if kind := elf.ST_TYPE(s.Info); kind == elf.STT_OBJECT {
			f.variables = append(f.variables, symbol)
			f.byName[s.Name] = symbol
		} else if kind == elf.STT_FUNC {
			f.functions = append(f.functions, symbol)
		}
	}
}

func (f *File) find(symbols *[]Symbol, address uint64) (Symbol, bool) {
	f.loadSymbols.Do(func() { f.read(f.readSymbols) })
	list := *symbols
	i := sort.Search(len(list), func(i int) bool { return list[i].Address > address }) - 1
	if i < 0 || address-list[i].Address >= list[i].Size {
		return Symbol{}, false
	}
	return list[i], true
}

// Variable returns the variable that holds an address of the file.
func (f *File) Variable(address uint64) (Symbol, bool) { return f.find(&f.variables, address) }

// VariableNamed returns the variable that has a mangled name.
func (f *File) VariableNamed(name string) (Symbol, bool) {
	f.loadSymbols.Do(func() { f.read(f.readSymbols) })
	symbol, ok := f.byName[name]
	return symbol, ok
}

// ReadableName returns the name that the source has, without the suffix of a symbol that is one source's own.
func (s Symbol) ReadableName() string {
	name, _, _ := strings.Cut(s.Name, ".")
	return readable(name)
}

// Function returns the mangled name of the function that holds an address of the file, or "".
func (f *File) Function(address uint64) string {
	symbol, _ := f.find(&f.functions, address)
	return symbol.Name
}
