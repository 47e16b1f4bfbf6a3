package actors

import "github.com/streamsim/streamsim/actors/trace"

// The code after a call runs in that call's step, so nothing that the call has set
// going can overtake it. That is of no consequence unless the two share hidden
// state, and [Rules.LateReturns] is there to find out whether they do.

// Return is called as a call returns, under [Rules.LateReturns]. If the call has set
// anything going, the thread waits for another turn, which begins no step.
func (w *World) Return() {
	t := w.current
	if w.stopped || w.InsideWork() || w.roster.Mover != &t.Agent || !releases(t.lastOp) {
		return
	}
	t.lastOp, t.Returning = "", true
	w.takeTurn()
	t.Returning = false
}

func releases(op trace.Op) bool {
	switch op {
	case trace.OpLaunch, trace.OpCopy, trace.OpFill, trace.OpCallback, trace.OpGraph, trace.OpCollective,
		trace.OpGo, trace.OpUnlock, trace.OpSignal, trace.OpSend, trace.OpClose:
		return true
	}
	return false
}
