package core

import (
	"cmp"
	"slices"
	"sort"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
)

// A member is a device's entry for one of its streams. Only the device changes it.
type member struct {
	stream   *StreamActor
	box      *mailbox.Mailbox
	entrance *mailbox.Mailbox // where its items are sent: to itself, or to the device
	info     *journal.Info
	kind     StreamKind
	index    int // in table.members
	legacy   legacyState

	// The members form a list in the order of their latest changes.
	changedAt    TableVersion
	older, newer *member
}

// A TableVersion counts the changes to a device's streams. A thread that has
// synchronised with one version need not look again at what is older, so the
// cost of a device sync does not grow with the streams that ever were.
type TableVersion uint64

// A table is a device's streams.
type table struct {
	members []*member // open, or destroyed and still draining
	idle    []*member
	version TableVersion
	newest  *member
	scratch []*member

	remains []remains // oldest first
	pruneAt int
}

// remains are the end of a retired stream, which a device sync still follows.
type remains struct {
	end       *agent.Point
	retiredAt TableVersion
}

func (t *table) reset() {
	t.idle = append(t.idle, t.members...)
	t.members, t.remains = t.members[:0], t.remains[:0]
	t.version, t.newest, t.pruneAt = 0, nil, 0
}

// takeIdle returns a member whose stream is free to be used again, or nil.
func (t *table) takeIdle() *member {
	if len(t.idle) == 0 {
		return nil
	}
	m := t.idle[len(t.idle)-1]
	t.idle = t.idle[:len(t.idle)-1]
	return m
}

func (t *table) add(m *member, kind StreamKind) {
	m.kind, m.index, m.legacy = kind, len(t.members), legacyState{}
	m.older, m.newer = nil, nil
	t.members = append(t.members, m)
	if kind != Internal {
		t.changed(m)
	}
}

func (t *table) remove(m *member) {
	last := t.members[len(t.members)-1]
	t.members[m.index], last.index = last, m.index
	t.members = t.members[:len(t.members)-1]
	t.idle = append(t.idle, m)
	t.unlink(m)
}

// changed makes m the newest member.
func (t *table) changed(m *member) {
	t.unlink(m)
	t.version++
	m.changedAt, m.older = t.version, t.newest
	if t.newest != nil {
		t.newest.newer = m
	}
	t.newest = m
}

func (t *table) unlink(m *member) {
	if m.older != nil {
		m.older.newer = m.newer
	}
	if m.newer != nil {
		m.newer.older = m.older
	}
	if t.newest == m {
		t.newest = m.older
	}
	m.older, m.newer = nil, nil
}

// changedSince returns the members that are newer than a version. They are in
// the order of the table, which tokens at message grain depend on.
func (t *table) changedSince(version TableVersion) []*member {
	t.scratch = t.scratch[:0]
	for m := t.newest; m != nil && m.changedAt > version; m = m.older {
		t.scratch = append(t.scratch, m)
	}
	slices.SortFunc(t.scratch, func(a, b *member) int { return cmp.Compare(a.index, b.index) })
	return t.scratch
}

func (t *table) remainsSince(version TableVersion) []remains {
	return t.remains[sort.Search(len(t.remains), func(i int) bool { return t.remains[i].retiredAt > version }):]
}

// keepRemains keeps the end of a retired stream. Each time their number has
// doubled, it drops those that no sync will need.
func (t *table) keepRemains(end *agent.Point, hosts Hosts) {
	t.version++
	t.remains = append(t.remains, remains{end, t.version})
	if len(t.remains) >= t.pruneAt {
		t.remains = slices.DeleteFunc(t.remains, func(r remains) bool { return hosts.AllBehind(r.end) })
		t.pruneAt = 2*len(t.remains) + 64
	}
}
