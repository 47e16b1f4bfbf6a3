package mailbox

import (
	"slices"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A Channel is the messages from one sender to one actor, in order. At message
// grain it is an agent, whose step delivers its first message.
type Channel struct {
	agent.Agent
	from, to uint64
	queue    []envelope
}

// hold keeps a message in its channel until it is chosen.
func (p *Post) hold(e envelope) {
	c := p.channelFor(e)
	e.inCall = p.inCall
	if e.inCall {
		p.calling++
	}
	c.queue = append(c.queue, e)
	if len(c.queue) == 1 {
		p.roster.Enable(&c.Agent)
	}
}

func (p *Post) channelFor(e envelope) *Channel {
	from, sender := uint64(0), "host"
	if e.from != nil {
		from, sender = e.from.Address, e.from.Info.String()
	}
	for _, c := range p.channels {
		if c.from == from && c.to == e.to.Address {
			return c
		}
	}
	c := &Channel{from: from, to: e.to.Address}
	p.roster.Add(&c.Agent, c, scheduler.ID(scheduler.Mix(from, c.to)|1<<63), scheduler.Message)
	c.Info = p.roster.Journal.Describe(trace.Object{Kind: trace.Channel, Name: sender + " to " + e.to.Info.String(), Agent: uint64(c.ID)})
	p.channels = append(p.channels, c)
	return c
}

// chooseChannel has the strategy choose among the channels that hold a message.
func (p *Post) chooseChannel() *Channel {
	busy := slices.DeleteFunc(slices.Clone(p.channels), func(c *Channel) bool { return len(c.queue) == 0 })
	if len(busy) == 1 {
		return busy[0]
	}
	return busy[p.choose(len(busy))]
}

// Deliver delivers a channel's first message.
func (p *Post) Deliver(c *Channel) {
	e := c.queue[0]
	c.queue = c.queue[1:]
	if len(c.queue) == 0 {
		p.roster.Disable(&c.Agent)
	}
	p.inCall = e.inCall
	if e.inCall {
		p.calling--
	}
	p.queue = append(p.queue, e)
	p.Flush()
}
