package native

import (
	"cmp"
	"context"
	"fmt"

	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/rerun"
)

// Rerun returns the command as the debugger needs it. It answers until cleanUp is called.
func (s Search) Rerun(ctx context.Context) (program *rerun.Program, cleanUp func(), err error) {
	r, err := s.begin(ctx)
	if err != nil {
		return nil, nil, err
	}
	answer := func(q rerun.Question) rerun.Answer { return r.answer(ctx, q) }
	return &rerun.Program{Name: s.Command[0], Answer: answer}, r.end, nil
}

func (r *searcher) answer(ctx context.Context, q rerun.Question) rerun.Answer {
	limited, stop := context.WithCancel(ctx)
	defer stop()
	p := &pass{stop: stop, interrupted: ctx.Err}
	r.pass = p
	a := sim.Answer(r.runner.Program, q, append(r.rules(), sim.Context(limited))...)
	err := cmp.Or(ctx.Err(), p.err)
	switch {
	case err != nil:
	case p.unscheduled != "":
		err = fmt.Errorf("%s cannot be run again step by step, since %s", r.Command[0], p.unscheduled)
	case q.Token == "" && !p.calledRuntime:
		err = r.nothingChecked()
	case q.Topic == rerun.Needless && !a.Failed && p.doubt != "":
		err = fmt.Errorf("%s: %s", uncontrolled, p.doubt)
	}
	if err != nil {
		return rerun.Answer{Err: err.Error()}
	}
	return a
}
