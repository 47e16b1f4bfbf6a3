package check

import (
	"bytes"
	"hash/crc32"

	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/scheduler/spans"
)

// A watcher finds the writes that nobody announced: through a slice that was kept
// past its call, through one that Read returned, or straight into adopted memory.
// It keeps a copy of what each byte should hold, and compares.
type watcher struct {
	// exact means that it compares everything after every step, and so knows who
	// wrote. Otherwise it only notices: it compares bytes as they are accessed, and
	// everything as often as its allowance of bytes lets it.
	exact     bool
	allowance int64
	mover     func() *Accessor
	compared  int64 // bytes, in all
	noticed   bool

	all  []*watched
	open []*watched // those that the current step has accessed
}

// watched is what a watcher knows of one allocation.
type watched struct {
	*storage
	expected Block // holds the copy
	views    spans.Map[view]
	claims   spans.Map[claim]
	isOpen   bool
}

// A view is the latest handing out of some bytes.
type view struct {
	block *Block
	site  *stack.Site
}

func (v view) Fork() view { return v }

// A claim is what the current step has announced for some bytes.
type claim uint8

const (
	unclaimed claim = iota
	claimedToRead
	claimedToWrite
)

func (c claim) Fork() claim { return c }

// A watcher that is not exact starts with one allowance, and gets more at each step.
const (
	firstAllowance = 4 << 20
	stepAllowance  = 64 << 10
)

// Watch turns on the search for unannounced writes, for this execution. If it is
// exact, each is checked as an access by whoever mover returns.
func (c *Checker) Watch(exact bool, mover func() *Accessor) {
	c.watcher = &watcher{exact: exact, allowance: firstAllowance, mover: mover}
}

func (w *watcher) of(s *storage) *watched {
	if s.watched == nil {
		s.watched = &watched{storage: s, expected: Block{storage: &storage{size: min(s.size, watchedBytes)}}}
		w.all = append(w.all, s.watched)
	}
	return s.watched
}

// adopt starts to watch memory that the program can reach with no call at all.
func (w *watcher) adopt(b *Block) {
	m := w.of(b.storage)
	m.touched = m.size
	m.expect(0, m.size)
	whole := view{block: b}
	if b.Info != nil {
		whole.site = b.Info.Site
	}
	m.views.Cut(0, spans.End).Value = whole
}

// announce notes an access, before its bytes are handed out.
func (w *watcher) announce(a *Accessor, b *Block, lo, hi int64, mode trace.Mode) {
	m := w.of(b.storage)
	if !m.isOpen {
		m.isOpen = true
		w.open = append(w.open, m)
	}
	wanted := claimedToWrite
	if mode == trace.Read {
		wanted = claimedToRead
	}
	for span := m.claims.Cut(lo, hi); span != nil; span = span.Next(hi) {
		if span.Value == unclaimed && !w.exact {
			w.compare(m, span.Lo, span.Hi())
		}
		span.Value = max(span.Value, wanted)
	}
	handedOut := a.Origin != nil && (a.Origin.Op == trace.OpAccess || a.Origin.Op == trace.OpLaunch)
	for span := m.views.Cut(lo, hi); span != nil; span = span.Next(hi) {
		span.Value.block = b
		if handedOut {
			span.Value.site = a.Origin.Site
		}
	}
}

// EndStep looks for unannounced writes of the step that is over.
func (c *Checker) EndStep() {
	w := c.watcher
	if w == nil || c.journal.Steps == 0 {
		return
	}
	for _, m := range w.open {
		for span := m.claims.Cut(0, spans.End); span != nil; span = span.Next(spans.End) {
			if span.Value == claimedToWrite {
				m.expect(span.Lo, span.Hi())
			} else if span.Value == claimedToRead && !w.exact {
				w.compare(m, span.Lo, span.Hi())
			}
		}
		m.claims, m.isOpen = spans.Map[claim]{}, false
	}
	w.open = w.open[:0]
	if w.exact {
		// Any step may write unannounced, and whether it does depends on what it reads.
		c.journal.Varies()
	}
	w.allowance += stepAllowance
	if w.exact || w.allowance > 0 {
		for _, m := range w.all {
			w.compare(m, 0, m.touched)
			w.allowance -= min(m.touched, watchedBytes) + costOfAllocation
		}
	}
}

