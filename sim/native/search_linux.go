package native

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/jobs"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/child"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/remote"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A searcher is a [Search] that has begun.
type searcher struct {
	Search
	options settings.Options
	runner  *remote.Runner
	started time.Time
	pass    *pass
}

func (s Search) begin(ctx context.Context) (*searcher, error) {
	if len(s.Command) == 0 {
		return nil, errors.New("a search needs a program")
	}
	if _, err := exec.LookPath(s.Command[0]); err != nil {
		return nil, err
	}
	s.Options = joinOptions(os.Getenv(settings.OptionsVar), s.Options)
	s.Replay, s.Trace = cmp.Or(s.Replay, os.Getenv(settings.ReplayVar)), cmp.Or(s.Trace, os.Getenv(settings.TraceVar))
	options, err := settings.Parse(s.Options)
	if err != nil {
		return nil, err
	}
	command := child.Command{Context: ctx, Args: s.Command, Timeout: s.Timeout}
	command.Env = append(os.Environ(), settings.OptionsVar+"="+s.Options, settings.ReplayVar+"=", settings.TraceVar+"=")
	if s.Input != nil {
		command.Input = child.NewInput(s.Input)
	}
	scratch, err := os.MkdirTemp("", "streamsim-run-")
	r := &searcher{Search: s, options: options, runner: &remote.Runner{Command: command, Scratch: scratch}, started: time.Now()}
	r.runner.Ended = func(e remote.Execution) string { return r.pass.note(e) }
	return r, err
}

func (r *searcher) end() { _ = os.RemoveAll(r.runner.Scratch) }

func joinOptions(lists ...string) string {
	return strings.Join(slices.DeleteFunc(lists, func(list string) bool { return list == "" }), ",")
}

