package api

import (
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/petermattis/goid"
)

// The standard library is not rewritten, so a goroutine that it starts for a simulated
// thread is a real one. Whatever rewritten code synchronises there is lost to the search.

// examined holds the goroutines whose creators are known. It is emptied whenever no execution is open.
var examined sync.Map

var creation = regexp.MustCompile(`\ncreated by (\S+) in goroutine (\d+)\n`)

// maxStackDump holds any one goroutine's stack, since Go prints at most 100 frames.
const maxStackDump = 64 << 10

// RefuseIfStray makes it an error of a run if one of its threads had the calling goroutine
// started. It is for rewritten code that synchronises and has no [CallerRuntime].
func RefuseIfStray() {
	if !Simulating() || callerBinding() != nil {
		return
	}
	id := goid.Get()
	_, isRewritten := live.started.Load(id)
	if isRewritten {
		return
	}
	_, known := examined.LoadOrStore(id, true)
	if known {
		return
	}
	dump := make([]byte, maxStackDump)
	found := creation.FindSubmatch(dump[:runtime.Stack(dump, false)])
	// A real context only follows one of the program's, and changes nothing that the program has.
	if found == nil || strings.HasPrefix(string(found[1]), "context.") {
		return
	}
	creator, _ := strconv.ParseInt(string(found[2]), 10, 64)
	value, _ := bindings.Load(creator)
	b, _ := value.(*binding)
	if b != nil && b.run != nil && b.run.strays != nil {
		b.run.strays.Refuse(misused("synchronisation", ErrNotPermitted,
			"it is on a goroutine that %s started for the program, which the simulator cannot schedule", found[1]), false)
	}
}
