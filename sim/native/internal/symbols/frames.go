package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/streamsim/streamsim/actors/trace"
)

// A unit is the code of one compilation unit.
type unit struct {
	bodies []body // each function before those that are inlined into it
	rows   []span
}

// A span is some instructions, and a source line.
type span struct {
	begin, end uint64
	site       trace.Site
}

func (s span) holds(address uint64) bool { return s.begin <= address && address < s.end }

// A body is a function's code. If the function is inlined there, the site is that of its call.
type body struct {
	span
	entry        dwarf.Offset
	framePointer bool
}

type resolved struct {
	frames []trace.Frame
	linked bool
}

// Frames returns the calls that the instruction at an address of the file is in, innermost first: those
// that were inlined, and the function itself. Linked reports that this function is known to keep a frame pointer.
// Without debugging information, the one frame has the file's name and the address for its source, and line 0.
func (f *File) Frames(address uint64) (frames []trace.Frame, linked bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loadDebug.Do(func() { f.read(f.readDebug) })
	known, ok := f.addresses[address]
	if !ok {
		known = f.resolve(address)
		f.addresses[address] = known
	}
	return known.frames, known.linked
}

func (f *File) readDebug(file *elf.File) { f.debug, _ = file.DWARF() }

const openMPRegion = "OpenMP region"

func (f *File) resolve(address uint64) (r resolved) {
	module := f.Name()
	if inKernel := f.framesOfSite(address, module); len(inKernel) > 0 {
		return resolved{frames: inKernel}
	}
	u := f.unitAt(address)
	row := slices.IndexFunc(u.rows, func(s span) bool { return s.holds(address) && s.site.Line > 0 })
	if row < 0 && f.IsGo() {
		if frame, found := f.GoFrame(address); found {
			return resolved{frames: []trace.Frame{frame}}
		}
	}
	if row < 0 {
		place := fmt.Sprintf("%s+%#x", module, address)
		return resolved{frames: []trace.Frame{{Function: readable(f.Function(address)), File: place, Module: module, Library: true}}}
	}
	site := u.rows[row].site
	add := func(function string) {
		// clang makes a region into a function, and with debugging information into one more around that.
		if strings.Contains(function, ".omp_outlined") {
			function = openMPRegion
			if len(r.frames) > 0 && r.frames[len(r.frames)-1].Function == openMPRegion {
				return
			}
		}
		r.frames = append(r.frames, trace.Frame{
			Function: function, File: site.File, Line: site.Line, Module: module,
			Library: inLibrary(site.File) || site.Line == 0 || strings.HasSuffix(function, "::__invoke") ||
				f.IsGo() && inGoLibrary(function, site.File),
		})
	}
	for _, b := range slices.Backward(u.bodies) {
		if b.holds(address) {
			add(readable(f.nameOf(b.entry)))
			site, r.linked = b.site, b.framePointer
		}
	}
	if r.frames == nil {
		add(readable(f.Function(address)))
	}
	return r
}

// Name returns the file's name, without its directories.
func (f *File) Name() string {
	path, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		path = f.path
	}
	return filepath.Base(path)
}

// nameOf returns a function's mangled name, or else its plain one. Either may be in the entry of its declaration.
func (f *File) nameOf(offset dwarf.Offset) (name string) {
	entries := f.debug.Reader()
	const maxReferences = 4
	for range maxReferences {
		entries.Seek(offset)
		entry, err := entries.Next()
		if err != nil || entry == nil {
			break
		}
		mangled, ok := entry.Val(dwarf.AttrLinkageName).(string)
		if ok {
			return mangled
		}
		if name == "" {
			name, _ = entry.Val(dwarf.AttrName).(string)
		}
		offset, ok = entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			offset, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
		if !ok {
			break
		}
	}
	return name
}

// closure matches the ways in which compilers name the type of a lambda, and its call.
var closure = regexp.MustCompile(`(?:\$_\d+|\{lambda\([^{}]*\)#\d+\})(?:::operator\(\)(?:\(\))?(?: const)?)?`)

// readable demangles a name, and leaves out the parameters.
func readable(name string) string {
	name = demangle.Filter(name, demangle.NoParams, demangle.NoEnclosingParams)
	return strings.ReplaceAll(closure.ReplaceAllString(name, "lambda"), "()::", "::")
}

