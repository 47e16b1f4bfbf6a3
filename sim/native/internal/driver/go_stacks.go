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
			g.program, g.orphans = t.session.modules.loaded[0], map[string]int{}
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

// peek returns a word of our own process, or 0 if there is none at the address. A stack may move while it is read.
func peek(address uintptr) uintptr {
	var word [8]byte
	into := unix.Iovec{Base: &word[0]}
	into.SetLen(len(word))
	_, _ = unix.ProcessVMReadv(os.Getpid(), []unix.Iovec{into}, []unix.RemoteIovec{{Base: address, Len: len(word)}}, 0)
	return uintptr(binary.NativeEndian.Uint64(word[:]))
}

func (g *goStacks) function(returnAddress uintptr) string {
	frame, _ := g.program.file.GoFrame(uint64(returnAddress - 1 - g.program.Bias))
	return frame.Function
}

func (g *goStacks) walk(frame uintptr) (callers []uintptr) {
	for ; frame != 0 && len(callers) < MaxGoCallers; frame = peek(frame) {
		address := peek(frame + 8)
		if g.function(address) == "" {
			break
		}
		callers = append(callers, address)
	}
	return callers
}

var (
	closureSuffix = regexp.MustCompile(`\.func\d+(\.(func)?\d+)*$`)
	typeArguments = regexp.MustCompile(`\[.*\]`)
)

// namedFunction returns the function that an address is in, or else the one that has made the closure which it is in.
func (g *goStacks) namedFunction(address uintptr) (name string, inClosure bool) {
	name = typeArguments.ReplaceAllString(g.function(address), "")
	return closureSuffix.ReplaceAllString(name, ""), closureSuffix.MatchString(name)
}

// index returns where a function itself is among some callers, or -1.
func (g *goStacks) index(callers []uintptr, function string) int {
	return slices.IndexFunc(callers, func(address uintptr) bool {
		name, inClosure := g.namedFunction(address)
		// A closure of an inlined function has the name of that function's caller before its own.
		return !inClosure && (name == function || strings.HasPrefix(function, name+"."))
	})
}

// strayClosure returns the outermost closure among some callers whose maker is not among them, or -1.
func (g *goStacks) strayClosure(callers []uintptr) (at int, maker string) {
	const ofGoStatement = 2 // The closure that a go statement starts is its own goroutine's, and has only goexit above it.
	for at := len(callers) - 1 - ofGoStatement; at >= 0; at-- {
		maker, inClosure := g.namedFunction(callers[at])
		frame, _ := g.program.file.GoFrame(uint64(callers[at] - 1 - g.program.Bias))
		if inClosure && !isPlumbing(frame.Function) && g.index(callers, maker) < 0 {
			return at, maker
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
