//go:build linux

package driver

// Label gives the thread a name, unless that is empty, and puts its following calls in some ranges.
func (t *Thread) Label(name, ranges string) {
	t.do(func() {
		t.ranges = ranges
		if !t.isTask {
			t.host.Rename(name)
		}
	})
}

// NameHandle gives a stream or an event a name. NVTX has no errors, so a bad handle is ignored.
func (t *Thread) NameHandle(isEvent bool, handle Handle, name string) {
	s := t.session
	t.do(func() {
		if isEvent {
			s.events.live[handle].Rename(name)
			return
		}
		// A default stream may not exist yet, and keeps the name that says what it is.
		s.streams.live[handle].Rename(name)
	})
}
