package symbols

import (
	"cmp"
	"debug/dwarf"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// Declaration returns the line that defines a global variable, unless the file does not say or several have its name.
func (f *File) Declaration(variable Symbol) (trace.Site, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loadDebug.Do(func() { f.read(f.readDebug) })
	sites, known := f.declarations[variable.Name]
	if !known && f.debug != nil {
		sites = slices.Compact(f.declarationsOf(variable.Name))
		f.declarations[variable.Name] = sites
	}
	if len(sites) != 1 {
		return trace.Site{}, false
	}
	return sites[0], true
}

func (f *File) declarationsOf(symbol string) (found []trace.Site) {
	var unit *dwarf.Entry
	for entries := f.debug.Reader(); ; {
		entry, err := entries.Next()
		if err != nil || entry == nil {
			return found
		}
		switch entry.Tag {
		case dwarf.TagCompileUnit:
			unit = entry
		case dwarf.TagNamespace:
		case dwarf.TagVariable:
			if cmp.Or(entry.Val(dwarf.AttrLinkageName), entry.Val(dwarf.AttrName)) == symbol && entry.Val(dwarf.AttrLocation) != nil {
				found = append(found, f.declaredAt(entry, unit)...)
			}
		default:
			entries.SkipChildren()
		}
	}
}

func (f *File) declaredAt(entry, unit *dwarf.Entry) []trace.Site {
	file, _ := entry.Val(dwarf.AttrDeclFile).(int64)
	line, _ := entry.Val(dwarf.AttrDeclLine).(int64)
	lines, dir := f.linesOf(unit)
	if lines == nil || file < 0 || file >= int64(len(lines.Files())) || lines.Files()[file] == nil {
		return nil
	}
	return []trace.Site{siteIn(dir, lines.Files()[file], int(line))}
}
