package ascuda

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/sim/litmus"
)

// A printer prints one program. Every name becomes a global variable, with a prefix for its kind.
type printer struct {
	source  *Source
	buffers map[string]litmus.Buffer
	events  map[string]bool
	freed   map[string]bool // pageable buffers
	repeats int             // how many loops are open

	hasCallbacks bool

	globals    []string
	start, end []string // of the main thread
	err        error
}

func line(format string, args ...any) string { return fmt.Sprintf(format+"\n", args...) }

func addOnce(lines *[]string, format string, args ...any) {
	if text := line(format, args...); !slices.Contains(*lines, text) {
		*lines = append(*lines, text)
	}
}

// survey declares the names, since a thread's text may come before the declarations that it uses.
func (p *printer) survey(body litmus.Block) {
	for statement := range body.All() {
		switch st := statement.(type) {
		case litmus.Stream:
			addOnce(&p.globals, "Stream stream_%s;", st.Name)
		case litmus.Event:
			p.events[st.Name] = true
			addOnce(&p.globals, "cudaEvent_t event_%s;", st.Name)
		case litmus.Buffer:
			p.buffers[st.Name] = st
			addOnce(&p.globals, "Cell *buffer_%s;", st.Name)
		case litmus.Capture:
			addOnce(&p.globals, "cudaGraphExec_t graph_%s;", st.Graph)
		case litmus.Thread:
			addOnce(&p.globals, "Thread thread_%s;", st.Name)
			addOnce(&p.end, "thread_%s.join();", st.Name) // A litmus program lasts until all its threads end.
		case litmus.Read:
			p.declareRegister(st.Register)
		case litmus.Query:
			p.declareRegister(st.Register)
		case litmus.Signal:
			addOnce(&p.globals, "%s flag_%s;", flagType(body, st.Flag), st.Flag)
		case litmus.Await:
			addOnce(&p.globals, "%s flag_%s;", flagType(body, st.Flag), st.Flag)
		case litmus.Lock:
			addOnce(&p.globals, "pthread_mutex_t mutex_%s = PTHREAD_MUTEX_INITIALIZER;", st.Mutex)
		}
	}
}

func flagType(body litmus.Block, name string) string {
	if signals, awaits := usesOfFlag(body, name); signals <= 1 && awaits <= 1 {
		return "Handoff"
	}
	return "Flag"
}

// usesOfFlag counts a statement more than once if it may run again.
func usesOfFlag(body litmus.Block, name string) (signals, awaits int) {
	for statement := range body.All() {
		var repeated litmus.Block
		switch st := statement.(type) {
		case litmus.Signal:
			if st.Flag == name {
				signals++
			}
		case litmus.Await:
			if st.Flag == name {
				awaits++
			}
		case litmus.Repeat:
			repeated = st.Body
		case litmus.Capture:
			repeated = st.Body
		}
		if repeated != nil {
			moreSignals, moreAwaits := usesOfFlag(repeated, name)
			signals, awaits = signals+moreSignals, awaits+moreAwaits
		}
	}
	return signals, awaits
}

func (p *printer) declareRegister(name string) {
	addOnce(&p.globals, "Register register_%s = {%[1]q, 0};", name)
	addOnce(&p.start, "register_%s.set(0);", name)
}

func (p *printer) block(body litmus.Block) string {
	var text strings.Builder
	for _, statement := range body {
		text.WriteString(line("// %v", statement) + p.statement(statement))
	}
	return text.String()
}

func stream(name string) string {
	if name == litmus.Default {
		return "defaultStream()"
	}
	return "stream_" + name
}

