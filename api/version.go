package api

// replaysVersion1 reports whether a version 1 token is being replayed. Every
// step, choice, edge and finding that is newer than such a token is off then.
func (r *run) replaysVersion1() bool { return r.w.Version == 1 }
