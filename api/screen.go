package api

import "github.com/streamsim/streamsim/actors/trace"

// Screen is for a front end that has findings of its own to drop. From now on keep is asked
// each time that this execution meets a finding, if it has source lines. It may make no call.
func (h *Host) Screen(keep func(*trace.Finding) bool) {
	h = h.owner().enter("Host.Screen")
	defer h.leave()
	h.run.w.Journal.Screen = keep
}

// ReportAfresh makes a finding new again, though an earlier one had its stacks. It is
// for a front end whose one execution runs many tests.
func (h *Host) ReportAfresh() {
	h = h.owner().enter("Host.ReportAfresh")
	defer h.leave()
	h.run.w.Journal.ForgetReported()
}