func (p *printer) statement(statement litmus.Statement) string {
	switch st := statement.(type) {
	case litmus.Stream:
		return newStream(st)
	case litmus.Event:
		return line("cudaEventCreateWithFlags(&event_%s, cudaEventDisableTiming);", st.Name)
	case litmus.Buffer:
		return newBuffer(st)
	case litmus.Free:
		return p.free(st)
	case litmus.Launch:
		return p.launch(st)
	case litmus.Copy:
		return p.copy(st)
	case litmus.Record:
		return line("cudaEventRecord(event_%s, %s.handle);", st.Event, stream(st.Stream))
	case litmus.Wait:
		return line("cudaStreamWaitEvent(%s.handle, event_%s);", stream(st.Stream), st.Event)
	case litmus.Callback:
		p.hasCallbacks = true
		return line("cudaLaunchHostFunc(%s.handle, [](void *) {\n%s}, nullptr);", stream(st.Stream), p.block(st.Body))
	case litmus.Capture:
		return line("{\nconst Stream origin = %s;\n"+
			"const bool began = cudaStreamBeginCapture(origin.handle, cudaStreamCaptureModeGlobal) == cudaSuccess;\n"+
			"%sif (began) endCapture(origin, &graph_%s);\n}", stream(st.Stream), p.block(st.Body), st.Graph)
	case litmus.Replay:
		return line("cudaGraphLaunch(graph_%s, %s.handle);", st.Graph, stream(st.Stream))
	case litmus.Device:
		return line("cudaSetDevice(%d);", st.Index)
	case litmus.Sync:
		if st.Target == "" {
			return line("cudaDeviceSynchronize();")
		}
		return line("%s;", p.onHandle("Synchronize", st.Target))
	case litmus.Query:
		return line("register_%s.setIfAnswered(%s);", st.Register, p.onHandle("Query", st.Target))
	case litmus.Destroy:
		return line("%s;", p.onHandle("Destroy", st.Target))
	}
	return p.hostStatement(statement)
}

func (p *printer) hostStatement(statement litmus.Statement) string {
	switch st := statement.(type) {
	case litmus.Read:
		return line("register_%s.set(*%s);", st.Register, address(st.From))
	case litmus.Write:
		return p.assignment(litmus.Assign{To: st.To, Value: st.Value}, func(_, value string) string { return value })
	case litmus.Assert:
		return line("assert(%s);", condition(st.Cond))
	case litmus.Thread:
		return line("thread_%s.start([](void *) -> void * {\n%sreturn nullptr;\n});", st.Name, p.block(st.Body))
	case litmus.Join:
		return line("thread_%s.join();", st.Thread)
	case litmus.Signal:
		return line("flag_%s.signal();", st.Flag)
	case litmus.Await:
		return line("flag_%s.await();", st.Flag)
	case litmus.Lock:
		return line("pthread_mutex_lock(&mutex_%s);", st.Mutex)
	case litmus.Unlock:
		return line("pthread_mutex_unlock(&mutex_%s);", st.Mutex)
	case litmus.If:
		return line("if (%s) {\n%s} else {\n%s}", condition(st.Cond), p.block(st.Then), p.block(st.Else))
	case litmus.Repeat:
		p.repeats++
		defer func() { p.repeats-- }()
		return line("for (int round = 0; round < %d; round++) {\n%s}", st.Count, p.block(st.Body))
	}
	p.err = fmt.Errorf("%w for %q", ErrNoCounterpart, statement)
	return ""
}

func newStream(st litmus.Stream) string {
	flags, priority := "cudaStreamNonBlocking", 0
	if st.Blocking {
		flags = "cudaStreamDefault"
	}
	if st.High {
		priority = -1
	}
	return line("stream_%s = newStream(%s, %d);", st.Name, flags, priority)
}

func (p *printer) onHandle(verb, name string) string {
	if p.events[name] {
		return fmt.Sprintf("cudaEvent%s(event_%s)", verb, name)
	}
	return fmt.Sprintf("cudaStream%s(%s.handle)", verb, stream(name))
}

func condition(c litmus.Cond) string {
	return fmt.Sprintf("register_%s.value %s %dLL", c.Register, c.Op, c.Value)
}
