package scheduler

import (
	"slices"

	"github.com/streamsim/streamsim/scheduler/vclock"
)

// DPOR returns the explorer that runs one execution of each class of
// equivalent ones. A step may make one call of Choose if it touches nothing.
//
// It follows Abdulla et al., "Parsimonious Optimal Dynamic Partial Order
// Reduction" (CAV 2024). When a step races with an earlier one, a child runs,
// in the earlier one's place, just the steps that lead to the later one, which
// is the head of that reversal. Steps so placed are pinned: no descendant
// moves them. A race is reversed only if its later step follows every head in
// between, which holds in exactly one execution of the subtree.
//
// It departs from the paper in two ways, because a step here touches many
// ranges and may compute which. In place of sleep sets, independent heads that
// overtake one step must do so in order of their ids (see canonical). And a
// head whose footprint changes when it moves is left unpinned, so that its new
// races are reversed too; only then can a class be run more than once.
// docs/search.md has the argument.
func DPOR() Explorer { return new(dpor) }

// A move is one step of an execution, as the search remembers it.
type move struct {
	agent     ID
	signature uint64
	reach     uint64
	epoch     vclock.Epoch

	choice, choices int32

	pinned bool
	head   bool
	// For a head: the step that it overtook.
	overtook      ID
	overtookReach uint64
	// For a step that is not pinned: the agents that may not overtake it,
	// because other branches have them first.
	barred *agentList
}

type agentList struct {
	agent ID
	next  *agentList
}

func (l *agentList) has(agent ID) bool {
	for ; l != nil; l = l.next {
		if l.agent == agent {
			return true
		}
	}
	return false
}

// A reversal puts a later step of the parent's execution before the cut.
type reversal struct {
	head int
	past vclock.Clock // the head and all that it follows
	// tentative marks a reversal that is needed only if the head's footprint changes.
	tentative bool
}

// A decision is what the search has a say in at one step.
type decision struct {
	agent  ID
	choice int32
}

type dpor struct {
	log    Log
	order  order
	branch *Branch

	moves   []move // the plan, and then the execution
	head    int    // the index of this branch's head, or -1 at the root
	taken   int
	stalled int   // 1 + the first planned step that was not enabled
	heads   []int // scratch

	ordered []decision // the execution that order holds
}

func (d *dpor) Begin(b *Branch) *Log {
	d.log.Reset()
	d.branch, d.taken, d.stalled = b, 0, 0
	d.moves, d.head = d.moves[:0], -1
	if b.jam != nil {
		d.planJam(b)
	} else if b.parent != nil {
		d.plan(b)
	}
	return &d.log
}

func (d *dpor) plan(b *Branch) {
	if b.reversal == nil {
		d.head, d.moves = b.cut, b.moves.first(b.cut+1, d.moves)
		m := &d.moves[b.cut]
		m.choice, m.pinned, m.head, m.overtook = int32(b.alternative), true, true, 0
		return
	}
	parents := b.moves.first(b.head+1, d.moves)
	displaced := parents[b.cut]
	d.moves = parents[:b.cut] // the rest is filtered in place
	for _, m := range parents[b.cut+1:] {
		if b.past.Covers(m.epoch) {
			m.pinned, m.head, m.barred = true, false, nil
			d.moves = append(d.moves, m)
		}
	}
	d.head = len(d.moves) - 1
	head := &d.moves[d.head]
	head.head, head.overtook, head.overtookReach = true, displaced.agent, displaced.reach
	// The displaced step goes next, so that whatever else overtakes it does so
	// by a reversal at the same place, where canonical can see it.
	d.moves = append(d.moves, move{agent: displaced.agent, barred: displaced.barred})
}

func (d *dpor) Pick(enabled *Enabled) int {
	d.taken++
	if d.taken > len(d.moves) {
		i := steady{}.Pick(enabled)
		d.moves = append(d.moves, move{})
		d.moves[d.taken-1].agent = enabled.entry(i).ID
		return i
	}
	i, ok := enabled.Find(d.moves[d.taken-1].agent)
	if !ok && d.stalled == 0 {
		d.stalled = d.taken
	}
	return i
}

// pickAgain is Pick if the plan gives the next step to an agent that is enabled, and reports whether it does.
func (d *dpor) pickAgain(agent ID) bool {
	planned := d.taken < len(d.moves) && d.moves[d.taken].agent == agent
	if planned {
		d.taken++
	}
	return planned
}

func (d *dpor) Choose(n int) int {
	m := &d.moves[d.taken-1]
	m.choices = int32(n)
	return min(int(m.choice), n-1)
}

func (d *dpor) End() ([]*Branch, error) {
	if err := d.checkPlan(); err != nil {
		return nil, err
	}
	if d.branch.jam != nil {
		return nil, nil
	}
	if b := d.branch; b.reversal != nil {
		head := &d.moves[d.head]
		if head.reach != d.log.steps[d.head].reach() {
			displaced := &d.moves[d.head+1]
			head.pinned, head.barred = false, &agentList{head.overtook, displaced.barred}
		} else if b.tentative {
			return nil, nil
		}
	}
	return adopt(d.branch, d.children(), d.moves), nil
}

