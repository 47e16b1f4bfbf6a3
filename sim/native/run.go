package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/settings"
)

// A Trial runs a program that uses one of a [Kit]'s libraries under several
// schedules: the lazy one, the eager one, and then random, PCT and partial-order ones in turn.
// It samples, so finding nothing proves nothing about the schedules left out.
type Trial struct {
	Command   []string
	Schedules int
	Seed      uint64
	Options   string        // added to STREAMSIM_OPTIONS
	Trace     string        // if set, a trace file to write of the run that is returned
	Timeout   time.Duration // for each run; 0 is no limit
}

// A Run is one execution of a [Trial].
type Run struct {
	Number  int    // from 1
	Options string // the STREAMSIM_OPTIONS that it ran with
	Output  []byte // the end of its standard output and error
	Failure string // why it failed, or empty

	final bool
}

// maxOutput is how much of a run's output is kept.
const maxOutput = 1 << 20

// Run returns the first run that has a finding, or else the first that failed, or else the last.
// A program may give up on a symptom before it reaches the race, so only a finding or a timeout ends the trial.
func (t Trial) Run(ctx context.Context) (shown Run, err error) {
	if len(t.Command) == 0 || t.Schedules < 1 {
		return shown, errors.New("a trial needs a program and at least one schedule")
	}
	if os.Getenv(settings.ReplayVar) != "" {
		t.Schedules = 1
	}
	work, err := os.MkdirTemp("", "streamsim-run-")
	if err != nil {
		return shown, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	report, untraced := filepath.Join(work, "report"), t
	untraced.Trace = ""
	for n := 1; n <= t.Schedules && err == nil && !shown.final; n++ {
		if shown.Failure == "" {
			shown, err = t.runOne(ctx, n, report)
		} else if run, err := untraced.runOne(ctx, n, report); err != nil || run.final && t.Trace == "" {
			return run, err
		} else if run.final {
			return t.runOne(ctx, n, report)
		}
	}
	return shown, err
}

func (t Trial) optionsOf(n int) string {
	sample := search.Sampler{Seed: t.Seed}.At(int64(n - 1))
	options := "schedule=" + string(sample.Method)
	if sample.Method.Seeded() {
		options += fmt.Sprint(",seed=", sample.Seed)
	}
	for _, earlier := range []string{t.Options, os.Getenv(settings.OptionsVar)} {
		if earlier != "" {
			options = earlier + "," + options
		}
	}
	return options
}

func (t Trial) runOne(ctx context.Context, n int, reportPath string) (Run, error) {
	run := Run{Number: n, Options: t.optionsOf(n)}
	if _, err := settings.Parse(run.Options); err != nil {
		return run, err
	}
	_ = os.Remove(reportPath) // an earlier run's, if there is one
	limited, cancel := ctx, func() {}
	if t.Timeout > 0 {
		limited, cancel = context.WithTimeout(ctx, t.Timeout)
	}
	defer cancel()

	var output tail
	cmd := exec.CommandContext(limited, t.Command[0], t.Command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	cmd.Env = append(os.Environ(), settings.OptionsVar+"="+run.Options, settings.ReportVar+"="+reportPath)
	if t.Trace != "" {
		cmd.Env = append(cmd.Env, settings.TraceVar+"="+t.Trace)
	}
	err := cmd.Run()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		return run, errors.Join(ctx.Err(), err)
	}
	run.Output = output[max(0, len(output)-maxOutput):]

	report, err := settings.ReadReport(reportPath)
	switch {
	case report.Trouble != "":
		return run, errors.New(report.Trouble)
	case report.Findings > 0:
		run.Failure, run.final = "the checker reported the above", true
	case limited.Err() != nil:
		run.Failure, run.final = fmt.Sprintf("the program was still running after %v", t.Timeout), true
	case !cmd.ProcessState.Success():
		run.Failure = "the program ended with " + cmd.ProcessState.String()
	case errors.Is(err, fs.ErrNotExist):
		return run, fmt.Errorf("nothing was checked: %s made no call of the simulated runtime; "+
			"build it with `streamsim cc`, or link it to the libopenreg.so of `streamsim kit`", t.Command[0])
	default:
		return run, err
	}
	return run, nil
}

// A tail keeps at least the last maxOutput bytes written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	if len(*t) > 2*maxOutput {
		*t = (*t)[:copy(*t, (*t)[len(*t)-maxOutput:])]
	}
	*t = append(*t, p...)
	return len(p), nil
}
