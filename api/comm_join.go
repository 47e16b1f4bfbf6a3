package api

import (
	"fmt"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// OpenComm is ncclGetUniqueId: it returns a communicator that has no ranks until they [Comm.Join] it.
// It takes [Named]. If it fails, it sets the last error, and every use of the handle is rejected.
func OpenComm(h *Host, opts ...Option) *Comm {
	const call = "OpenComm"
	h = h.owner().enter(call)
	defer h.leave()
	o := h.parse(opts)
	h.begin(call, o.name, trace.OpCreate)
	c := &Comm{run: h.run, ranks: map[int]int{}, life: neverMade, isJoined: true}
	if h.admit(call) == nil && h.accept(call, o.given, optNamed) == nil {
		c.open(o.name, h.device)
	}
	return c
}

// Join is ncclCommInitRank: it makes d one of so many ranks. It blocks until all have joined, and orders
// the thread after their calls. In a [Host.Group] the group's end does that, so one thread can join for several (A65).
func (c *Comm) Join(d *Device, rank, ranks int) error {
	const call = "Comm.Join"
	h := d.owner().enter(call)
	defer h.leave()
	w := h.run.w
	h.begin(call, "", trace.OpCreate)
	if err := c.check(h.run); err != nil {
		return h.refuse(call, "A65", err)
	}
	// Joins of different ranks and devices commute. If their sizes differ, either order is a finding.
	w.Journal.Touch(scheduler.Mix(c.id+1, uint64(rank)), true)
	w.Journal.Touch(scheduler.Mix(c.id+2, uint64(d.index)), true)
	w.Journal.About(nil, nil, c.info)
	if err := d.admit(h, call); err != nil {
		return err
	}
	if problem := c.refusal(d, rank, ranks); problem != "" {
		return h.reject(call, "A65", ErrInvalidValue, "%s", problem)
	}
	if c.joins == nil {
		c.setSize(ranks)
		for missing := range ranks {
			c.joins = append(c.joins, w.NewPoint(missingJoin{c, missing}))
		}
	}
	c.ranks[d.index] = rank
	w.Reach(c.joins[rank])
	if h.group != nil {
		h.group.joins = append(h.group.joins, c.joins...)
		return nil
	}
	h.await(trace.OpCreate, trace.EdgeHost, c.joins...)
	return nil
}

// refusal returns why a device cannot join as a rank, or "".
func (c *Comm) refusal(d *Device, rank, ranks int) string {
	other, isTaken := c.ranks[d.index]
	switch name := title("communicator", c.info); {
	case !c.isJoined:
		return name + " was made with its ranks"
	case rank < 0 || rank >= ranks:
		return fmt.Sprintf("there is no rank %d among %d", rank, ranks)
	case ranks > c.run.w.Devices:
		return fmt.Sprintf("%d ranks need as many devices, and there are %d", ranks, c.run.w.Devices)
	case c.joins != nil && len(c.joins) != ranks:
		return fmt.Sprintf("another rank has joined %s as one of %d, and not of %d", name, len(c.joins), ranks)
	case c.joins != nil && c.joins[rank].Reached():
		return fmt.Sprintf("%s has a rank %d already", name, rank)
	case isTaken:
		return fmt.Sprintf("device %d is rank %d of %s already", d.index, other, name)
	}
	return ""
}

// isReady reports whether the current thread is ordered after the making of every rank.
func (c *Comm) isReady() bool { return !c.isJoined || c.joins != nil && c.run.w.Behind(c.joins) }

// A missingJoin explains, for a deadlock's report, which rank a communicator still waits for.
type missingJoin struct {
	comm *Comm
	rank int
}

func (m missingJoin) Blame() (what string, who *actors.Agent) {
	return fmt.Sprintf("rank %d to join %s", m.rank, title("communicator", m.comm.info)), nil
}
