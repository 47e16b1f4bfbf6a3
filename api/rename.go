package api

// Rename is for a front end whose programs name a stream after they have made it.
// Only reports and traces see the name. It takes no step, and an empty name changes nothing.
func (s *Stream) Rename(name string) {
	if s == nil {
		return
	}
	h := s.owner().enter("Stream.Rename")
	defer h.leave()
	h.run.w.Journal.Rename(s.queue.Info, name)
}

// Rename is [Stream.Rename] for an event.
func (e *Event) Rename(name string) {
	if e == nil {
		return
	}
	h := e.owner().enter("Event.Rename")
	defer h.leave()
	h.run.w.Journal.Rename(e.actor.Info, name)
}

// Rename is [Stream.Rename] for this thread.
func (h *Host) Rename(name string) {
	h = h.owner().enter("Host.Rename")
	defer h.leave()
	h.run.w.Journal.Rename(h.thread.Info, name)
}
