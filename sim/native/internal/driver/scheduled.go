//go:build linux

package driver

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/settings"
)

// scheduling is what a session has if its threads are the scheduler's. It is then one
// execution of an ordinary program, whose threads each stand in for one of the process's.
type scheduling struct {
	front     api.FrontEnd
	searching bool                // so findings go to the search, and are not printed
	threads   map[uintptr]*Thread // by the key of their end
	unjoined  []*api.Thread
	pending   pendingTasks
	exited    bool
	exiting   *Thread
	failing   bool // the process is about to crash, or to exit with a status of its own

	watchdogExited bool // the thread that ended it was not the main one, and had slept for long
	clockReadings  int

	maySeeSpurious bool // it has waited for a condition, or tried a weak exchange
	threadsPublish bool // a kernel of several threads has set a flag
	atomics        atomicLog

	hostRaces hostRaces

	doubt  string // the first reason why a search would not be complete
	forced string // the first time that the search was denied other orders, which matters only if there are any

	assumptions []string

	calledRuntime bool
	hasQueries    bool
	failedQueries int
	timedOut      *api.Site // the first wait that was made to, though it might have ended
	slept         time.Duration
	sleepsInARow  int
}

// NeedsLiveRun reports whether a process must keep the system's order of threads, and so a driver of its own.
func NeedsLiveRun(config Config) bool {
	options, err := settings.Parse(config.Getenv(settings.OptionsVar))
	replay := config.Getenv(settings.ReplayVar)
	token, _ := scheduler.ParseToken(replay)
	if config.Framework && sim.IsDirect(replay) { // A framework's direct runs are live.
		return true
	}
	return err == nil && options.SystemThreads || token.Version == 1 || config.Symbols.File(config.Executable).IsGo()
}

// RunDirect is the one execution of a program that was started directly. Serve stands in for
// its main thread. It returns the exit status that the findings call for.
func RunDirect(config Config, serve func(main *Thread)) int {
	s := newSession(config)
	options, err := s.prepare()
	if err != nil {
		return s.report.conclude("", err)
	}
	if !s.replaying {
		options = append(options, sim.ForProcess(sim.Process{Direct: true, Hostile: search.Method(s.options.Schedule) == search.Lazy}))
	}
	options = append([]sim.Option{sim.ForProcess(sim.Process{})}, options...)
	options = append(options, sim.NoAdvice(), sim.Coroutines(), sim.HangTimeout(0), sim.StepLimit(math.MaxInt))
	result := sim.Run(func(h *api.Host) {
		var main *Thread
		main, err = s.attach(h, false)
		if err == nil {
			go s.watchForHangs()
			serve(main)
		}
	}, options...)
	s.closed.Store(true)
	s.explainEnd()
	s.report.sayRepeats(result.Findings)
	if s.scheduling != nil && s.Ending().GaveUp {
		err = cmp.Or(err, s.report.record(settings.Report{TimedOut: true}))
	}
	return s.report.conclude(result.Token, cmp.Or(err, s.explainMisfit(result.Err)))
}

// Attach makes h's execution, which is one of a search, that of a process. It returns the main thread.
func Attach(config Config, h *api.Host) (*Thread, error) {
	s := newSession(config)
	if err := s.readOptions(); err != nil {
		return nil, err
	}
	return s.attach(h, true)
}

// SearchOptions returns the rules that some options ask for.
func SearchOptions(o settings.Options) []sim.Option {
	rules := []sim.Option{sim.Devices(o.Devices)}
	if o.Strict {
		rules = append(rules, sim.Strict())
	}
	if o.SystemMemory {
		rules = append(rules, sim.SystemMemory())
	}
	return rules
}

func (s *Session) attach(h *api.Host, searching bool) (*Thread, error) {
	front := api.FrontEndOf(h)
	s.scheduling = &scheduling{front: front, searching: searching, threads: map[uintptr]*Thread{}}
	s.doubtsQueries = front.Hostile()
	s.options.Strict = front.Strict()
	front.OnFindings(s.report.word, func(f trace.Finding) { s.report.add(sim.Finding{Finding: f}) })
	s.threads.Add(1)
	return &Thread{session: s, host: h, state: new(openRegState)}, s.start(h)
}

// Session returns the session that the thread is part of.
func (t *Thread) Session() *Session { return t.session }

// IsScheduled is false for a live session.
func (s *Session) IsScheduled() bool { return s.scheduling != nil }

// Direct reports whether a scheduled session is the program's only execution.
func (s *Session) Direct() bool { return s.scheduling.front.Direct() }