// checkPlan confirms that the steps before the head, whose pasts are as they
// were in the parent, did as they did there.
func (d *dpor) checkPlan() error {
	steps := d.log.steps
	planned := d.moves[:max(min(d.head, len(steps)), 0)]
	for i := range planned {
		if steps[i].signature() != planned[i].signature {
			return &Divergence{i}
		}
	}
	if d.stalled != 0 {
		return &Divergence{d.stalled - 1}
	}
	if len(steps) < len(d.moves) {
		return &Divergence{len(steps)}
	}
	return nil
}

// sharedStart returns how many steps the execution has in common with the one that was ordered last.
func (d *dpor) sharedStart() int {
	ordered := d.ordered[:min(len(d.ordered), d.branch.cut)]
	moves := d.moves[:len(ordered)]
	for i := range ordered {
		if moves[i].agent != ordered[i].agent || moves[i].choice != ordered[i].choice {
			return i
		}
	}
	return len(ordered)
}

func (d *dpor) children() []*Branch {
	var children []*Branch
	kept := d.sharedStart()
	d.order.restart(&d.log, kept)
	d.ordered = d.ordered[:kept]
	d.heads = d.heads[:0]
	for i := range d.moves[:kept] {
		if d.moves[i].head {
			d.heads = append(d.heads, i)
		}
	}
	for i := kept; i < len(d.moves); i++ {
		races := d.order.add()
		m, step := &d.moves[i], &d.log.steps[i]
		m.signature, m.reach, m.epoch = step.signature(), step.reach(), d.order.clocks[i].Now()
		d.ordered = append(d.ordered, decision{m.agent, m.choice})
		if i >= d.head {
			for _, earlier := range races {
				if r := d.reverse(int(earlier), i); r != nil {
					children = append(children, &Branch{cut: int(earlier), reversal: r})
				}
			}
		}
		if i > d.head && step.traits&mayBlock == 0 {
			for alternative := 1; alternative < int(m.choices); alternative++ {
				children = append(children, &Branch{cut: i, alternative: alternative})
			}
		}
		if m.head {
			d.heads = append(d.heads, i)
		}
	}
	if j := d.order.findJam(); j != nil {
		children = append(children, &Branch{jam: j})
	}
	return children
}

// reverse returns the reversal of a race, or nil if it is another branch's to make.
func (d *dpor) reverse(earlier, later int) *reversal {
	if d.moves[earlier].pinned {
		return nil
	}
	heads := d.heads
	for ; len(heads) > 0 && heads[len(heads)-1] > earlier; heads = heads[:len(heads)-1] {
		if !d.order.precedes(heads[len(heads)-1], later) {
			return nil
		}
	}
	if barred := d.moves[earlier].barred; barred != nil {
		for i := earlier + 1; i <= later; i++ {
			if barred.has(d.moves[i].agent) && d.order.precedes(i, later) {
				return nil
			}
		}
	}
	canonical, certain := d.canonical(earlier, later)
	if !canonical && certain {
		return nil
	}
	return &reversal{head: later, past: d.order.clocks[later], tentative: !canonical}
}

// canonical reports whether later may overtake earlier, given the heads that
// have overtaken it here already: going back through them, it must meet one
// that it depends on before one with a higher id. A "no" is not certain if one
// of those heads can, through earlier, have changed what later touches.
func (d *dpor) canonical(earlier, later int) (ok, certain bool) {
	higher, found := d.higherHead(earlier, later)
	if !found {
		return true, true
	}
	steered := false
	mayChange := d.log.steps[later].traits&Varies != 0 && d.log.affects(earlier, later)
	for i := earlier - 1; i >= higher; i-- {
		if !d.moves[i].head {
			continue
		}
		if d.leadsTo(i, earlier, later) {
			return true, true
		}
		steered = steered || mayChange && d.log.affects(i, earlier)
	}
	return false, !steered
}

// higherHead finds the latest of the heads that have overtaken earlier here whose id is higher than later's.
func (d *dpor) higherHead(earlier, later int) (head int, found bool) {
	overtaken := &d.moves[earlier]
	for i := earlier - 1; i >= 0 && d.moves[i].pinned; i-- {
		switch m := &d.moves[i]; {
		case !m.head:
		case m.overtook != overtaken.agent || m.overtookReach != overtaken.reach:
			return 0, false
		case m.agent > d.moves[later].agent:
			return i, true
		}
	}
	return 0, false
}

// leadsTo reports whether step i would precede later if the step skipped,
// which later races with, were taken out.
func (d *dpor) leadsTo(i, skipped, later int) bool {
	for j := i; j < later; j++ {
		if j == skipped || !d.order.precedes(i, j) {
			continue
		}
		// A step before skipped may precede later only through it; one after cannot.
		if j < skipped && d.feeds(j, later) || j > skipped && d.order.precedes(j, later) {
			return true
		}
	}
	return false
}

// feeds reports whether later depends directly on step j.
func (d *dpor) feeds(j, later int) bool {
	return d.moves[j].agent == d.moves[later].agent ||
		slices.Contains(d.log.enablersOf(later), int32(j)) || d.log.conflict(j, later)
}