// Program returns the command as a simulated program, and the options that it must be run with.
func (s Search) Program(ctx context.Context) (program sim.Program, options []sim.Option, cleanUp func(), err error) {
	r, err := s.begin(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	r.pass = &pass{stop: func() {}}
	return r.runner.Program, r.rules(), r.end, nil
}

func (r *searcher) rules() []sim.Option {
	return append(driver.SearchOptions(r.options), r.asProcess(api.Quirks{}), sim.Coroutines(), sim.HangTimeout(0))
}

func (r *searcher) asProcess(quirks api.Quirks) sim.Option {
	p := sim.Process{OutOfTime: r.outOfTime, Quirks: quirks}
	if r.Budget > 0 {
		p.Deadline = r.started.Add(r.Budget)
	}
	return sim.ForProcess(p)
}

func (r *searcher) outOfTime() bool { return r.Budget > 0 && time.Since(r.started) > r.Budget }

// Run runs the search. It is cut short if ctx ends.
func (s Search) Run(ctx context.Context) (Outcome, error) {
	r, err := s.begin(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer r.end()
	if token, _ := scheduler.ParseToken(r.Replay); token.Version == 1 {
		return r.sampleProcesses(ctx, "")
	}
	found := r.search(ctx)
	switch {
	case found.err != nil:
		return Outcome{}, found.err
	case found.unscheduled != "" && !found.hasFinding():
		return r.sampleProcesses(ctx, found.unscheduled)
	case found.Err != nil:
		return Outcome{}, found.Err
	case !found.calledRuntime && len(found.Findings) == 0 && ctx.Err() == nil:
		return Outcome{}, r.nothingChecked()
	}
	outcome, err := r.describe(found)
	if err == nil && r.Trace != "" && ctx.Err() == nil {
		err = r.writeTrace(ctx, found.Token)
	}
	return outcome, err
}

func (r *searcher) nothingChecked() error {
	return fmt.Errorf("nothing was checked: %s made no call of the simulated runtime; "+
		"build it with `streamsim cc`, or link it to the libopenreg.so of `streamsim kit`", r.Command[0])
}

// search returns the pass whose result is to be shown.
func (r *searcher) search(ctx context.Context) *pass {
	if r.Replay != "" {
		return r.run(ctx, &pass{}, sim.Replay(r.Replay))
	}
	options := []sim.Option{sim.MaxExecutions(r.MaxExecutions)}
	if r.All {
		options = append(options, sim.All())
	}
	first := r.run(ctx, &pass{}, r.withShare(options)...)
	if first.Exhaustive && len(first.Findings) == 0 && first.excused != "" && !first.succeeded && r.Share.Count == 0 {
		// A program that can do nothing but give up has failed.
		first = r.run(ctx, &pass{excusesNothing: true}, options...)
	}
	runs := min(cmp.Or(r.MaxExecutions, LeastRuns), LeastRuns)
	switch {
	case first.hasFinding() && r.Share.Count == 0 && !r.All && ctx.Err() == nil:
		// Where work runs late, a thread's write hides its earlier read, and so the first line that lacks a wait.
		first.addFindingsOf(r.run(ctx, &pass{}, sim.Using(scheduler.Eager())))
	case first.hasFinding() || first.timedOut || first.unscheduled != "" || cmp.Or(first.err, first.Err, ctx.Err()) != nil:
	case len(first.Findings) > 0:
		// A program may give up on a symptom before it reaches the race, and a finding says more than that.
		second := r.run(ctx, &pass{ignoresFailures: true}, sim.MaxExecutions(runs))
		if second.hasFinding() {
			return second
		}
	case first.doubt != "":
		// The search has not reached every order, so samples may find more.
		second := r.run(ctx, &pass{}, sim.Sample("pct", runs))
		if len(second.Findings) > 0 {
			return second
		}
		first.Sampled += second.Executions
	}
	usual := first
	first = r.searchAgain(ctx, first, usual.threadsPublish, api.Quirks{Backwards: true}, options)
	first = r.searchAgain(ctx, first, usual.maySeeSpurious, api.Quirks{Spurious: true}, options)
	return r.searchAgain(ctx, first, usual.readClock, api.Quirks{LeapingClock: true}, options)
}

func (r *searcher) withShare(options []sim.Option) []sim.Option {
	if r.Share.Count == 0 {
		return options
	}
	return append(slices.Clip(options), sim.Shard(r.Share.Index, r.Share.Count))
}

// searchAgain searches a program that has a habit on a machine that is unusual in that respect. It returns the pass that has more to say.
func (r *searcher) searchAgain(ctx context.Context, first *pass, h habit, unusual api.Quirks, options []sim.Option) *pass {
	if !h.seen || !first.isClean() {
		return first
	}
	if h.seenByAll {
		options = r.withShare(options)
	}
	second := r.run(ctx, &pass{}, append(slices.Clip(options), r.asProcess(unusual))...)
	if !second.isClean() || first.Exhaustive && !second.Exhaustive {
		return second
	}
	first.Executions += second.Executions
	first.assume(second.assumed)
	first.excused = cmp.Or(first.excused, second.excused)
	return first
}

func (r *searcher) run(ctx context.Context, p *pass, options ...sim.Option) *pass {
	limited, stop := context.WithCancel(ctx)
	defer stop()
	r.pass, p.stop, p.outOfTime, p.interrupted = p, stop, r.outOfTime, ctx.Err
	p.Result = sim.Check(r.runner.Program, slices.Concat(r.rules(), r.Tuning, []sim.Option{sim.Seed(r.Seed), sim.Context(limited)}, options)...)
	p.conclude()
	return p
}

func (r *searcher) describe(p *pass) (Outcome, error) {
	result := jobs.Describe(p.Result, r.Command[0], func(token string) string {
		return r.repeatCommand(r.Options, "streamsim", "run", "--replay", token)
	})
	result.Suppressed = p.suppressed
	if p.Exhaustive && len(p.Findings) == 0 {
		result.Assumes = p.assumptions()
	}
	var err error
	if r.Share.Count > 0 && r.Replay == "" {
		result.Shard = &report.Shard{Index: r.Share.Index, Count: r.Share.Count, All: r.All, Complete: p.Exhaustive}
		result.Shard.Search, err = r.digest()
		result.Exhaustive = p.Exhaustive && r.Share.Count == 1
		result.Conclude()
	}
	if len(p.Findings) == 0 {
		p.output = nil
	}
	return Outcome{result, p.output}, err
}

// repeatCommand returns the shell's line that starts the program with some options, after some other words.
func (r *searcher) repeatCommand(options string, before ...string) string {
	line := shellescape.QuoteCommand(slices.Concat(before, r.Command))
	if options == "" {
		return line
	}
	return settings.OptionsVar + "=" + shellescape.Quote(options) + " " + line
}

// digest identifies a search, so that merge can tell a foreign shard.
func (r *searcher) digest() (string, error) {
	path, err := exec.LookPath(r.Command[0])
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	sum := sha256.Sum256(fmt.Appendf(program, "%q %q %q", r.Build, r.Command[1:], r.Options))
	return fmt.Sprintf("%x", sum[:16]), err
}

// writeTrace runs the execution of a token once more, or else the lazy one.
func (r *searcher) writeTrace(ctx context.Context, token string) error {
	w, err := tracefile.Create(r.Trace)
	if err != nil {
		return err
	}
	defer w.Discard()
	execution := sim.Using(scheduler.Lazy())
	if token != "" {
		execution = sim.Replay(token)
	}
	traced := r.run(ctx, &pass{}, execution, sim.TraceTo(w))
	if err := cmp.Or(ctx.Err(), traced.err, traced.Err); err != nil {
		return err
	}
	return w.Finish(tracefile.Info{Program: r.Command[0], Token: traced.Token})
}

// isProgramsOwn reports whether a finding only says that the program failed.
func isProgramsOwn(f sim.Finding) bool {
	return f.Kind == trace.Assert && strings.HasPrefix(f.Summary, child.FailurePrefix)
}
