package scheduler

import (
	"slices"

	"github.com/streamsim/streamsim/scheduler/spans"
	"github.com/streamsim/streamsim/scheduler/vclock"
)

// An order is the dependence order of a logged execution: each step comes
// after its agent's earlier steps, after its enablers, and after earlier steps
// that it conflicts with. Executions with one order are equivalent.
type order struct {
	log    *Log
	clocks []vclock.Clock // by step
	latest []int32        // by agent index, 1 + its latest step
	global int32          // 1 + the latest step that everything follows

	objects objectTable
	private []privateTouch    // the nodes of every object's list
	reads   []read            // the nodes of every users.reads
	scans   map[uint64]*scans // by object, for those that have any

	rivals []int32 // scratch
}

type privateTouch struct{ touch, next int32 }

// users are the steps that a new touch of a span may conflict with. Both
// fields are 1 + an index, or 0.
type users struct {
	write int32 // the latest step that wrote
	reads int32 // the list of those that have read since
}

func (u users) Fork() users { return u }

type read struct{ step, next int32 }

// restart begins to order an execution whose first steps, so many, are those of the one
// before. They keep their clocks, and only count for the objects that later steps touch.
func (o *order) restart(log *Log, kept int) {
	o.log, o.global, o.scans = log, 0, nil
	o.clocks = slices.Grow(o.clocks[:kept], len(log.steps)-kept)
	o.latest = append(o.latest[:0], make([]int32, log.agents)...)
	o.private, o.reads = o.private[:0], o.reads[:0]
	steps, touches := log.steps[:kept], log.touchesBefore(kept)
	for i := range steps {
		o.noteStep(&steps[i], i)
	}
	o.objects.reset(log.touches[touches:])
	// The kept clocks are final, so this finds no rival. It only tells the objects who has used them.
	o.enter(0, int32(touches))
}

func (o *order) noteStep(step *logged, i int) {
	o.latest[step.index] = int32(i) + 1
	if step.traits&(Global|Idle) != 0 {
		o.global = int32(i) + 1
	}
}

// add orders the next step, and returns the earlier steps that it races with:
// those that it follows only because it conflicts with them, latest first.
// The result is good until the next call.
func (o *order) add() []int32 {
	i := len(o.clocks)
	step := &o.log.steps[i]
	if previous := o.latest[step.index]; previous != 0 {
		o.clocks = append(o.clocks, o.clocks[previous-1])
	} else {
		o.clocks = append(o.clocks, vclock.Clock{})
		o.clocks[i].Claim(uint32(step.index) + 1)
	}
	clock := &o.clocks[i]
	clock.Tick()
	for _, enabler := range o.log.enablersOf(i) {
		clock.Join(&o.clocks[enabler])
	}

	o.findRivals(i)
	if len(o.rivals) > 1 {
		slices.Sort(o.rivals)
		slices.Reverse(o.rivals)
	}
	races := o.rivals[:0]
	for _, rival := range o.rivals {
		if o.precedes(int(rival), i) {
			continue
		}
		clock.Join(&o.clocks[rival])
		if (step.traits|o.log.steps[rival].traits)&Idle == 0 {
			races = append(races, rival)
		}
	}
	return races
}

// precedes reports whether step i is step j or comes before it in the order.
func (o *order) precedes(i, j int) bool { return o.clocks[j].Covers(o.clocks[i].Now()) }

// findRivals sets rivals to enough of the earlier steps that conflict with
// step i for each of the others to precede one of them.
func (o *order) findRivals(i int) {
	step := &o.log.steps[i]
	o.rivals = o.rivals[:0]
	o.addRival(o.global, i)
	if step.traits&(Global|Idle) != 0 {
		for _, latest := range o.latest {
			o.addRival(latest, i)
		}
	}
	o.noteStep(step, i)
	o.enter(step.firstTouch, step.endTouch)
}

// enter tells the objects of the log's touches [first, end), and adds the rivals that those have.
func (o *order) enter(first, end int32) {
	touches := o.log.touches[first:end]
	for i := range touches {
		t := &touches[i]
		touched := o.objects.find(t.object)
		if touched == nil {
			continue // only kept steps touch it
		}
		if !touched.shared {
			agent := o.log.steps[t.step].index + 1
			if touched.owner == 0 || touched.owner == agent {
				touched.owner = agent
				o.listPrivate(touched, first+int32(i))
				continue
			}
			o.share(touched)
		}
		o.use(&touched.users, t)
	}
}

func (o *order) listPrivate(touched *object, touch int32) {
	o.private = append(o.private, privateTouch{touch: touch})
	if touched.last == 0 {
		touched.first = int32(len(o.private))
	} else {
		o.private[touched.last-1].next = int32(len(o.private))
	}
	touched.last = int32(len(o.private))
}

// share enters an object's listed touches. They find no rivals, since each follows those before it.
func (o *order) share(touched *object) {
	touched.shared = true
	for at := touched.first; at != 0; at = o.private[at-1].next {
		o.use(&touched.users, &o.log.touches[o.private[at-1].touch])
	}
}

func (o *order) use(object *spans.Map[users], t *touch) {
	i := int(t.step)
	if o.scans != nil && o.useScanned(t, i) {
		return
	}
	first := object.Cut(t.lo, t.hi)
	count := 0
	for span := first; span != nil; span = span.Next(t.hi) {
		count++
		o.addRival(span.Value.write, i)
		reads := span.Value.reads
		if t.write {
			for ; reads != 0; reads = o.reads[reads-1].next {
				o.addRival(o.reads[reads-1].step+1, i)
			}
			continue
		}
		if reads != 0 && o.precedes(int(o.reads[reads-1].step), i) {
			reads = o.reads[reads-1].next
		}
		o.reads = append(o.reads, read{int32(i), reads})
		span.Value.reads = int32(len(o.reads))
	}
	if t.write {
		object.Merge(first, t.hi)
		first.Value = users{write: int32(i) + 1}
	} else if count >= scanFrom && t.readsAll() {
		o.noteScan(t.object, i)
	}
}

func (o *order) addRival(stepPlusOne int32, i int) {
	if stepPlusOne != 0 && !o.precedes(int(stepPlusOne-1), i) {
		o.rivals = append(o.rivals, stepPlusOne-1)
	}
}
