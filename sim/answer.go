package sim

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// shortSearch bounds the search for a failing execution, in steps.
const shortSearch = 5_000_000

// Answer is for the streamsim command, whose debugger runs a program again. Programs have no use for it.
func Answer(p Program, q rerun.Question, options ...Option) rerun.Answer {
	options = append(slices.Clip(options), func(s *settings) { s.onFinding, s.Sink, s.KeepMemory = nil, nil, false })
	a, err := answer(p, q, options)
	if err != nil {
		a.Err = err.Error()
	}
	return a
}

func answer(p Program, q rerun.Question, options []Option) (rerun.Answer, error) {
	switch q.Topic {
	case rerun.Failure:
		r := Check(p, append(options, MaxSteps(shortSearch))...)
		return rerun.Answer{Token: r.Token, Failed: r.Verdict == Failed, Incomplete: r.Verdict == Incomplete}, r.Err
	case rerun.Needless:
		return answerNeedless(p, q, options)
	}
	strategy, err := q.Strategy()
	if err != nil {
		return rerun.Answer{}, err
	}
	options = append(options, func(s *settings) { s.Strategy, s.Samples, s.Share, s.token = strategy, 0, search.Share{}, nil })
	if q.Token != "" {
		options = append(options, Replay(q.Token))
	}
	switch q.Topic {
	case rerun.Trace:
		return answerTrace(p, q, options)
	case rerun.Memory:
		options = append(options, StepLimit(q.Steps), KeepMemory())
	}
	r := Run(p, append(options, NoAdvice())...)
	return rerun.Answer{Token: r.Token, Failed: r.Verdict == Failed, Memory: r.Memory}, r.Err
}

func answerTrace(p Program, q rerun.Question, options []Option) (rerun.Answer, error) {
	var file bytes.Buffer
	w := tracefile.NewWriter(&file)
	r := Run(p, append(options, TraceTo(w))...)
	err := cmp.Or(r.Err, w.Finish(tracefile.Info{Token: r.Token}))
	return rerun.Answer{Token: r.Token, Failed: r.Verdict == Failed, Trace: file.Bytes(), Fork: q.Fork}, err
}

func answerNeedless(p Program, q rerun.Question, options []Option) (rerun.Answer, error) {
	if q.MaxExecutions > 0 {
		options = append(options, MaxExecutions(q.MaxExecutions))
	}
	savings, err := Needless(p, options...)
	switch {
	case errors.Is(err, advice.ErrFails):
		return rerun.Answer{Failed: true}, nil
	case errors.Is(err, advice.ErrNotVerified):
		return rerun.Answer{Incomplete: true}, nil
	}
	return rerun.Answer{Savings: savings.internal()}, err
}

// serve answers the command's questions about a test. The test has not been searched, so it must not pass.
func serve(t testing.TB, socket string, p Program, options []Option) {
	t.Helper()
	err := rerun.Serve(socket, t.Name(), func(q rerun.Question) rerun.Answer { return Answer(p, q, options...) })
	t.Errorf("%v", errors.Join(errors.New(rerun.SocketVariable+" is set, so the test has not been searched"), err))
}
