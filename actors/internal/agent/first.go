package agent

// A First is the first of several points to be reached. A thread waits for any
// of them by waiting for the First's own point, so there is one kind of wait.
//
// The search must try each of them first. So the step that makes a First reads
// all of its points, and each later step that reaches one writes the First,
// whether or not it comes too late to count.
type First struct {
	*Point
	// Index says which of the points was first, once one has been reached.
	Index int
}

// A candidacy is a point's place among those of a [First].
type candidacy struct {
	first *First
	index int
}

// NewFirst returns the first of the points. Among those that have been reached
// already, that is the one with the lowest index.
func (r *Roster) NewFirst(points []*Point) *First {
	f := &First{Point: r.NewPoint()}
	f.Object = r.NewID()
	r.Journal.Varies()
	for i, p := range points {
		r.Journal.Touch(p.Object, false)
		if p.reached && !f.reached {
			f.Index, f.mark, f.reached = i, p.mark, true
		}
	}
	if f.reached {
		return f
	}
	for i, p := range points {
		p.extras().firsts = append(p.extras().firsts, candidacy{f, i})
	}
	return f
}

// offer tells a First that one of its points has been reached.
func (r *Roster) offer(c candidacy, at *Mark) {
	r.Journal.Varies()
	r.Journal.Touch(c.first.Object, true)
	if !c.first.reached {
		c.first.Index = c.index
		r.Reach(c.first.Point, at)
	}
}
