package symbols

import (
	"debug/elf"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/native/internal/sites"
)

func (f *File) readSections(file *elf.File) {
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Flags&elf.SHF_TLS == 0 {
			f.sections = append(f.sections, section.SectionHeader)
		}
	}
}

func (f *File) sectionAt(address uint64) elf.SectionHeader {
	f.loadSections.Do(func() { f.read(f.readSections) })
	for _, section := range f.sections {
		if address-section.Addr < section.Size {
			return section
		}
	}
	return elf.SectionHeader{}
}

// Section returns the name of the section that holds an address of the file, or "". A stripped file has them too.
func (f *File) Section(address uint64) string { return f.sectionAt(address).Name }

// framesOfSite returns the calls that an instruction of a kernel is in, or nil if the address is not that of a site.
func (f *File) framesOfSite(address uint64, module string) (frames []trace.Frame) {
	section := f.sectionAt(address)
	if section.Name != sites.Section {
		return nil
	}
	if f.sites == nil {
		f.read(func(file *elf.File) {
			if table := file.Section(sites.Section); table != nil {
				f.sites, _ = table.Data()
			}
		})
	}
	for _, frame := range sites.Read(f.sites, int(address-section.Addr)) {
		frames = append(frames, trace.Frame{
			Function: readable(frame.Function), File: frame.File, Line: frame.Line, Module: module, Library: inLibrary(frame.File) || frame.Line == 0,
		})
	}
	return frames
}
