package api

import (
	"fmt"
	"time"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// A gathering is one run of a round on the devices. A captured round has one for each launch.
type gathering struct {
	*round
	meeting *actors.Meeting
	seats   []*seat
	taken   int
	// enqueued has, by seat, the step that takes the seat. It is nil unless stalls are on.
	enqueued []*actors.Point
	data     []byte // what Read has collected, for Write to hand out
}

// A seat is a share's place in a gathering.
type seat struct {
	*share
	gathering  *gathering
	item       *actors.Point
	hasCompany bool // its item has other seats
}

// takeSeat gives the share its place in the gathering of its next launch.
func (sh *share) takeSeat() *seat {
	rd, launch, place := sh.round, sh.launches, sh.turn().seat
	sh.launches++
	if sh.captured {
		sh.touchTurn() // clones of a graph share its collectives
	}
	g := rd.gatherings[launch]
	if g == nil {
		g = rd.newGathering(launch)
	}
	g.taken++
	if g.taken == len(g.seats) {
		delete(rd.gatherings, launch)
	}
	if g.enqueued != nil {
		rd.comm.run.w.Reach(g.enqueued[place])
	}
	sh.gathering, g.seats[place] = g, &seat{share: sh, gathering: g}
	return g.seats[place]
}

func (rd *round) newGathering(launch int) *gathering {
	w := rd.comm.run.w
	g := &gathering{round: rd, seats: make([]*seat, len(rd.shares))}
	id := scheduler.Mix(rd.comm.hash(rd.key.line, rd.key.n), uint64(launch))
	g.meeting = actors.NewMeeting(actors.MeetingSpec{ID: id, Seats: len(g.seats), Host: g})
	if w.Stalls {
		for seat := range g.seats {
			g.enqueued = append(g.enqueued, w.NewPoint(missingCall{rd, seat}))
		}
	}
	rd.gatherings[launch] = g
	return g
}

// enqueueCollectives puts the shares of a node into a queue, and returns their end.
// They wait for their peers together, except that those to one peer take turns (A54).
func (r *run) enqueueCollectives(q *actors.Stream, n *node, after []actors.Dependency) *actors.Point {
	together, sequences := r.splitByPeer(n.shares)
	if len(sequences) == 0 {
		return r.enqueueSeats(q, n.task, together, n.serial, after)
	}
	edge := func(p *actors.Point) actors.Dependency {
		return actors.Dependency{Point: p, Kind: trace.EdgeCollective}
	}
	start := r.w.Machine.EnqueueAfter(q, fenceTask(), after...)
	var ends []actors.Dependency
	for _, sequence := range sequences {
		side := r.w.Machine.NewStream(q.Device(), actors.StreamSpec{Name: q.Info.String(), Kind: actors.Internal, Parent: q.Info})
		end := start
		for _, sh := range sequence {
			task := n.task
			task.Name, task.Site = sh.describe(), sh.site
			end = r.enqueueSeats(&side, task, []*share{sh}, false, []actors.Dependency{edge(end)})
		}
		r.w.Machine.DestroyStream(&side)
		ends = append(ends, edge(end))
	}
	if len(together) > 0 {
		r.enqueueSeats(q, n.task, together, n.serial, nil)
	}
	return r.w.Machine.EnqueueAfter(q, fenceTask(), ends...)
}

// splitByPeer takes out each sequence of two or more sends to one peer, or of receives from one.
func (r *run) splitByPeer(shares []*share) (rest []*share, sequences [][]*share) {
	if len(shares) == 1 || r.replaysVersion1() {
		return shares, nil
	}
	byTurn := map[turn][]*share{}
	for _, sh := range shares {
		byTurn[sh.turn()] = append(byTurn[sh.turn()], sh)
	}
	for _, sh := range shares {
		switch sequence := byTurn[sh.turn()]; {
		case sh.kind != pointToPoint || len(sequence) == 1:
			rest = append(rest, sh)
		case sh == sequence[0]:
			sequences = append(sequences, sequence)
		}
	}
	return rest, sequences
}

// enqueueSeats enqueues one item that attends the gatherings of all the shares, and returns its end.
func (r *run) enqueueSeats(q *actors.Stream, task actors.Task, shares []*share, serial bool, after []actors.Dependency) (end *actors.Point) {
	seats := make([]*seat, len(shares))
	for i, sh := range shares {
		seats[i] = sh.takeSeat()
		seats[i].hasCompany = len(shares) > 1
	}
	task.Begin = func(running *actors.Running) { attend(running, seats) }
	if serial {
		end = r.enqueueAtGate(q, q.Device(), &task, inCallOrder(shares, after))
	} else {
		end = r.w.Machine.EnqueueAfter(q, &task, after...)
	}
	for _, s := range seats {
		s.item = end
		if serial {
			s.comm.latest[s.rank] = end
		}
	}
	return end
}

func attend(running *actors.Running, seats []*seat) {
	for _, s := range seats {
		running.Attend(s.gathering.meeting, actors.Role{Seat: s.turn().seat, Gives: s.gives() && s.src.size() > 0, Takes: s.takes(), Beside: s.hasCompany})
	}
}

func (sh *share) gives() bool {
	switch sh.kind {
	case broadcast:
		return sh.rank == sh.root
	case pointToPoint:
		return sh.sends
	}
	return true
}

func (sh *share) takes() bool { return !sh.sends && (sh.kind != reduce || sh.rank == sh.root) }

// Name implements [actors.MeetingHost].
func (g *gathering) Name() string {
	return fmt.Sprintf("%s %d on %s", g.first.kind, g.key.n+1, g.comm.info)
}

// Absent implements [actors.MeetingHost].
func (g *gathering) Absent(seat int) (why string, item *actors.Point, thread *actors.Agent) {
	if s := g.seats[seat]; s != nil {
		return fmt.Sprintf("rank %d, whose %s is behind other work", s.rank, s.callName()), s.item, nil
	}
	why, thread = missingCall{g.round, seat}.Blame()
	return why, nil, thread
}

// enter gives the next access the line of its own call, if its item is several calls of a group.
func (s *seat) enter(party *actors.Running) {
	if s.hasCompany {
		party.At(s.site)
	}
}

// Read implements [actors.MeetingHost].
func (g *gathering) Read(parties []*actors.Running) {
	for i, s := range g.seats {
		if g.mismatched || !s.gives() || s.src.size() == 0 {
			continue
		}
		s.enter(parties[i])
		parties[i].Access(s.src.memory.block, s.src.lo, s.src.hi, trace.Read)
		if s.reduce != nil && g.data != nil {
			ranks := 0
			if i == len(g.seats)-1 {
				ranks = len(g.seats)
			}
			s.reduce(g.data, s.src.load(), ranks)
			continue
		}
		if g.data == nil {
			g.data = actors.AlignedBytes(int64(s.count) * int64(s.element.Size()))[:0]
		}
		g.data = append(g.data, s.src.load()...)
	}
}

// Write implements [actors.MeetingHost].
func (g *gathering) Write(parties []*actors.Running) time.Duration {
	data, w := g.data, g.comm.run.w
	g.data = nil
	for i, s := range g.seats {
		if data == nil || s.dst.size() == 0 || s.kind == broadcast && s.dst == s.src {
			continue
		}
		s.enter(parties[i])
		parties[i].Access(s.dst.memory.block, s.dst.lo, s.dst.hi, trace.Write)
		if s.kind == reduceScatter {
			s.dst.store(data[int64(s.rank)*s.dst.size():])
		} else {
			s.dst.store(data)
		}
	}
	return transferTime(w, int64(len(data)), w.Costs.LinkBandwidth)
}