// unitAt returns the unit that holds an address. It is empty if there is none.
func (f *File) unitAt(address uint64) unit {
	if f.debug == nil {
		return unit{}
	}
	entries := f.debug.Reader()
	head, err := entries.SeekPC(address)
	if err != nil {
		return unit{}
	}
	u, ok := f.units[head.Offset]
	if ok {
		return u
	}
	lines, dir := f.linesOf(head)
	if lines == nil {
		return unit{}
	}
	u.rows = lineRows(lines, dir)
	u.bodies = f.bodies(entries, lines.Files(), dir)
	f.units[head.Offset] = u
	return u
}

// linesOf returns a unit's table of lines, or nil, and the directory that its paths begin in.
func (f *File) linesOf(head *dwarf.Entry) (lines *dwarf.LineReader, dir string) {
	lines, err := f.debug.LineReader(head)
	if err != nil || lines == nil {
		return nil, ""
	}
	dir, _ = head.Val(dwarf.AttrCompDir).(string)
	// Package dwarf puts the directory before the unit's own file even if its path is whole already.
	name, _ := head.Val(dwarf.AttrName).(string)
	if files := lines.Files(); filepath.IsAbs(name) && len(files) > 0 && files[0] != nil {
		files[0].Name = name
	}
	return lines, dir
}

func siteIn(dir string, file *dwarf.LineFile, line int) trace.Site {
	if filepath.IsAbs(file.Name) {
		return trace.Site{File: file.Name, Line: line}
	}
	return trace.Site{File: filepath.Join(dir, file.Name), Line: line}
}

func lineRows(lines *dwarf.LineReader, dir string) (rows []span) {
	var row, last dwarf.LineEntry
	for lines.Next(&row) == nil {
		if last.File != nil && !last.EndSequence {
			rows = append(rows, span{last.Address, row.Address, siteIn(dir, last.File, last.Line)})
			if row.Line == 0 { // the optimiser merged several lines; the one before is the best guess
				row.File, row.Line = last.File, last.Line
			}
		}
		last = row
	}
	return rows
}

// framePointers are the expressions of DWARF for x86-64's rbp and AArch64's x29.
var framePointers = []string{"\x56", "\x6d"}

func (f *File) bodies(entries *dwarf.Reader, files []*dwarf.LineFile, dir string) (found []body) {
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return found
		}
		if entry.Tag != dwarf.TagInlinedSubroutine && entry.Tag != dwarf.TagSubprogram {
			continue
		}
		base, _ := entry.Val(dwarf.AttrFrameBase).([]byte)
		b := body{entry: entry.Offset, framePointer: slices.Contains(framePointers, string(base))}
		file, inlined := entry.Val(dwarf.AttrCallFile).(int64)
		line, _ := entry.Val(dwarf.AttrCallLine).(int64)
		if inlined && file >= 0 && file < int64(len(files)) && files[file] != nil {
			b.site = siteIn(dir, files[file], int(line))
		}
		ranges, _ := f.debug.Ranges(entry) // a damaged entry covers nothing
		for _, r := range ranges {
			b.begin, b.end = r[0], r[1]
			if b.begin != 0 { // The linker leaves the functions that it has dropped at address 0.
				found = append(found, b)
			}
		}
	}
}

// inLibrary reports whether a source file is a header of the system's, of OpenReg's, of CCCL's or of ours.
func inLibrary(file string) bool {
	file = filepath.Clean(file)
	system := strings.Contains(file, "/include/c++/") || strings.HasPrefix(file, "/usr/include/") || strings.HasPrefix(file, "/usr/local/include/") ||
		strings.Contains(file, "/lib/clang/")
	if system || filepath.Base(file) == "openreg.inl" {
		return true
	}
	// Each of these files marks a tree of headers: ours, Thrust's, CUB's and libcu++'s.
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		mark := map[string]string{"thrust": "device_vector.h", "cub": "cub.cuh", "cuda": "std/version"}[filepath.Base(dir)]
		if mark != "" && exists(filepath.Join(dir, mark)) || exists(filepath.Join(dir, "streamsim", "kernel_abi.h")) {
			return true
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
