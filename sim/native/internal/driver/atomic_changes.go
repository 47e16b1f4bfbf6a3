//go:build linux

package driver

// An AtomicChange is a store, an update or a compare-and-exchange.
type AtomicChange struct {
	Key                  uintptr
	Sequential, Compares bool
	Expected             uintptr
}

// DoubtOrderOf follows the step of a change, which always acts on the latest value. Where a load
// could get an older one, the change may act on that too, and no order of the threads shows what follows.
func (from Caller) DoubtOrderOf(c AtomicChange) {
	t, s := from.Thread, from.Thread.session
	versions := t.candidates(&s.hostObject(c.Key).history, c.Sequential)
	for i := 1; i < len(versions); i++ {
		older, next := versions[i], versions[i-1]
		fails := c.Compares && older.value != c.Expected
		if fails && older.value != versions[0].value || !fails && !next.isUpdate {
			s.Doubt("the memory order of the atomic operation at " + s.modules.place(from.PC) + " lets it take effect before an earlier store")
		}
	}
}

// FailsSpuriously comes before a weak exchange, and reports whether that is to fail for no reason.
func (from Caller) FailsSpuriously() bool {
	t, s := from.Thread, from.Thread.session
	s.scheduling.maySeeSpurious = true
	t.host.At(s.modules.site(from.PC))
	return t.host.FailsSpuriously(from.PC)
}
