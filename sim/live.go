package sim

import (
	"cmp"
	"errors"
	"math"
	"os"
	"sync"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/suppress"
)

// Live is a set of devices for an ordinary application, safe from any goroutine.
// Calls are served one at a time, and work makes progress when a caller blocks
// or polls.
//
// The simulator cannot see how goroutines synchronise, so it counts them all as
// one host thread, in the order of their calls. It checks device work against
// other device work and against that thread. It does not check one goroutine
// against another, and one goroutine's sync counts for all. Threads started
// with [api.Host.Go] are told apart.
type Live struct {
	settings *settings
	world    *actors.World
	session  *api.Session
	recorder scheduler.Recorder
	findings []Finding
	tally    suppress.Tally
	logErr   error
	close    func() Result
}

// ExplicitThreads is for a front end that knows its threads and their
// synchronisation. It makes each thread with [Live.NewThread], and every call
// inside that thread's [api.Host.Do].
func ExplicitThreads() Option { return func(s *settings) { s.explicitThreads = true } }

// Open starts a live run. Devices move as late as they can, unless [Using] or
// [Replay] says otherwise. The options of a search have no effect.
// STREAMSIM_OPTIONS counts as it does for [Test].
func Open(options ...Option) (*Live, error) {
	s := newSettings(options)
	if !s.explicitThreads { // Such a front end reads the environment itself.
		readEnvironment(s)
	}
	if s.validateRules(); s.err != nil {
		return nil, s.err
	}
	if s.StepLimit != 0 || s.Context != nil || s.Timeout != 0 {
		return nil, errors.New("a live run ends at Close, so it takes no StepLimit, Context or Timeout")
	}
	l := &Live{settings: s, world: actors.NewWorld()}
	l.tally.List = s.suppressions
	l.close = sync.OnceValue(l.finish)
	l.world.Start(&actors.Config{
		Rules: s.Rules, Strategy: l.recorder.Record(s.OneStrategy()), StepLimit: math.MaxInt,
		Detail: true, Word: report.Terms{}.Word, OnFinding: l.found, Sink: s.Sink, KeepMemory: s.KeepMemory,
		ChecksumAt: cmp.Or(s.token, &scheduler.Token{}).Steps,
		Hide:       l.tally.Hide, Live: true, ExplicitThreads: s.explicitThreads,
	})
	l.session = api.NewSession(l.world)
	l.world.Watchdog.Watch(s.HangTimeout, os.Stderr)
	return l, nil
}

func (l *Live) found(f trace.Finding) {
	s := l.settings
	steps, checksum := l.world.Journal.Steps, l.world.Journal.Checksum()
	found := search.Finding{Finding: f, Recording: &search.Recording{Schedule: l.recorder.Schedule(), Steps: steps, Checksum: checksum, Partial: true}}
	if !s.NoAdvice {
		found.Fix = advice.For(f, nil)
	}
	finding := s.publish(found)
	l.findings = append(l.findings, finding)
	s.announce([]Finding{finding})
	if s.reporting.Log != "" {
		l.logErr = cmp.Or(l.logErr, s.reporting.AddToLog(finding.String()+"\n"))
	}
	if s.reporting.Halt {
		halt(finding.String())
	}
}

// Host returns the main thread.
func (l *Live) Host() *api.Host { return l.session.Host() }

// NewThread returns a thread that is ordered after nothing; see [ExplicitThreads].
// It must not be called inside [api.Host.Do].
func (l *Live) NewThread(name string) *api.Host {
	l.world.LiveRun.Lock(nil)
	defer l.world.LiveRun.Unlock()
	return l.session.NewThread(name)
}

// Advance takes one step of the devices, and reports whether there was one to
// take. It is for a caller that waits for a callback by means of its own. It
// must not be called inside [api.Host.Do].
func (l *Live) Advance() bool {
	l.world.LiveRun.Lock(nil)
	defer l.world.LiveRun.Unlock()
	return l.world.LiveRun.Advance()
}

// Close runs the remaining work to its end, withdraws every handle, and returns
// the findings. Later calls return the same.
func (l *Live) Close() Result { return l.close() }

func (l *Live) finish() Result {
	s, w := l.settings, l.world
	w.LiveRun.Lock(nil)
	defer w.LiveRun.Unlock()
	defer w.Watchdog.Unwatch()
	w.LiveRun.Drain(l.session.ReportUnfinished)
	outcome, end := l.session.End(), w.Finish()
	r := Result{
		Findings: l.findings, Err: cmp.Or(end.Err, s.CheckReplay(&end), l.logErr), Suppressed: l.tally.Counts(),
		Executions: 1, Steps: int64(end.Steps), Bound: OneExecution,
		Token: s.tokenOf(search.Record(l.recorder.Schedule(), &end)), Makespan: end.Makespan, Memory: end.Memory,
	}
	for i := range r.Findings {
		r.Verdict, r.Findings[i].Repeats = Failed, end.Findings[i].Repeats
	}
	if !end.Deadlocked {
		r.Outcomes = []Outcome{outcome}
	}
	return r
}
