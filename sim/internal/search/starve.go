package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/streamsim/streamsim/scheduler"
)

// Some bugs need a thread to act just as the others finish something, as a cancel
// that meets the last step of its request does. In a long execution, chance seldom
// hits that moment. So some samples hold one thread back until shortly before the
// others run out of work, and then let it go first.

// A lull is a stretch of picks in which a thread is held back, until nothing else can move.
type lull struct{ from, to int }

// A victim is a thread, and the lulls of the execution that always holds it back.
type victim struct {
	id    scheduler.ID
	lulls []lull
}

const (
	maxVictims = 8
	// One sample in so many starves a thread.
	samplesPerStarving = 4
	// A shorter lull is well covered by the other samples.
	shortestLull = 64
)

// starving moves its victim only when nothing else can move. From a given pick
// on, it moves the victim whenever it can, and the others at random.
type starving struct {
	scheduler.Strategy
	victim
	until int

	picks, heldSince int
	threads          []scheduler.ID // the first few that have moved
}

func (s *starving) Pick(enabled *scheduler.Enabled) int {
	s.picks++
	i, canMove := enabled.Find(s.id)
	switch {
	case s.picks > s.until && canMove:
		return i
	case s.picks > s.until:
		return s.Strategy.Pick(enabled)
	case !canMove:
		i, s.heldSince = 0, s.picks
	case enabled.Len() == 1:
		if s.picks-s.heldSince >= shortestLull {
			s.lulls = append(s.lulls, lull{s.heldSince, s.picks})
		}
		s.heldSince = s.picks
	case i == 0:
		i = 1
	default:
		i = 0
	}
	if mover := enabled.At(i); mover.Kind == scheduler.Host && len(s.threads) < maxVictims && !slices.Contains(s.threads, mover.ID) {
		s.threads = append(s.threads, mover.ID)
	}
	return i
}

// Choose takes the ordinary alternative until the victim goes, so that its lulls come as they did.
func (s *starving) Choose(n int) int {
	if s.picks > s.until {
		return s.Strategy.Choose(n)
	}
	return 0
}

// findVictims starves each of the first threads in turn, and reports whether the search goes on.
func (c *search) findVictims() bool {
	p := &c.portfolio
	p.victims = []victim{}
	threads := []scheduler.ID{scheduler.Main}
	for i := 0; i < len(threads) && c.longest > shortestLull; i++ {
		s := &starving{victim: victim{id: threads[i]}, until: math.MaxInt}
		done := p.explorers[0].performAside(s)
		if !c.visitSample(task{sample: c.result.Sampled}, done) {
			return false
		}
		if done.gap != "" {
			break // an unfair schedule of this program has no end
		}
		if i == 0 {
			threads = s.threads
		}
		if len(s.lulls) > 0 {
			p.victims = append(p.victims, s.victim)
		}
	}
	return true
}

// starveOne returns a sample that lets one victim go near the end of one of its lulls.
// Early lulls are the likelier, and so is each shorter distance from the end.
func starveOne(victims []victim, seed uint64) scheduler.Strategy {
	random := rand.New(rand.NewPCG(seed, 0))
	v := victims[random.IntN(len(victims))]
	chosen := v.lulls[int(math.Mod(1/(1-random.Float64())-1, float64(len(v.lulls))))]
	early := math.Pow(float64(chosen.to-chosen.from), random.Float64())
	return &starving{Strategy: scheduler.Random(seed), victim: victim{id: v.id}, until: chosen.to - 1 - int(early)}
}
