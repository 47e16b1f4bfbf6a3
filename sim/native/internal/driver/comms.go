//go:build linux

package driver

import (
	"cmp"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
)

// A Member is one rank of a communicator, as an ncclComm_t is.
type Member struct {
	Rank, Ranks, Device int

	comm *api.Comm
}

// A group holds the calls that a thread has made since its outermost ncclGroupStart.
type group struct {
	depth int
	calls []groupedCall
}

type groupedCall struct {
	from Caller
	body func(c call) error
}

// OpenComm returns the handle by which ranks join a new communicator.
func (from Caller) OpenComm() (handle Handle, err error) {
	err = from.serve(func(c call) error {
		handle = c.comms.add(api.OpenComm(c.host))
		return nil
	})
	return handle, err
}

// JoinComm makes a device a rank of a communicator. The handle is good once the call or its group has ended.
func (from Caller) JoinComm(id Handle, device, rank, ranks int) (handle Handle, err error) {
	err = from.serve(withDevice(device, func(c call, d *api.Device) error {
		comm, err := c.comms.get(c, id)
		if err != nil {
			return err
		}
		handle = c.members.add(Member{rank, ranks, device, comm})
		return c.inGroup(func(call) error { return comm.Join(d, rank, ranks) })
	}))
	return handle, err
}

// DescribeMember returns what a rank joined with.
func (from Caller) DescribeMember(handle Handle) (m Member, err error) {
	err = from.serve(func(c call) (err error) {
		m, err = c.members.get(c, handle)
		return err
	})
	return m, err
}

// DestroyMember withdraws a rank's handle. Its work still runs, and nothing is ordered.
func (from Caller) DestroyMember(handle Handle) error {
	return from.serve(func(c call) error {
		var comm *api.Comm
		err := c.members.destroy(c, handle, func(m Member) error {
			comm = m.comm
			return nil
		})
		if err == nil && c.members.find(func(m Member) bool { return m.comm == comm }) == 0 {
			c.checkNoGraphHolds(comm)
		}
		return err
	})
}

// checkNoGraphHolds follows the end of a communicator's last rank, which is when NCCL waits for its graphs.
func (c call) checkNoGraphHolds(comm *api.Comm) {
	if c.graphs.find(func(g graph) bool { return g.Holds(comm) }) != 0 {
		c.host.ReportProblem(trace.Deadlock, "deadlock: "+c.from.Name+" waits until every graph that holds one of the communicator's calls "+
			"has been destroyed; destroy those graphs, and their instances, first", c.host.Act("call"))
	}
}

// inGroup runs body at the end of the thread's group, or now if it is in none.
func (c call) inGroup(body func(c call) error) error {
	if c.group.depth == 0 {
		return body(c)
	}
	c.group.calls = append(c.group.calls, groupedCall{c.from, body})
	return nil
}

// BeginGroup is ncclGroupStart.
func (from Caller) BeginGroup() error {
	return from.serve(func(c call) error {
		c.group.depth++
		c.openGroups++
		return nil
	})
}

// EndGroup is ncclGroupEnd.
func (from Caller) EndGroup() error {
	return from.serve(func(c call) error {
		if c.group.depth == 0 {
			return c.reject(api.ErrIllegalState, "no group has been started")
		}
		c.group.depth--
		c.openGroups--
		if c.group.depth > 0 {
			return nil
		}
		calls := c.group.calls
		c.group.calls = nil
		return c.host.Group(func() (err error) {
			defer c.speakFor(from)
			for _, grouped := range calls {
				c.speakFor(grouped.from)
				err = cmp.Or(err, grouped.body(call{c.Session, c.Thread, grouped.from}))
			}
			return err
		})
	})
}

// speakFor gives the thread's next steps the name and the line of a call.
func (c call) speakFor(from Caller) {
	c.report.call = from.Name
	c.host.At(c.modules.site(from.PC).InRange(c.ranges))
}
