package search

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/scheduler"
)

// progress is how far a pass has come. Executions are taken in depth-first order, so
// the position of the last one says which are left. All else that the pass has kept
// of an execution is saved as its position too, and comes back by running it again.
type progress struct {
	Plan plan
	Last savedExecution

	Executions, Steps, Sampled int64
	Paused                     Budget
	SampleSteps                int64
	Longest, PollBound         int
	Gap                        Bound
	Injected                   []bool
	ClockRead                  bool
	Outcomes                   []Outcome

	Repeats  []savedExecution
	Offered  int
	Spacing  uint
	Loops    [][]int
	Findings []savedFinding
}

// A savedExecution has a hash of its steps, which shows whether the program is still the same.
type savedExecution struct {
	Position  []int
	Signature uint64
}

// A savedFinding is one that a search for all findings has made.
type savedFinding struct {
	Token    string // of its schedule
	Position []int
	Sampled  bool
}

// saveEvery bounds the work that is lost if the process is killed.
const saveEvery = 10 * time.Second

// passed notes that the complete search has taken in an execution.
func (c *search) passed(t task, done summary) {
	c.last, c.lastGap = repeat{t, done.signed}, c.gap
	if c.checkpoint != nil && time.Since(c.savedAt) >= saveEvery {
		c.result.Err = c.save()
	}
}

// mayResume reports whether a later sitting could add to the result of a pass.
func (c *search) mayResume() bool {
	stopped := []Bound{ExecutionBudget, StepBudget, TimeBudget, Interrupted}
	return slices.Contains(stopped, c.result.Bound) && (len(c.witnesses) == 0 || c.All)
}

// save writes the progress of the pass, unless it has none of its own.
func (c *search) save() error {
	if c.last.branch == nil {
		return nil
	}
	r := &c.result
	done := &progress{
		Plan: c.plan(), Last: c.last.saved(),
		Executions: r.Executions, Steps: r.Steps, Sampled: r.Sampled, Paused: c.portfolio.paused, SampleSteps: c.portfolio.steps,
		Longest: c.longest, PollBound: r.PollBound, Gap: c.lastGap, Injected: c.injected, Outcomes: c.outcomes.sorted(),
		Offered: c.repeats.offered, Spacing: c.repeats.spacing, ClockRead: c.clockRead,
	}
	for _, kept := range c.repeats.kept {
		done.Repeats = append(done.Repeats, kept.saved())
	}
	for _, loop := range c.loops {
		done.Loops = append(done.Loops, loop.position())
	}
	for _, w := range c.witnesses {
		if !w.replaced && w.Recording != nil {
			token := scheduler.Token{Version: scheduler.TokenVersion, Schedule: w.Recording.Schedule}
			done.Findings = append(done.Findings, savedFinding{token.String(), w.Position, w.sampled})
		}
	}
	c.savedAt = time.Now()
	return c.checkpoint.save(done)
}

func (r repeat) saved() savedExecution { return savedExecution{r.position(), r.hash()} }

// hash is zero for an execution that was cut, which has no signed form.
func (s *signed) hash() (sum uint64) {
	for i := 0; s != nil && i < len(s.steps); i++ {
		sum = scheduler.Mix(sum, s.steps[i])
	}
	return sum
}

// resume takes over the saved progress, and returns those of the tasks, and of their descendants, that are left.
func (c *search) resume(tasks []task, saved *progress) []task {
	x := &resumer{search: c, explorer: c.explorers[0]}
	x.repeat(saved.Last)
	for _, kept := range saved.Repeats {
		if r := x.repeat(kept); r.signed != nil {
			c.repeats.kept, c.repeats.steps = append(c.repeats.kept, r), c.repeats.steps+r.effort()
		}
	}
	for _, position := range saved.Loops {
		t, done := x.runAt(position)
		c.noteLoops(t, done.loops)
	}
	x.restoreFindings(saved.Findings)
	left := x.after(tasks, saved.Last.Position)
	if x.misfit && c.gap != Interrupted {
		c.result.Err, c.gap = c.checkpoint.refuse("the program no longer does what it did"), Interrupted
	}
	r := &c.result
	r.Executions, r.Steps, r.Sampled, r.PollBound = saved.Executions, saved.Steps, saved.Sampled, saved.PollBound
	if c.gap == Interrupted {
		return nil
	}
	c.portfolio.paused, c.portfolio.steps = saved.Paused, saved.SampleSteps
	c.longest, c.gap, c.repeats.offered, c.repeats.spacing = saved.Longest, saved.Gap, saved.Offered, saved.Spacing
	c.clockRead = saved.ClockRead
	c.noteInjections(saved.Injected)
	for _, outcome := range saved.Outcomes {
		c.outcomes.add(hashOutcome(outcome), outcome)
	}
	c.limit = c.limit.after(Budget{r.Executions, r.Steps})
	return left
}

// after returns the limit of a search that has spent some already.
func (b Budget) after(spent Budget) Budget {
	if b.Executions > 0 {
		b.Executions += min(spent.Executions, orNoBound(0)-b.Executions)
	}
	if b.Steps > 0 {
		b.Steps += min(spent.Steps, orNoBound(0)-b.Steps)
	}
	return b
}

// A resumer runs again the executions that saved progress names.
type resumer struct {
	*search
	explorer *explorer
	misfit   bool
}

// perform runs nothing once the search has been interrupted.
func (x *resumer) perform(t task) (summary, []task) {
	if x.gap == Interrupted {
		return summary{}, nil
	}
	done, children := x.explorer.perform(t)
	x.reruns++
	x.misfit = x.misfit || !x.endedBy(done) && (done.diverged || done.broken)
	return done, children
}

func (x *resumer) runAt(position []int) (task, summary) {
	t := task{branch: new(scheduler.Branch)}
	done, children := x.perform(t)
	for _, i := range position {
		if i >= len(children) {
			x.misfit = true
			break
		}
		t = children[i]
		done, children = x.perform(t)
	}
	return t, done
}

func (x *resumer) repeat(saved savedExecution) repeat {
	t, done := x.runAt(saved.Position)
	x.misfit = x.misfit || done.signed.hash() != saved.Signature
	return repeat{t, done.signed}
}

// after returns the tasks, and the descendants of one of them, that come after a position.
func (x *resumer) after(tasks []task, last []int) (left []task) {
	for i, t := range tasks {
		position := t.position()
		if slices.Compare(position, last) > 0 {
			return append(left, tasks[i:]...)
		}
		if len(position) <= len(last) && slices.Equal(position, last[:len(position)]) && !t.alone {
			_, children := x.perform(t)
			left = x.after(children, last)
		}
	}
	return left
}

func (x *resumer) restoreFindings(findings []savedFinding) {
	for _, saved := range findings {
		token, err := scheduler.ParseToken(saved.Token)
		found := x.explorer.witnessesAt(token.Schedule)
		x.misfit = x.misfit || err != nil || len(found) == 0
		for _, w := range found {
			if _, seen := x.seen[w.key]; !seen {
				w.Position, w.sampled = saved.Position, saved.Sampled
				x.seen[w.key], x.witnesses = len(x.witnesses), append(x.witnesses, w)
			}
		}
	}
}
