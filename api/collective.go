package api

import (
	"fmt"
	"reflect"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A collective passes through these stages. Each rank's call is a share. The
// shares that must match, such as every rank's third call, form a round. A round
// runs as a gathering, once, or once for each launch if it was captured.

// A collective is a kind of operation. Its value is the name of its call.
type collective string

const (
	allReduce     collective = "AllReduce"
	reduce        collective = "Reduce"
	reduceScatter collective = "ReduceScatter"
	allGather     collective = "AllGather"
	broadcast     collective = "Broadcast"
	pointToPoint  collective = "Send and Receive"
)

// A signature is what the calls of one round must agree on (A51, A58).
type signature struct {
	kind     collective
	element  reflect.Type
	count    int
	root     int
	op       ReduceOp
	captured bool
}

// A share is one rank's call.
type share struct {
	signature
	comm     *Comm
	stream   *Stream
	dst, src region
	reduce   reducer
	rank     int
	peer     int
	sends    bool

	site      *actors.Site
	call      actors.Call
	step      int // the number of its thread's step that enqueued it; a group's shares have the same
	round     *round
	launches  int
	gathering *gathering // the latest that it has a seat in
}

// A turn names one party's sequence of calls, whose n-th is matched with the n-th of the others.
type turn struct {
	// line is the sender and the receiver, or everyRank for the calls that all ranks make.
	line [2]int
	// seat is the party's place in the line: its rank, or 0 for a sender and 1 for a receiver.
	seat int
}

type roundKey struct {
	line [2]int
	n    int
}

// A round is the n-th calls of all the parties of a line. The search does not
// reorder different ranks' calls, so no caller may be able to tell which came first.
type round struct {
	comm       *Comm
	key        roundKey
	shares     []*share // by seat
	first      *share
	count      int
	mismatched bool
	callers    map[*Host]*share   // the latest call that each thread has made
	gatherings map[int]*gathering // by launch, until all seats are taken
}

var everyRank = [2]int{-1, -1}

func (sh *share) turn() turn {
	switch {
	case sh.kind != pointToPoint:
		return turn{everyRank, sh.rank}
	case sh.sends:
		return turn{[2]int{sh.rank, sh.peer}, 0}
	}
	return turn{[2]int{sh.peer, sh.rank}, 1}
}

func (c *Comm) hash(line [2]int, n int) uint64 {
	return scheduler.Mix(scheduler.Mix(c.id, uint64(line[0])<<32^uint64(line[1]+1)), uint64(n))
}

func (sh *share) touchTurn() {
	t := sh.turn()
	sh.comm.run.w.Journal.Touch(^sh.comm.hash(t.line, t.seat), true)
	sh.comm.run.w.Journal.About(nil, nil, sh.comm.info)
}

// inCallOrder makes the shares wait for the earlier calls of their own ranks. A device
// that runs one collective at a time may take those of different communicators
// in any order, but takes those of one in the order of their calls (A55).
func inCallOrder(shares []*share, after []actors.Dependency) []actors.Dependency {
	for _, sh := range shares {
		c := sh.comm
		c.run.w.Journal.Touch(scheduler.Mix(^c.id, uint64(sh.rank)), true)
		if previous := c.latest[sh.rank]; previous != nil {
			after = append(after, actors.Dependency{Point: previous, Kind: trace.EdgeHeld})
		}
	}
	return after
}

func (sh *share) callName() string {
	switch {
	case sh.kind != pointToPoint:
		return string(sh.kind)
	case sh.sends:
		return "Send"
	}
	return "Receive"
}

func (sh *share) describe() string {
	if sh.comm.info == nil {
		return sh.callName()
	}
	return sh.callName() + " on " + sh.comm.info.Name
}

func (sh *share) String() string {
	text := fmt.Sprintf("rank %d calls %s of %d %v", sh.rank, sh.callName(), sh.count, sh.element)
	switch sh.kind {
	case broadcast:
		text += fmt.Sprint(" from rank ", sh.root)
	case reduce:
		text += fmt.Sprint(" with ", sh.op, " to rank ", sh.root)
	case allReduce, reduceScatter:
		text += fmt.Sprint(" with ", sh.op)
	}
	if sh.captured {
		text += " in a capture"
	}
	return text
}

// takeTurn enters the call in its round.
func (sh *share) takeTurn(h *Host) {
	c, w, t := sh.comm, h.run.w, sh.turn()
	key := roundKey{t.line, c.turns[t]}
	c.turns[t]++
	c.callers[sh.rank] = h
	h.run.noteDriver(sh.stream.device.index, h)
	rd := c.rounds[key]
	if rd == nil {
		rd = c.newRound(key, sh)
	}
	rd.count++
	if rd.count == len(rd.shares) {
		delete(c.rounds, key)
	}
	rd.shares[t.seat], sh.round, sh.call = sh, rd, w.ThisCall("call", sh.site)
	sh.checkOwnThread(h)
	if sh.signature == rd.first.signature {
		return
	}
	rd.mismatched = true
	a, b, rule := rd.first, sh, "A51"
	if a.rank > b.rank {
		a, b = b, a
	}
	if a.captured != b.captured {
		rule = "A58"
	}
	summary := fmt.Sprintf("mismatch in call %d on %s: %v, but %v", key.n+1, title("communicator", c.info), a, b)
	w.Journal.ReportCalls(trace.Misuse, summary, rule, a.call, b.call)
}

// checkOwnThread reports a thread that has made an earlier call of this round
// outside this call's group. That call blocks until this one is made (A53).
func (sh *share) checkOwnThread(h *Host) {
	r := h.run
	// The plain goroutines of a live run are all the main thread, so it may be several.
	if sh.captured || sh.comm.lenient || r.autoLock && h.thread == r.main.thread || r.replaysVersion1() {
		return
	}
	earlier := sh.round.callers[h]
	sh.round.callers[h], sh.step = sh, h.steps
	if earlier == nil || earlier.step == sh.step {
		return
	}
	summary := fmt.Sprintf(
		"deadlock: rank %d's %s can block until rank %d makes its call, which the same thread makes later: put both in one group",
		earlier.rank, earlier.describe(), sh.rank)
	r.w.Journal.ReportCalls(trace.Deadlock, summary, "A53", earlier.call, sh.call)
}

func (c *Comm) newRound(key roundKey, first *share) *round {
	seats := 2
	if key.line == everyRank {
		seats = len(c.ranks)
	}
	rd := &round{comm: c, key: key, first: first, shares: make([]*share, seats), callers: map[*Host]*share{}, gatherings: map[int]*gathering{}}
	c.rounds[key] = rd
	return rd
}

func (rd *round) rankOf(seat int) int {
	if rd.key.line == everyRank {
		return seat
	}
	return rd.key.line[seat]
}

// noteDriver remembers, for a deadlock's report, which thread makes a device's collective calls.
func (r *run) noteDriver(device int, h *Host) {
	if !r.w.Detail || r.replaysVersion1() {
		return
	}
	if r.more().drivers == nil {
		r.rare.drivers = map[int]*Host{}
	}
	r.rare.drivers[device] = h
}

// likelyCaller returns the thread that last called for a rank, on this communicator or else on any, or nil.
func (c *Comm) likelyCaller(rank int) *Host {
	for device, own := range c.ranks {
		if own == rank && c.callers[rank] == nil {
			return c.run.more().drivers[device]
		}
	}
	return c.callers[rank]
}

// A missingCall explains, for a deadlock's report, which party a round still waits for.
type missingCall struct {
	*round
	seat int
}

func (m missingCall) Blame() (what string, who *actors.Agent) {
	c, rank := m.comm, m.rankOf(m.seat)
	if h := c.likelyCaller(rank); h != nil {
		who = &h.thread.Agent
	} else if !c.run.threaded {
		who = &c.run.main.thread.Agent
	}
	if m.shares[m.seat] != nil {
		return fmt.Sprintf("rank %d to launch the graph with its call", rank), who
	}
	call := fmt.Sprint("call ", m.key.n+1)
	if m.key.line != everyRank {
		call = fmt.Sprintf([]string{"Send %d to rank %d", "Receive %d from rank %d"}[m.seat], m.key.n+1, m.rankOf(1-m.seat))
	}
	return fmt.Sprintf("rank %d to make its %s on %s", rank, call, title("communicator", c.info)), who
}
