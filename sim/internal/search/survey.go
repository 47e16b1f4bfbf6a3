package search

import (
	"time"

	"github.com/streamsim/streamsim/sim/internal/report"
)

// A survey tells a search that will not finish how large the whole is, and which
// bound it can complete. Its runs are not among the search's executions.
type survey struct {
	*search
	explorer *explorer
	left     Budget
	until    time.Time // zero if there is no deadline
	tooDeep  bool      // it could not reach the search's latest execution
	ended    bool      // the search cannot go on
}

// Each of a survey's two parts may take so much, whatever the size of the search.
var (
	leastSurvey = Budget{Executions: 512, Steps: 200_000}
	mostSurvey  = Budget{Executions: 32_768, Steps: 20_000_000}
)

const (
	// surveyShare is the fraction of its search's work that a survey takes, beyond the least.
	surveyShare = 16
	// surveyMultiple keeps even the least in proportion to a very small budget.
	surveyMultiple = 128
)

func allowance(spent, least, most int64) int64 {
	return min(min(surveyMultiple*spent, least)+spent/surveyShare, most)
}

// surveyIfTimeIsShort surveys once four fifths of a time budget have passed, since nothing
// can run after it. It reports whether the search goes on.
func (c *search) surveyIfTimeIsShort() bool {
	if c.deadlineAt.IsZero() || c.surveyed {
		return true
	}
	left := time.Until(c.deadlineAt)
	if left > c.deadlineAt.Sub(c.startedAt)/5 {
		return true
	}
	return c.survey(left / 4)
}

// survey sets the result's extent, and reports whether the search goes on. Each part may take so long, or any time if that is zero.
func (c *search) survey(each time.Duration) bool {
	if c.Unreduced || c.MessageGrain || c.Share.Count > 1 || c.Samples > 0 || c.last.branch == nil {
		return true
	}
	c.surveyed = true
	s := &survey{search: c, explorer: c.newExplorer()}
	defer s.explorer.release()
	extent := new(report.Extent)
	for _, part := range []func(*report.Extent){s.estimate, s.boundSwitches} {
		s.left.Executions = allowance(c.result.Executions, leastSurvey.Executions, mostSurvey.Executions)
		s.left.Steps = allowance(c.result.Steps, leastSurvey.Steps, mostSurvey.Steps)
		if each != 0 {
			s.until = time.Now().Add(each)
		}
		part(extent)
	}
	c.result.Extent = extent
	return !s.ended
}

// mayRun reports whether the survey has anything left to spend.
func (s *survey) mayRun() bool {
	return !s.ended && !s.outOfTime() && s.left.Executions > 0 && s.left.Steps > 0 && (s.until.IsZero() || time.Now().Before(s.until))
}

// takeIn accounts for a run, and reports whether the search goes on. Its findings count as a sample's do.
func (s *survey) takeIn(done summary) bool {
	s.left.Executions--
	s.left.Steps -= int64(done.effort + s.startSteps())
	s.ended = !s.visitAside(task{sample: s.result.Sampled}, done)
	return !s.ended
}
