package litmus

import (
	"errors"

	"github.com/streamsim/streamsim/api"
)

// A declaration that is refused leaves its name as it was. One that fails because
// the devices are lost binds its name, so that later uses get the same sticky error.

func (c *compiler) newStream(st Stream) action {
	c.charge(cost{streams: 1})
	v, options := c.declared(handles, st.Name), []api.Option{api.Named(st.Name)}
	if st.Blocking {
		options = append(options, api.Blocking())
	}
	if st.High {
		options = append(options, api.Priority(-1))
	}
	return func(x *interpreter, h *api.Host) {
		if s := h.CurrentDevice().NewStream(options...); !h.InCallback() {
			x.handles.store(v, s)
		}
	}
}

func (c *compiler) newEvent(st Event) action {
	v := c.declared(handles, st.Name)
	return func(x *interpreter, h *api.Host) {
		if e := h.CurrentDevice().NewEvent(api.Named(v.name)); !h.InCallback() {
			x.handles.store(v, e)
		}
	}
}

func (c *compiler) eventOnStream(eventName, streamName string, call func(*api.Event, *api.Stream)) action {
	event, stream := c.event(eventName), c.stream(streamName)
	return func(x *interpreter, h *api.Host) {
		if e, s := x.event(h, event), x.stream(h, stream); e != nil && s != nil {
			call(e, s)
		}
	}
}

func (c *compiler) sync(st Sync) action {
	if st.Target == "" {
		return func(_ *interpreter, h *api.Host) { _ = h.CurrentDevice().Synchronize() }
	}
	v := c.handle(st.Target)
	return func(x *interpreter, h *api.Host) {
		if target := x.handle(h, v); target != nil {
			_ = target.Synchronize()
		}
	}
}

func (c *compiler) query(st Query) action {
	register, v := c.declared(registers, st.Register), c.handle(st.Target)
	return func(x *interpreter, h *api.Host) {
		target := x.handle(h, v)
		if target == nil {
			return
		}
		if err := target.Poll(); err == nil {
			x.setRegister(h, register, 1)
		} else if errors.Is(err, api.ErrNotReady) {
			x.setRegister(h, register, 0)
		}
	}
}

func (c *compiler) destroy(st Destroy) action {
	v := c.handle(st.Target)
	return func(x *interpreter, h *api.Host) {
		if target := x.handle(h, v); target != nil {
			_ = target.Destroy()
		}
	}
}

func (c *compiler) callback(st Callback) action {
	stream, body := c.stream(st.Stream), c.block(st.Body)
	return func(x *interpreter, h *api.Host) {
		if s := x.stream(h, stream); s != nil {
			_ = s.Callback("", func(h *api.Host) { x.run(h, body) })
		}
	}
}

func (c *compiler) newComm(st Comm) action {
	c.charge(cost{statements: float64(st.Ranks)})
	v := c.declared(comms, st.Name)
	return func(x *interpreter, h *api.Host) {
		devices := make([]*api.Device, st.Ranks)
		for i := range devices {
			devices[i] = h.Device(i)
		}
		if comm := api.NewComm(h, devices, api.Named(v.name), api.Lenient()); !h.InCallback() && st.Ranks <= h.Devices() {
			x.comms.store(v, comm)
		}
	}
}

func (c *compiler) allReduce(st AllReduce) action {
	v := c.use(comms, st.Comm, "a communicator")
	p, _ := c.place(st.Place)
	stream := c.stream(st.Stream)
	return func(x *interpreter, h *api.Host) {
		comm, commOK := bound(h, x.comms, v)
		b, placeOK := x.place(h, p)
		if s := x.stream(h, stream); s != nil && commOK && placeOK {
			_ = api.AllReduce(comm, s, b.cells, b.cells, api.Sum)
		}
	}
}

func (c *compiler) capture(st Capture) action {
	v, stream, site := c.declared(graphs, st.Graph), c.stream(st.Stream), c.site
	before, times := c.cost, max(float64(c.at.scope.times), 1)
	body := c.block(st.Body)
	c.graphCost.statements = max(c.graphCost.statements, (c.cost.statements-before.statements)/times)
	c.graphCost.cellWork = max(c.graphCost.cellWork, (c.cost.cellWork-before.cellWork)/times)

	return func(x *interpreter, h *api.Host) {
		s := x.stream(h, stream)
		began := s != nil && s.BeginCapture(api.CaptureGlobal) == nil
		x.run(h, body)
		if !began {
			return
		}
		h.At(site)
		made, _ := s.EndCapture(api.Named(v.name))
		x.graphs.store(v, graph{made, st.Line})
	}
}

func (c *compiler) replay(st Replay) action {
	c.charge(c.graphCost)
	v, stream := c.use(graphs, st.Graph, "a graph"), c.stream(st.Stream)
	return func(x *interpreter, h *api.Host) {
		g, ok := bound(h, x.graphs, v)
		switch s := x.stream(h, stream); {
		case s == nil || !ok:
		case g.Graph == nil:
			reject(h, v, api.ErrCaptureInvalidated, "its capture at line %d gave no graph", g.line)
		default:
			_ = g.Launch(s)
		}
	}
}
