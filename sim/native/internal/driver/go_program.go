//go:build linux

package driver

import "github.com/streamsim/streamsim/api"

// A goProgram is what a session has if the process is a Go program. A goroutine may change threads at any
// moment, and its channels and locks are not seen. So each call is ordered after the one before, on whichever thread.
type goProgram struct {
	latestCall api.Mark
	stacks     goStacks
}

// IsGo reports whether the process is a Go program.
func (s *Session) IsGo() bool { return s.goProgram != nil }

// inTurn runs the body of a call, with the simulator's lock held.
func (g *goProgram) inTurn(h *api.Host, body func()) {
	h.After(g.latestCall)
	defer func() { g.latestCall = g.latestCall.Join(h.Mark()) }()
	body()
}
