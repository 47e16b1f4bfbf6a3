package litmus

import "github.com/streamsim/streamsim/api"

func (c *compiler) register(cond Cond) *variable {
	return c.use(registers, cond.Register, "a register, set by read or query")
}

func (c *compiler) assert(st Assert) action {
	register, cond := c.register(st.Cond), st.Cond
	return func(x *interpreter, h *api.Host) {
		if value := x.registers.load(register); !cond.Holds(value) {
			h.Errorf("%v is false: %s is %d", cond, cond.Register, value)
		}
	}
}

func (c *compiler) branch(st If) action {
	register, cond := c.register(st.Cond), st.Cond
	then, otherwise := c.block(st.Then), c.block(st.Else)
	return func(x *interpreter, h *api.Host) {
		if cond.Holds(x.registers.load(register)) {
			x.run(h, then)
		} else {
			x.run(h, otherwise)
		}
	}
}

func (c *compiler) repeat(st Repeat) action {
	count, body := st.Count, c.block(st.Body)
	if len(body) == 0 {
		count = 0 // an empty body costs nothing, so no limit bounds the loops around it
	}
	return func(x *interpreter, h *api.Host) {
		for range count {
			x.run(h, body)
		}
	}
}

func (c *compiler) thread(st Thread) action {
	site := c.site
	c.charge(cost{threads: 1})
	v, body := c.declared(threads, st.Name), c.block(st.Body)
	return func(x *interpreter, h *api.Host) {
		// Binding a shared name takes a step, which the thread must not overtake.
		var named *api.Flag
		if v.shared {
			named = api.NewFlag(h, api.Named("start of "+v.name))
		}
		x.threads.store(v, h.Go(func(h *api.Host) {
			h.At(site)
			if named != nil {
				named.Await()
			}
			x.run(h, body)
		}, api.Named(v.name)))
		if named != nil {
			named.Signal()
		}
	}
}

func (c *compiler) joinThread(st Join) action {
	v := c.use(threads, st.Thread, "a thread")
	return func(x *interpreter, h *api.Host) {
		if t, ok := bound(h, x.threads, v); ok {
			_ = t.Join()
		}
	}
}
