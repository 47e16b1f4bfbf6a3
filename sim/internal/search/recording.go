package search

import (
	"errors"
	"fmt"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/scheduler"
)

// A Recording names one execution. A replay token is a recording and the rules.
type Recording struct {
	Schedule scheduler.Schedule
	Steps    int
	Checksum uint32 // of those steps
	Partial  bool   // the execution went on after them, or would have
}

// Record returns the recording of an execution that has ended.
func Record(schedule scheduler.Schedule, end *actors.End) *Recording {
	return &Recording{Schedule: schedule, Steps: end.Steps, Checksum: end.Checksum, Partial: end.Cut || end.Interrupted}
}

// OneStrategy returns the strategy of a run that is no search.
func (s *Settings) OneStrategy() scheduler.Strategy {
	if s.Strategy != nil {
		return s.Strategy
	}
	if s.Replay != nil {
		s.replayer = scheduler.Replay(s.Replay.Schedule)
		return s.replayer
	}
	return scheduler.Lazy()
}

// ErrMisfit is the error of a replay that does not take the steps of its recording.
var ErrMisfit = errors.New("the replay token does not fit the program, which has changed or is another one")

// CheckReplay returns an error if [Settings.OneStrategy] replayed a recording,
// and the execution that has ended was another one.
func (s *Settings) CheckReplay(end *actors.End) error {
	if s.replayer == nil {
		return nil
	}
	want := s.Replay
	if end.Steps < want.Steps && (end.Cut || end.Interrupted) {
		return nil
	}
	err := s.replayer.Err()
	checksum := end.PrefixChecksum
	if end.Steps == want.Steps {
		checksum = end.Checksum
	}
	switch {
	case err != nil:
	case end.Steps < want.Steps || end.Steps > want.Steps && !want.Partial:
		err = fmt.Errorf("it is of an execution of %d steps, and this one has %d", want.Steps, end.Steps)
	case checksum != want.Checksum:
		err = fmt.Errorf("its %d steps are not the ones that the program takes", want.Steps)
	default:
		return nil
	}
	return fmt.Errorf("%w: %w", ErrMisfit, err)
}