// costOfAllocation is what it takes to visit an allocation at all, in bytes compared.
const costOfAllocation = 1 << 10

// Contents stands for the bytes that an allocation ends with.
type Contents struct {
	Block *Block
	Hash  uint64
}

// An Audit is what a watch has seen by its end.
type Audit struct {
	// Contents is that of each allocation, by its id.
	Contents map[uint64]Contents
	// Unannounced reports that memory changed which no call had asked to write to.
	Unannounced bool
	// Compared is how many bytes the watch looked at.
	Compared int64
}

// EndWatch ends the watch, and returns nil if there was none.
func (c *Checker) EndWatch() *Audit {
	w := c.watcher
	if w == nil {
		return nil
	}
	w.exact = false // the execution is over, so nobody is there to blame
	c.EndStep()
	contents := map[uint64]Contents{}
	for _, m := range w.all {
		w.compare(m, 0, m.touched)
		contents[m.root.ID] = Contents{m.root, m.hash()}
	}
	return &Audit{contents, w.noticed, w.compared}
}

// expect takes the present contents of [lo, hi) as the right ones.
func (m *watched) expect(lo, hi int64) {
	for from, to := range m.usedParts(lo, hi) {
		copy(m.expected.Bytes(from, to), m.data[from:to])
	}
}

// compare finds the changes in [lo, hi), and then expects them.
func (w *watcher) compare(m *watched, lo, hi int64) {
	w.compared += min(hi-lo, watchedBytes)
	for from, to := range m.usedParts(lo, hi) {
		have, want := m.data[from:to], m.expected.Bytes(from, to)
		if bytes.Equal(have, want) {
			continue
		}
		w.noticed = true
		if w.exact {
			w.blame(m, from, have, want)
		}
		copy(want, have)
	}
}

// blame checks each run of changed bytes as a write by the current step's agent.
func (w *watcher) blame(m *watched, offset int64, have, want []byte) {
	a := w.mover()
	if a == nil {
		return
	}
	if a.Checker.roster.Mover.Kind == scheduler.Host {
		// The write came after the step's call, so what that call issued is not ordered after it.
		a.Now.Clock.Tick()
		if a.Origin != nil {
			origin := *a.Origin
			origin.Op, a.Origin = trace.OpKeptWrite, &origin
		}
	}
	first, last := len(have), 0
	for at := 0; at < len(have); at++ {
		start := at
		for at < len(have) && have[at] != want[at] {
			at++
		}
		if at > start {
			a.writeUnannounced(m, offset+int64(start), offset+int64(at))
			first, last = min(first, start), at
		}
	}
	a.Checker.journal.TouchPart(m.root.ID, offset+int64(first), m.bound(offset+int64(last)), true)
}

func (a *Accessor) writeUnannounced(m *watched, lo, hi int64) {
	c := a.Checker
	v := m.views.Cut(lo, hi).Value
	if v.block == nil {
		v.block = m.root
	}
	this := shadow.Use[*use]{At: a.Now.Clock.Now(), Issued: a.Issued.Now(), Detail: a.use(string(trace.Write), v.block)}
	if this.Detail != nil {
		this.Detail.View = v.site
		a.trace(v.block, lo, hi, trace.Write)
	}
	if !m.adopted { // adopted memory is the program's own again once it is freed
		c.checkLife(v.block, this, &a.Now.Clock)
	}
	c.races, _ = m.history.Access(lo, m.bound(hi), trace.Write, &a.Now.Clock, this.Detail, c.races[:0])
	if len(c.races) > 0 && !c.settings.AllowRaces {
		c.reportRaces(v.block, this.Detail)
	}
}

// hashedPage is the unit of a hash of memory. A page of zeros counts for nothing, as an unused one does.
const hashedPage = 4096

func (m *watched) hash() (sum uint64) {
	var zeros [hashedPage]byte
	for from, to := range m.usedParts(0, m.touched) {
		for at := from; at < to; at += hashedPage {
			page := m.data[at:min(at+hashedPage, m.size)]
			if !bytes.Equal(page, zeros[:len(page)]) {
				sum += scheduler.Mix(m.root.ID+uint64(at), uint64(crc32.ChecksumIEEE(page)))
			}
		}
	}
	return sum
}
