package ascuda

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/litmus"
)

// The simulated runtime's new memory holds zeros, as a litmus buffer does.
var allocators = map[litmus.Memory]string{
	litmus.DeviceMemory: "cudaMalloc", litmus.Pinned: "cudaMallocHost", litmus.Managed: "cudaMallocManaged",
}

func newBuffer(st litmus.Buffer) string {
	length := max(st.Len, 1)
	switch {
	case st.Stream != "":
		return line("cudaMallocAsync(&buffer_%s, %d * sizeof(Cell), %s.handle);", st.Name, length, stream(st.Stream))
	case st.Memory == litmus.Pageable:
		return line("buffer_%s = static_cast<Cell *>(calloc(%d, sizeof(Cell)));", st.Name, length)
	}
	return line("%s(&buffer_%s, %d * sizeof(Cell));", allocators[st.Memory], st.Name, length)
}

func (p *printer) free(st litmus.Free) string {
	switch memory := p.buffers[st.Buffer].Memory; {
	case st.Stream != "":
		return line("cudaFreeAsync(buffer_%s, %s.handle);", st.Buffer, stream(st.Stream))
	case memory == litmus.Pinned:
		return line("cudaFreeHost(buffer_%s);", st.Buffer)
	case memory != litmus.Pageable:
		return line("cudaFree(buffer_%s);", st.Buffer)
	}
	if p.freed[st.Buffer] || p.repeats > 0 {
		p.err = fmt.Errorf("%w for a second %q, which would corrupt the heap", ErrNoCounterpart, st)
	}
	p.freed[st.Buffer] = true
	return line("free(buffer_%s);", st.Buffer)
}

func address(place litmus.Place) string { return fmt.Sprintf("(buffer_%s + %d)", place.Name, place.Lo) }

func (p *printer) length(place litmus.Place) int {
	if place.Hi == 0 {
		return max(p.buffers[place.Name].Len, 1)
	}
	return place.Hi - place.Lo
}

func (p *printer) copy(st litmus.Copy) string {
	arguments := fmt.Sprintf("%s, %s, %d * sizeof(Cell), cudaMemcpyDefault", address(st.To), address(st.From), p.length(st.To))
	if st.Stream == "" {
		return line("cudaMemcpy(%s);", arguments)
	}
	return line("cudaMemcpyAsync(%s, %s.handle);", arguments, stream(st.Stream))
}

// launch makes every operand a parameter, so that it has its value at the call.
func (p *printer) launch(st litmus.Launch) string {
	var parameters, arguments []string
	pass := func(kind, value string) string {
		name := fmt.Sprint("p", len(parameters))
		parameters, arguments = append(parameters, kind+name), append(arguments, value)
		return name
	}
	var body strings.Builder
	for _, a := range st.Assigns {
		body.WriteString(p.assignment(a, pass))
	}
	kernel := line("(%s) {\n%s}", strings.Join(parameters, ", "), &body)
	if !slices.Contains(p.source.kernels, kernel) {
		p.source.kernels = append(p.source.kernels, kernel)
	}
	return line("(OnDeviceOf(%s), kernel%d<<<1, 1, 0, %[1]s.handle>>>(%[3]s));",
		stream(st.Stream), slices.Index(p.source.kernels, kernel), strings.Join(arguments, ", "))
}

var operators = map[litmus.Operator]string{litmus.Plus: " + ", litmus.Minus: " - ", litmus.Times: " * "}

// assignment computes every cell before it stores any, since the two sides may overlap.
// Pass is given the type and the value of each operand, and returns what to call it.
func (p *printer) assignment(a litmus.Assign, pass func(kind, value string) string) string {
	to, values := pass("Cell *", address(a.To)), make([]string, p.length(a.To))
	for i, term := range a.Value {
		cells := p.operand(term, pass)
		for cell := range values {
			if i > 0 {
				values[cell] += operators[term.Op]
			}
			values[cell] += cells[min(cell, len(cells)-1)]
		}
	}
	return line("{\nconst Cell values[] = {%s};\nfor (int i = 0; i < %d; i++) %s[i] = values[i];\n}", strings.Join(values, ", "), len(values), to)
}

// operand returns the text of each of a term's cells.
func (p *printer) operand(term litmus.Term, pass func(kind, value string) string) (cells []string) {
	_, isBuffer := p.buffers[term.Place.Name]
	switch {
	case term.Place.Name == "":
		return []string{pass("Cell ", fmt.Sprintf("%dULL", uint64(term.Value)))}
	case !isBuffer:
		return []string{pass("Cell ", fmt.Sprintf("Cell(register_%s.value)", term.Place.Name))}
	}
	from := pass("const Cell *", address(term.Place))
	for cell := range p.length(term.Place) {
		cells = append(cells, fmt.Sprintf("%s[%d]", from, cell))
	}
	return cells
}
