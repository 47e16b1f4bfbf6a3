package offload

import (
	"slices"

	"github.com/streamsim/streamsim/api"
)

// A Context is a group of devices, to which queues can belong.
type Context struct {
	devices   []*api.Device
	destroyed *api.Shared[bool]
}

// CreateContext returns a context of one device or more.
func CreateContext(h *api.Host, devices ...*api.Device) (*Context, error) {
	c := enter(h, "CreateContext").require(len(devices) > 0, ErrInvalidSize, "a context needs a device").
		handle(!slices.Contains(devices, nil), "device")
	for _, d := range devices {
		c.require(d != nil && d.Index() >= 0 && d.Index() < h.Devices(), ErrInvalidDevice, "the platform has no such device")
	}
	if c.err != nil {
		return nil, c.err
	}
	return &Context{slices.Clone(devices), api.NewShared(h, false)}, nil
}

// DestroyContext orders nothing. The context's queues and their events may not be used afterwards.
func DestroyContext(h *api.Host, context *Context) error {
	c := enter(h, "DestroyContext").handle(context != nil, "context")
	if c.err != nil {
		return c.err
	}
	var again bool
	context.destroyed.Update(func(destroyed *bool) { again, *destroyed = *destroyed, true })
	return c.require(!again, ErrInvalidContext, "the context has been destroyed").err
}

// ContextDevices is the query OL_CONTEXT_INFO_DEVICES.
func ContextDevices(h *api.Host, context *Context) ([]*api.Device, error) {
	if err := enter(h, "ContextDevices").context(context).err; err != nil {
		return nil, err
	}
	return slices.Clone(context.devices), nil
}

// CreateQueueIn is [CreateQueue] for the revisions of liboffload that have contexts. The device must be one of the context's.
func CreateQueueIn(h *api.Host, context *Context, d *api.Device, opts ...api.Option) (*Queue, error) {
	c := enter(h, "CreateQueueIn").context(context).handle(d != nil, "device")
	if c.err != nil {
		return nil, c.err
	}
	member := slices.ContainsFunc(context.devices, func(own *api.Device) bool { return own.Index() == d.Index() })
	return c.require(member, ErrInvalidDevice, "the device is not in the context").createQueue(context, d, opts)
}

// QueueContext is the query OL_QUEUE_INFO_CONTEXT. It is nil for a queue that [CreateQueue] made.
func QueueContext(h *api.Host, q *Queue) (*Context, error) {
	if err := onQueue(h, "QueueContext", q, (*api.Stream).Check); err != nil {
		return nil, err
	}
	return q.context, nil
}

func (c *call) context(context *Context) *call {
	return c.handle(context != nil, "context").within(context)
}

// within rejects the use of something whose context, if it has one, is gone.
func (c *call) within(context *Context) *call {
	if c.err != nil || context == nil {
		return c
	}
	return c.require(!context.destroyed.Load(), ErrInvalidContext, "the context has been destroyed")
}

func (c *call) queue(q *Queue) *call {
	if q == nil {
		return c.handle(false, "queue")
	}
	return c.within(q.context)
}

func (c *call) event(e *Event) *call {
	if e == nil || e.queue == nil { // A plugin's event has no queue.
		return c.handle(e != nil, "event")
	}
	return c.within(e.queue.context)
}
