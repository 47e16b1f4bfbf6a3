package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/report"
)

// The size of the tree is estimated level by level. A few executions stand for each
// level, and a few of their children for the next. With one for each level this is
// Knuth's method (1975), which GenMC uses. More make it far steadier on a lopsided
// tree (Rubinstein, "Stochastic enumeration method for counting NP-hard problems", 2013).

const (
	// firstWidth is how many executions stand for a level in the first descent. That one also learns their lines.
	firstWidth = 4
	// mostEstimateRuns is past what makes an estimate any better.
	mostEstimateRuns = 4096
	// shownLines and leastShare bound the lines that a result lists.
	shownLines = 4
	leastShare = 0.05
)

// A proxy is a task that stands for several of its level.
type proxy struct {
	task
	weight float64
}

// A descent is one estimate of the executions that are left.
type descent struct {
	size        float64
	depth, runs int
	complete    bool
	byLine      map[trace.Site]float64 // how many executions each line causes, if that was asked for
}

// estimate makes a narrow descent to learn the depth, and then one as wide as there is room for.
func (s *survey) estimate(extent *report.Extent) {
	s.left.Executions = min(s.left.Executions, mostEstimateRuns)
	random := rand.New(rand.NewPCG(s.Sampler.Seed, 0))
	first := descent{byLine: map[trace.Site]float64{}}
	top := s.tasksLeft(&first)
	s.descend(&first, top, random, func() int { return firstWidth })
	// Each level gets a share of what is left, so that a tree which is deeper than it seemed still has an end.
	var wide descent
	s.descend(&wide, top, random, func() int {
		runs := min(s.left.Executions, s.left.Steps/int64(max(s.longest+s.startSteps(), 1)))
		return max(int(runs)/max(first.depth, wide.depth, firstWidth), 1)
	})
	size := wide.size
	if !wide.complete || wide.runs < first.runs {
		size = max(size, first.size)
	}
	extent.Estimate = math.Round(size) + float64(s.result.Executions)
	extent.AtLeast = s.tooDeep || !first.complete && !wide.complete
	extent.Branching = first.chiefLines()
}

// tasksLeft goes down to the search's latest execution, and returns the tasks that come after it.
func (s *survey) tasksLeft(d *descent) (left []proxy) {
	t := task{branch: new(scheduler.Branch)}
	for _, taken := range append(s.last.position(), -1) {
		children, ran := s.expand(t)
		if !ran || taken >= len(children) {
			s.tooDeep = true
			break
		}
		left = append(left, s.inherit(d, proxy{t, 1}, children[taken+1:])...)
		if taken >= 0 {
			t = children[taken]
		}
	}
	return left
}

// expand returns the children of a task, unless the survey is over.
func (s *survey) expand(t task) (children []task, ran bool) {
	if !s.mayRun() {
		return nil, false
	}
	done, children := s.explorer.perform(t)
	return children, s.takeIn(done)
}

// inherit lets each of some children stand for as many as their parent does.
func (s *survey) inherit(d *descent, parent proxy, children []task) []proxy {
	if d.byLine != nil && len(children) > 0 {
		s.blameLines(d, parent, children)
	}
	proxies := make([]proxy, len(children))
	for i, child := range children {
		proxies[i] = proxy{child, parent.weight}
	}
	return proxies
}

// hugeSize keeps an estimate from overflowing.
const hugeSize = 1e250

func (s *survey) descend(d *descent, level []proxy, random *rand.Rand, width func() int) {
	for ; len(level) > 0; d.depth++ {
		for _, p := range level {
			d.size += p.weight
		}
		var next []proxy
		for _, p := range thinOut(level, width(), random) {
			children, ran := s.expand(p.task)
			if !ran || d.size > hugeSize {
				return
			}
			d.runs++
			next = append(next, s.inherit(d, p, children)...)
		}
		level = next
	}
	d.complete = true
}

// thinOut picks at most n of a level, evenly spaced, and weights them to stand for it all.
// It favours those with more room, since a few such hold most of the tree.
func thinOut(level []proxy, n int, random *rand.Rand) (picked []proxy) {
	if len(level) <= n {
		return level
	}
	scores, total := make([]float64, len(level)), 0.0
	for i, p := range level {
		scores[i] = p.weight * float64(1+p.branch.Room())
		total += scores[i]
	}
	spacing := total / float64(n)
	ahead := random.Float64() * spacing
	for i, p := range level {
		hits := 0.0
		for ahead -= scores[i]; ahead < 0; ahead += spacing {
			hits++
		}
		if hits > 0 {
			picked = append(picked, proxy{p.task, p.weight * hits * (spacing / scores[i])})
		}
	}
	return picked
}

// blameLines runs a task again, to learn the lines of the steps that its children are for.
func (s *survey) blameLines(d *descent, parent proxy, children []task) {
	var sites siteList
	s.explorer.again(parent.task, &sites)
	s.reruns++
	for _, child := range children {
		var lines []trace.Site
		for _, step := range child.branch.Causes() {
			if step < len(sites) && sites[step].Line != 0 && !slices.Contains(lines, sites[step]) {
				lines = append(lines, sites[step])
				d.byLine[sites[step]] += parent.weight
			}
		}
	}
}

func (d *descent) chiefLines() []report.Branching {
	lines := []report.Branching{}
	for site, executions := range d.byLine {
		if share := math.Round(100*min(executions/d.size, 1)) / 100; share >= leastShare {
			lines = append(lines, report.Branching{Site: site, Share: share})
		}
	}
	slices.SortFunc(lines, func(a, b report.Branching) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return lines[:min(len(lines), shownLines)]
}

// A siteList keeps the line of each step.
type siteList []trace.Site

func (*siteList) AddObject(trace.Object) {}

func (*siteList) AddFinding(trace.Finding) {}

func (l *siteList) AddStep(s trace.Step) { *l = append(*l, s.Site) }
