//go:build linux

package driver

import (
	"encoding/binary"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// MaxGoCallers is the most return addresses that [Thread.CallersInGo] gives. It equals SS_GO_CALLERS.
const MaxGoCallers = 48

// goStacks reads the stacks of a Go program's goroutines, by their frame pointers.
type goStacks struct {
	program *module
	callers map[uintptr]goFunction // by return address, since every call of the runtime has its stack read
	// orphans counts, for each closure, how often nobody was found waiting for it.
	orphans map[string]int
}

// CallersInGo returns the return addresses of the goroutine whose innermost frame is given.
//
// A binding often keeps one goroutine for CUDA, and hands it closures. So where a closure runs
// away from the function that made it, the stack goes on in the goroutine that waits in that function.
func (t *Thread) CallersInGo(frame uintptr) (callers []uintptr) {
	t.do(func() {
		g := &t.session.goProgram.stacks
		if g.program == nil {
			t.session.modules.refresh()
			g.program, g.callers, g.orphans = t.session.modules.loaded[0], map[uintptr]goFunction{}, map[string]int{}
		}
		callers = g.walk(frame)
		at, maker := g.strayClosure(callers)
		if at >= 0 {
			if rest := g.awaitCallersOf(maker); rest != nil {
				callers = append(callers[:at+1], rest...)
			}
		}
	})
	return callers[:min(len(callers), MaxGoCallers)]
}

// peekInto copies memory of our own process, as far as there is any at the address. A stack may move while it is read.
func peekInto(bytes []byte, address uintptr) {
	into := unix.Iovec{Base: &bytes[0]}
	into.SetLen(len(bytes))
	_, _ = unix.ProcessVMReadv(os.Getpid(), []unix.Iovec{into}, []unix.RemoteIovec{{Base: address, Len: len(bytes)}}, 0)
}

// peek returns a word, or 0 if there is none at the address.
func peek(address uintptr) uintptr {
	var word [8]byte
	peekInto(word[:], address)
	return uintptr(binary.NativeEndian.Uint64(word[:]))
}

// peekFrame returns the next frame outwards, and the address that this one returns to.
func peekFrame(frame uintptr) (next, returnAddress uintptr) {
	var words [16]byte
	peekInto(words[:], frame)
	return uintptr(binary.NativeEndian.Uint64(words[:])), uintptr(binary.NativeEndian.Uint64(words[8:]))
}

func (g *goStacks) walk(frame uintptr) (callers []uintptr) {
	for frame != 0 && len(callers) < MaxGoCallers {
		next, address := peekFrame(frame)
		if g.function(address).name == "" {
			break
		}
		callers, frame = append(callers, address), next
	}
	return callers
}

var (
	closureSuffix = regexp.MustCompile(`\.func\d+(\.(func)?\d+)*$`)
	typeArguments = regexp.MustCompile(`\[.*\]`)
)

// A goFunction is the function that an address is in.
type goFunction struct {
	name                  string // of a closure, that of the function which has made it; empty outside Go's code
	isClosure, isPlumbing bool
}

func (g *goStacks) function(returnAddress uintptr) goFunction {
	f, known := g.callers[returnAddress]
	if !known {
		frame, _ := g.program.file.GoFrame(uint64(returnAddress - 1 - g.program.Bias))
		name := typeArguments.ReplaceAllString(frame.Function, "")
		f = goFunction{closureSuffix.ReplaceAllString(name, ""), closureSuffix.MatchString(name), isPlumbing(name)}
		g.callers[returnAddress] = f
	}
	return f
}

// index returns where a function itself is among some callers, or -1.
func (g *goStacks) index(callers []uintptr, function string) int {
	return slices.IndexFunc(callers, func(address uintptr) bool {
		f := g.function(address)
		// A closure of an inlined function has the name of that function's caller before its own.
		return !f.isClosure && (f.name == function || strings.HasPrefix(function, f.name+"."))
	})
}

// strayClosure returns the outermost closure among some callers whose maker is not among them, or -1.
func (g *goStacks) strayClosure(callers []uintptr) (at int, maker string) {
	const ofGoStatement = 2 // The closure that a go statement starts is its own goroutine's, and has only goexit above it.
	for at := len(callers) - 1 - ofGoStatement; at >= 0; at-- {
		if f := g.function(callers[at]); f.isClosure && !f.isPlumbing && g.index(callers, f.name) < 0 {
			return at, f.name
		}
	}
	return -1, ""
}

// isPlumbing reports whether a function is part of the way from Go to C.
func isPlumbing(function string) bool {
	return strings.HasPrefix(function, "runtime.") || strings.HasPrefix(function, "testing.") || strings.Contains(function, "/purego.")
}

// awaitCallersOf returns the stack, from a function outwards, of the one goroutine that waits in it.
// That goroutine may still be on its way there, unless none has ever come.
func (g *goStacks) awaitCallersOf(function string) []uintptr {
	const patience, pause, mostOrphans = 100 * time.Millisecond, 50 * time.Microsecond, 2
	if g.program.file.GoLayout().All == 0 || g.orphans[function] == mostOrphans {
		return nil
	}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		waiting := g.waitingIn(function)
		if len(waiting) == 1 {
			g.orphans[function] = 0
			return waiting[0]
		}
		if len(waiting) > 1 {
			return nil
		}
	}
	g.orphans[function]++
	return nil
}

// waitingIn returns the distinct stacks of the goroutines that wait in a function, from that outwards.
func (g *goStacks) waitingIn(function string) (stacks [][]uintptr) {
	const waiting, beingScanned = 4, 0x1000 // as in Go's runtime2.go
	layout := g.program.file.GoLayout()
	all := uintptr(layout.All) + g.program.Bias
	for i := range peek(all + 8) {
		goroutine := peek(peek(all) + 8*i)
		if uint32(peek(goroutine+uintptr(layout.Status)))&^beingScanned != waiting {
			continue
		}
		callers := g.walk(peek(goroutine + uintptr(layout.Frame)))
		at := g.index(callers, function)
		if at >= 0 && !slices.ContainsFunc(stacks, func(known []uintptr) bool { return slices.Equal(known, callers[at:]) }) {
			stacks = append(stacks, callers[at:])
		}
	}
	return stacks
}