// Quirks returns those that this execution is to show. A live run has none.
func (s *Session) Quirks() api.Quirks {
	if s.scheduling == nil {
		return api.Quirks{}
	}
	return s.scheduling.front.Quirks()
}

// readingsOfTwoSpans equals kAnnounced in runtime/clocks.cpp.
const readingsOfTwoSpans = 3

// NoteClockRead says that the program's course may depend on how fast time passes.
func (s *Session) NoteClockRead() {
	s.scheduling.clockReadings++
	if s.scheduling.clockReadings == readingsOfTwoSpans {
		s.assume("no bug needs time to pass quickly between some readings of the clock, and slowly between others")
	}
}

// UseOpenReg is called before a scheduled program's first call of OpenReg, which may come after it has started threads.
func (s *Session) UseOpenReg() {
	s.config.OpenReg = true
	s.scheduling.front.UseOpenRegRules()
}

// Doubt notes why a search of the program would not be complete.
func (s *Session) Doubt(reason string) {
	if s.scheduling != nil {
		s.scheduling.doubt = cmp.Or(s.scheduling.doubt, reason)
	}
}

// assume notes something that a verdict would take on trust.
func (s *Session) assume(assumption string) {
	if c := s.scheduling; c != nil && !slices.Contains(c.assumptions, assumption) {
		c.assumptions = append(c.assumptions, assumption)
	}
}

func (s *Session) isConcurrent() bool { return s.threads.Load() > 1 || s.hasTasks }

// finishWork lets the devices catch up, for a reason of ours and not of the program's.
func (s *Session) finishWork(why string) {
	if s.scheduling.front.FinishWork() {
		s.scheduling.forced = cmp.Or(s.scheduling.forced, why)
	}
}

// An Ending is what a search learns from an execution, beside its findings.
type Ending struct {
	Doubt          string // why the search cannot be complete, if there is a reason
	CalledRuntime  bool
	HasFindings    bool
	ReadClock      bool
	MaySeeSpurious bool // it has waited for a condition, or tried a weak exchange
	ThreadsPublish bool // a kernel of several threads has set a flag
	Assumes        []string
	Suppressed     []report.Suppressed
	Err            error // a mistake in the use of streamsim.h
	// GaveUp means that the schedule made a wait time out, or a polling loop run long.
	// A program that then fails may be doing just what it should.
	GaveUp bool
}

// longPolling is more failed queries than the search gives a loop that it has not seen to give up.
const longPolling = 200

func (c *scheduling) polledLong() bool {
	return c.failedQueries > longPolling || c.failedQueries > 1 && c.slept >= longSleep
}

// Ending is for when a scheduled session's execution is over.
func (s *Session) Ending() Ending {
	c := s.scheduling
	s.doubtOrder(cmp.Or(c.hostRaces.held, c.hostRaces.hidden))
	e := Ending{
		Doubt: c.doubt, CalledRuntime: c.calledRuntime, HasFindings: s.report.findings.Load() > 0,
		Suppressed: s.report.suppressed.Counts(), Err: s.report.tests.unended(),
		ReadClock: c.clockReadings > 0, MaySeeSpurious: c.maySeeSpurious, ThreadsPublish: c.threadsPublish, Assumes: c.assumptions,
		GaveUp: c.timedOut != nil || c.watchdogExited || c.front.Quirks().LeapingClock || c.polledLong(),
	}
	if s.isConcurrent() || c.hasQueries {
		e.Doubt = cmp.Or(e.Doubt, c.forced)
	}
	if s.tasks.running.Load() > 0 || s.spinning > 0 {
		e.Doubt = cmp.Or(e.Doubt, exitedInTask)
	}
	if s.openGroups > 0 {
		e.Doubt = cmp.Or(e.Doubt, "an ncclGroupStart has no ncclGroupEnd, so the calls in its group have not run")
	}
	return e
}

const exitedInTask = "the program exited while a kernel or host function was running, so the work left is not checked"

// explainEnd says what a direct run's exit status would leave a mystery.
func (s *Session) explainEnd() {
	c := s.scheduling
	if c == nil {
		return
	}
	if c.exited && (s.tasks.running.Load() > 0 || s.spinning > 0) {
		s.report.say(exitedInTask)
	}
	if c.failing && c.timedOut != nil && c.front.Hostile() {
		s.report.say("the wait at %s was made to time out, as it may on a slow machine; with %s=schedule=eager it would not",
			shortPlace(c.timedOut.Position()), settings.OptionsVar)
	}
}
