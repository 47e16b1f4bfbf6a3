package actors

import "github.com/streamsim/streamsim/scheduler"

// Blocks reports whether the current step's call is to block until the queues of
// a scope are done. It takes no step, and a complete search says yes only where
// that can end in a deadlock. The strategy is asked only if stuck says that some
// work may be unable to finish by itself.
func (w *World) Blocks(scope scheduler.Scope, stuck bool) bool {
	if w.Log != nil {
		w.Log.MayBlockOn(scope)
	}
	blocks := stuck && (w.Hostile || w.choose(2) == 1)
	w.end.Blocked = w.end.Blocked || blocks
	return blocks
}
