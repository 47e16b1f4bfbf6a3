//go:build linux

package driver

// BeforeExec runs the work that is left, since the process is about to replace itself.
// The session stays open, because exec may fail.
func (s *Session) BeforeExec() {
	if s.scheduling != nil {
		s.finishWork("the program calls exec")
	} else if !s.drain() {
		s.report.say("the program called exec while a host function was running, so the work left is not checked")
	}
	if s.report.trace != nil && s.report.findings.Load() == 0 {
		s.report.say("the program called exec, so no trace is written")
		s.report.trace.Discard()
	}
}

// checkAsIfLast follows each call of a program whose end cannot be seen. Any call may
// be its last, so the work runs now, and a finding ends the process while we still can.
func (t *Thread) checkAsIfLast() {
	s := t.session
	if !s.endUnseen || t.isTask || s.closed.Load() {
		return
	}
	s.FinishQueuedWork()
	if s.report.findings.Load() > 0 {
		s.report.say("a Go program exits without telling its libraries, so it ends at its first finding")
		s.config.Process.Exit()
	}
}
