//go:build linux

package driver

import (
	"errors"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// Close runs the work that is left, and returns the exit status that the findings call for.
// A kernel or host function that calls exit cannot wait for itself.
func (s *Session) Close(canWait bool) int {
	if s.deadlocked.Load() {
		return s.report.conclude(s.report.latestToken, nil)
	}
	if !canWait || !s.drain() {
		s.report.say(exitedInTask)
		if s.report.trace != nil {
			return s.report.conclude("", errors.New("no trace is written"))
		}
		return s.report.conclude("", nil)
	}
	s.closed.Store(true)
	result := s.live.Close()
	s.report.sayRepeats(result.Findings)
	return s.report.conclude(result.Token, s.explainMisfit(result.Err))
}

func (s *Session) explainMisfit(err error) error {
	if errors.Is(err, sim.ErrMisfit) && s.hasPlainOldToken && s.hasKernels {
		s.report.say("the token's schedule was followed, but its steps could not be checked, since launches were compiled in another way then")
		return nil
	}
	if errors.Is(err, sim.ErrMisfit) && s.report.dependsOnTiming() {
		return errors.New("the replay token does not fit this run: the timing of host threads, " +
			"or of a wait outside the runtime, was different, or else the program has changed")
	}
	return err
}

func (r *reporter) conclude(token string, trouble error) (status int) {
	config := r.session.config
	for _, count := range r.suppressed.Counts() {
		r.say("%s", count)
	}
	trouble = errors.Join(trouble, r.tests.unended())
	if r.trace != nil {
		if trouble == nil {
			trouble = r.trace.Finish(tracefile.Info{Program: config.Program, Token: token})
		}
		r.trace.Discard()
	}
	if trouble != nil {
		trouble = errors.Join(trouble, r.record(settings.Report{Trouble: trouble.Error()}))
	}
	if findings := r.findings.Load(); findings > 0 {
		if r.rank.setsStatus() {
			status = settings.ExitFindings
		}
		noun := "findings"
		if findings == 1 {
			noun = "finding"
		}
		if !r.reportsToRun() {
			r.say("%s%d %s%s%s", r.rank.prefix(), findings, noun, r.rank.summary(), r.replayAdvice(token))
		}
	}
	if trouble != nil {
		status = settings.ExitTrouble
		r.say("%v", trouble)
	}
	return status
}

// maxShownToken keeps the token of a long random schedule off the terminal.
const maxShownToken = 500

// dependsOnTiming reports whether the system, and not only the schedule, chose the order of the steps.
func (r *reporter) dependsOnTiming() bool {
	return r.session.live != nil && r.session.threads.Load() > 1 || r.ranAlone.Load()
}

func (r *reporter) replayAdvice(token string) string {
	if token == "" {
		return ""
	}
	advice := "; to replay this run, set " + settings.ReplayVar + "=" + token
	if len(token) > maxShownToken {
		advice = "; to repeat this run, keep " + settings.OptionsVar + "=" + r.session.config.Getenv(settings.OptionsVar)
	}
	if r.dependsOnTiming() {
		advice += " (the timing of host threads, and of waits outside the runtime, may differ)"
	}
	return advice
}
