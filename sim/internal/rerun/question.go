package rerun

import (
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim/internal/advice"
	"github.com/streamsim/streamsim/sim/internal/search"
)

// A Topic is what a [Question] is about.
type Topic int

// The topics.
const (
	Verdict  Topic = iota // whether one execution has a finding
	Trace                 // all of one execution
	Memory                // what the buffers hold when one execution is stopped
	Failure               // a failing execution, if a short search finds one
	Needless              // the waits that the program can lose
)

// A Question is plain data, so that a program in another process can answer it.
type Question struct {
	Topic Topic
	// Token gives the rules. It also gives the execution, unless Sample or Fork is set.
	Token string
	// Loosely follows the token for as long as it fits, where a replay would refuse it.
	Loosely bool
	Sample  *search.Sample
	Fork    *Fork
	// Steps is the number to stop after for Memory, and the expected number for a Sample.
	Steps         int
	MaxExecutions int64 // of each search for Needless; 0 is the default
}

// An Answer has what its question's topic asks for.
type Answer struct {
	Err        string
	Token      string
	Failed     bool
	Incomplete bool
	Trace      []byte // as a file has it
	Memory     map[trace.ID][]byte
	Savings    advice.Savings
	Fork       *Fork // the question's, with what it met
}

// Strategy returns the one that the question asks for, or nil if its token is to be replayed.
func (q Question) Strategy() (scheduler.Strategy, error) {
	if q.Sample != nil {
		return q.Sample.Strategy(q.Steps), nil
	}
	if q.Fork == nil && !q.Loosely {
		return nil, nil
	}
	token, err := scheduler.ParseToken(q.Token)
	if err != nil {
		return nil, err
	}
	if q.Fork != nil {
		return &forking{Strategy: scheduler.Replay(token.Schedule), Fork: q.Fork, left: q.Fork.Shared}, nil
	}
	return scheduler.Replay(token.Schedule), nil
}

// A Fork follows a token for some steps, then takes a given one, and from there lets each agent go on while it can.
type Fork struct {
	Shared           int   // the steps to follow
	Agent, Agents    int   // who moves then, of how many
	Choices, Offered []int // what it takes at each choice in that step, of how many
}

// nextChoices returns the start of the next way to take the same step, or nil.
func (f *Fork) nextChoices() []int {
	for i, n := range slices.Backward(f.Offered) {
		f.Choices[i]++
		if f.Choices[i] < n {
			return f.Choices[:i+1]
		}
	}
	return nil
}

// forking is the strategy of a fork. It fills in what the fork meets.
type forking struct {
	scheduler.Strategy
	*Fork
	left int // the steps still to follow
}

func (f *forking) Pick(enabled *scheduler.Enabled) int {
	f.left--
	if f.left != -1 {
		return f.Strategy.Pick(enabled)
	}
	f.Strategy, f.Agents = scheduler.Follow(nil, nil), enabled.Len()
	return f.Agent
}

func (f *forking) Choose(n int) int {
	if f.left != -1 {
		return f.Strategy.Choose(n)
	}
	f.Offered = append(f.Offered, n)
	if len(f.Choices) < len(f.Offered) {
		f.Choices = append(f.Choices, 0)
	}
	return f.Choices[len(f.Offered)-1]
}
