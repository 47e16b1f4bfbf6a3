//go:build linux

package driver

import (
	"errors"
	"time"

	"github.com/streamsim/streamsim/api"
)

// Under the lazy schedule a query fails for as long as it may, even if the work is done. Otherwise
// any pause would let it succeed by luck, and count as the sync that the program lacks.
// A loop that really waits must still end, so each line's queries are doubted only this much.
const (
	maxDoubts       = 1000
	maxDoubtedSleep = time.Second
	// maxDoubtedTime is for a loop that pauses in a way that we do not see.
	maxDoubtedTime = 3 * time.Second
)

// doubts is what has become of the queries of one instruction.
type doubts struct {
	failures int
	since    time.Time     // the first failure
	slept    time.Duration // how much the process had slept by then
	// outlasted is set once the line has proved to be a loop that waits. From then on only the first query of a wait is doubted.
	outlasted bool
	waiting   bool // the latest query has failed
}

// query serves a query of a stream or an event.
func (c call) query(poll func() error) error {
	err := c.doubtOrPoll(poll)
	if c.scheduling != nil {
		c.scheduling.hasQueries = true
		if errors.Is(err, api.ErrNotReady) {
			c.scheduling.failedQueries++
		}
	}
	return err
}

func (c call) doubtOrPoll(poll func() error) error {
	if !c.doubtsQueries {
		return poll()
	}
	d := c.doubts[instructionOf(c.from.PC)]
	if d == nil {
		d = new(doubts)
		c.doubts[instructionOf(c.from.PC)] = d
	}
	var err error
	if c.stillDoubts(d) {
		err = c.host.DoubtQueries(poll)
	} else {
		err = poll()
	}
	d.waiting = errors.Is(err, api.ErrNotReady)
	if d.waiting {
		d.failures++
	}
	return err
}

func (s *Session) stillDoubts(d *doubts) bool {
	slept := s.config.Process.Activity().Slept
	if s.scheduling != nil {
		slept = s.scheduling.slept
	}
	switch {
	case d.outlasted:
	case d.failures == 0:
		d.since, d.slept = time.Now(), slept
	case d.failures >= maxDoubts || slept-d.slept >= maxDoubtedSleep:
		d.outlasted = true
	case s.live != nil && time.Since(d.since) >= maxDoubtedTime:
		d.outlasted = true
		s.report.ranAlone.Store(true)
	}
	return !d.outlasted || !d.waiting
}
