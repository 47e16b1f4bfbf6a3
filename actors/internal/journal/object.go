package journal

import (
	"strconv"

	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
)

// Info is what reports and traces say of an object. It is nil in an execution
// without detail.
type Info struct {
	ID   trace.ID
	Name string
	Site *stack.Site
}

// TraceID returns the object's id, or 0 for nil.
func (i *Info) TraceID() trace.ID {
	if i == nil {
		return 0
	}
	return i.ID
}

// String returns the object's name, or "" for nil.
func (i *Info) String() string {
	if i == nil {
		return ""
	}
	return i.Name
}

// Describe registers a new object, made by the current step. One without a
// name is numbered among those of its kind.
func (j *Journal) Describe(o trace.Object) *Info {
	if !j.Detail {
		return nil
	}
	j.objects++
	o.ID = j.objects
	if o.Name == "" {
		o.Name = j.nextName(o.Kind)
	}
	info := &Info{ID: o.ID, Name: o.Name}
	madeByProgram := j.Steps > 0 && !o.Legacy && o.Kind != trace.Device && o.Kind != trace.Channel
	if madeByProgram {
		info.Site = j.program.CreationSite()
	}
	if j.Sink != nil {
		o.Site = info.Site.Position()
		j.Sink.AddObject(o)
	}
	return info
}

// Rename gives an object another name, unless that is empty.
func (j *Journal) Rename(object *Info, name string) {
	if object == nil || name == "" || name == object.Name {
		return
	}
	object.Name = name
	sink, renames := j.Sink.(trace.Renamer)
	if renames {
		sink.Rename(object.ID, name)
	}
}

func (j *Journal) nextName(kind trace.ObjectKind) string {
	if j.unnamed == nil {
		j.unnamed = map[trace.ObjectKind]int{}
	}
	j.unnamed[kind]++
	return "#" + strconv.Itoa(j.unnamed[kind])
}
