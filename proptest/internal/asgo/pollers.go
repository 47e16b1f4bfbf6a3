package asgo

import (
	"strings"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/litmus"
)

// GuardedPrefix starts the name of a flag that is a plain variable. It must be signalled
// under a mutex, and each await of it must be followed by a lock and an unlock of that mutex.
const GuardedPrefix = "guarded"

func (p *program) signal(flag string) {
	if strings.HasPrefix(flag, GuardedPrefix) {
		p.guarded[flag] = true
	} else {
		p.flags[flag].Store(true)
	}
}

// interpretPoller runs the await of a guarded flag that a block starts with, if
// any, as a loop that looks under the mutex. It returns the rest of the block.
func (p *program) interpretPoller(h *api.Host, block litmus.Block) (rest litmus.Block, ran bool) {
	await, isAwait := block[0].(litmus.Await)
	if !isAwait || !strings.HasPrefix(await.Flag, GuardedPrefix) || len(block) < 3 {
		return block, false
	}
	lock, isLock := block[1].(litmus.Lock)
	if !isLock {
		return block, false
	}
	mu := p.mutexes[lock.Mutex]
	// This orders nothing. It shows the search that the interpreter's own loop is no polling loop.
	_ = h.Device(0).NewEvent().Synchronize()
	for {
		mu.Lock()
		isSet := p.guarded[await.Flag]
		mu.Unlock()
		if isSet {
			return block[3:], true
		}
	}
}
