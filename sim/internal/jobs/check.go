// Package jobs does what the streamsim command is asked to do with litmus files:
// check one, test many, or advise on one. The command only reads the flags.
package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// A Check is the search of one litmus program.
type Check struct {
	Program *litmus.Program
	Options []sim.Option // the workers, the budgets and the like

	Replay    string        // if set, the token of the only execution to run
	Method    search.Method // if set, Runs samples stand in for the complete search
	Runs      int64
	All       bool
	Unreduced bool
	Resume    string // if set, the file that the search is saved in
	Share     search.Share
	Build     string // identifies this streamsim, if there is a Share
}

// Run returns the result, and the token of the execution that is worth a trace, if any.
func (c Check) Run(ctx context.Context) (result *report.Result, token string, err error) {
	file := c.Program.File()
	r := c.explore(ctx)
	if errors.Is(r.Err, sim.ErrMisfit) {
		return nil, "", fmt.Errorf("%s: %w; with its trace, 'streamsim diff TRACE FILE' shows at which step", file.Name, r.Err)
	}
	if r.Err != nil {
		return nil, "", fmt.Errorf("%s: %w", file.Name, r.Err)
	}
	result = describe(r, file)
	result.Strategy = string(c.Method)
	if c.Share.Count > 0 {
		result.Shard = &report.Shard{Index: c.Share.Index, Count: c.Share.Count, All: c.All, Search: c.digest(), Complete: r.Exhaustive}
		result.Exhaustive = r.Exhaustive && c.Share.Count == 1
		result.Conclude()
	}
	return result, r.Token, nil
}

func (c Check) explore(ctx context.Context) sim.Result {
	options := append(slices.Clip(c.Options), sim.Context(ctx))
	if c.All {
		options = append(options, sim.All())
	}
	if c.Unreduced {
		options = append(options, sim.Unreduced())
	}
	if c.Resume != "" {
		options = append(options, sim.Resume(c.Resume, c.digest()))
	}
	if c.Share.Count > 0 {
		options = append(options, sim.Shard(c.Share.Index, c.Share.Count))
	}
	switch {
	case c.Replay != "":
		return c.Program.Run(append(options, sim.Replay(c.Replay))...)
	case c.Method != "":
		return c.Program.Sample(string(c.Method), c.Runs, options...)
	case !c.Unreduced && c.Share.Count == 0:
		if r, ok := c.Program.CheckLong(options...); ok && (r.Verdict != sim.Failed || !c.All) {
			return r
		}
	}
	return c.Program.Check(options...)
}

// digest identifies a search, so that merge can tell a foreign shard. Comments
// and spacing do not count, but lines do: findings name them.
func (c Check) digest() string {
	sum := sha256.New()
	bare := *c.Program.File()
	bare.Comment, bare.Expect = "", nil
	_, _ = fmt.Fprintln(sum, c.Build, c.Unreduced, &bare)
	for s := range bare.Body.All() {
		_, _ = fmt.Fprintln(sum, s.Position().Line)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// WriteTrace runs the execution of a token once more, into a trace file. If ctx
// ends first, it writes nothing and returns the context's error.
func WriteTrace(ctx context.Context, program *litmus.Program, token, path string, options ...sim.Option) error {
	w, err := tracefile.Create(path)
	if err != nil {
		return err
	}
	defer w.Discard()
	traced := program.Run(append(options, sim.Replay(token), sim.TraceTo(w), sim.Context(ctx))...)
	if err := cmp.Or(ctx.Err(), traced.Err); err != nil {
		return err
	}
	file := program.File()
	w.SetSource(file.Name, file.Text())
	return w.Finish(tracefile.Info{Program: file.Name, Token: token})
}
