package core

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/mailbox"
	"github.com/streamsim/streamsim/actors/trace"
)

// A device owns its memory, its engines and its table of streams. It is its
// streams' parent and supervisor.
type device struct {
	*services
	box   mailbox.Mailbox
	index int
	inUse bool

	allocated int64
	engines   engines
	table
	legacy legacyOrder
	// internalWork is after all that retired internal streams did. No sync waits for it.
	internalWork agent.Mark
}

func (d *device) reset() {
	d.inUse, d.box.Info, d.allocated = false, nil, 0
	d.engines, d.internalWork = engines{}, agent.Mark{}
	d.table.reset()
	d.legacy.reset()
}

func (d *device) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *enqueue:
		if m.done == nil {
			m.done = d.roster.NewPoint()
		}
		d.legacy.order((*item)(m))
		ctx.Send(m.member.box.PID(), m)
	case bind:
		for p := range d.legacy.barrier(m.member) {
			ctx.Send(d.caller, bound{p})
		}
	case bindAll:
		d.bindAll(ctx, m.since)
	case resumed:
		d.changed(m.member)
	case *openStream:
		ctx.Send(d.caller, opened{d.open(ctx, m)})
	case *retired:
		d.retire(m)
	case reserve:
		ctx.Send(d.caller, d.reserve(int64(m)))
	case occupied:
		d.engines.occupy(m.engine, m.until, d.Costs)
	}
}

func (d *device) bindAll(ctx actor.Context, since TableVersion) {
	for _, r := range d.remainsSince(since) {
		ctx.Send(d.caller, bound{r.end})
	}
	for _, m := range d.changedSince(since) {
		ctx.Send(m.box.PID(), watch{})
	}
	ctx.Send(d.caller, d.version)
}

func (d *device) reserve(bytes int64) reserved {
	granted := d.Capacity == 0 || bytes <= d.Capacity-d.allocated
	if granted {
		d.allocated += bytes
	}
	return reserved{d.allocated, granted}
}

// open spawns a stream, or recycles an idle one. Either way the device, as the
// parent, gives it its first state.
func (d *device) open(ctx actor.Context, request *openStream) *member {
	m := d.takeIdle()
	if m == nil {
		m = new(member)
		m.stream = newStream(d, m)
		m.box = &m.stream.box
		d.post.Spawn(ctx, m.stream, m.box)
	}
	spec := &request.spec
	d.add(m, spec.Kind)
	m.entrance, m.info = m.box, nil
	if spec.Kind == Blocking || spec.Kind == Legacy {
		m.entrance = &d.box
	}
	if d.journal.Detail {
		m.info = d.journal.Describe(trace.Object{
			Kind: trace.Stream, Name: spec.Name, Agent: uint64(request.id), Device: d.index,
			Parent: spec.Parent.TraceID(), Legacy: spec.Kind == Legacy, Blocking: spec.Kind == Blocking,
		})
	}
	m.stream.start(request.id, int(spec.Priority), m.info)
	return m
}

func (d *device) retire(r *retired) {
	d.remove(r.member)
	switch {
	case r.member.kind == Internal:
		d.internalWork = d.internalWork.Join(*r.now)
	case r.end != nil:
		d.keepRemains(r.end, d.hosts)
	}
}

// HandleFailure makes the device its streams' supervisor. A restart would wipe
// the queue, so the stream is resumed, and told to go on without the failed kernel.
func (d *device) HandleFailure(_ *actor.ActorSystem, supervisor actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, _, _ any) {
	supervisor.ResumeChildren(child)
	d.post.SendDirect(child, abandon{})
}
