// Package offload is LLVM's liboffload on the simulator: in-order queues, and
// events that are recorded once, as they are created (rules E1 to E9). Each
// function is the C function of the same name with the prefix "ol", and a device
// handle is an [api.Device].
//
// A failure wraps an [*Error]. A rejected call is also a misuse finding, unless
// it is made inside [api.Host.Try].
package offload

import (
	"errors"

	"github.com/streamsim/streamsim/api"
)

var users = api.NewGlobal("liboffload users", func(h *api.Host) *api.Shared[int] { return api.NewShared(h, 0) })

// Init starts the library for this run. Calls are counted (E2).
func Init(h *api.Host) {
	users.Get(h).Update(func(n *int) { *n++ })
}

// ShutDown undoes one Init. After the last, calls fail with [ErrUninitialized].
func ShutDown(h *api.Host) error {
	var started bool
	users.Get(h).Update(func(n *int) {
		started = *n > 0
		if started {
			*n--
		}
	})
	c := call{h: h, name: "offload.ShutDown"}
	return c.require(started, ErrUninitialized, "there is no Init to undo").err
}

// A Queue runs its work in order. Nothing orders it against other queues, or
// against the default stream (E3).
type Queue struct {
	stream  *api.Stream
	context *Context // or nil
}

// CreateQueue returns a queue on d. The options, such as [api.Named], describe
// its stream.
func CreateQueue(h *api.Host, d *api.Device, opts ...api.Option) (*Queue, error) {
	return enter(h, "CreateQueue").handle(d != nil, "device").createQueue(nil, d, opts)
}

func (c *call) createQueue(context *Context, d *api.Device, opts []api.Option) (*Queue, error) {
	q := &Queue{context: context}
	err := c.run(ErrInvalidDevice, func() error {
		q.stream = d.NewStream(opts...)
		return q.stream.Check()
	}).err
	if err != nil {
		return nil, err
	}
	return q, nil
}

// DestroyQueue returns at once. The queue's work still runs, and its events stay
// valid (E3).
func DestroyQueue(h *api.Host, q *Queue) error {
	return onQueue(h, "DestroyQueue", q, (*api.Stream).Destroy)
}

// SyncQueue blocks until the work issued to q so far has finished.
func SyncQueue(h *api.Host, q *Queue) error {
	return onQueue(h, "SyncQueue", q, (*api.Stream).Synchronize)
}

// QueueEmpty is olQueryQueue, and the query OL_QUEUE_INFO_EMPTY. True orders as SyncQueue does (E6).
func QueueEmpty(h *api.Host, q *Queue) (empty bool, err error) {
	err = onQueue(h, "QueueEmpty", q, func(s *api.Stream) error { return poll(s.Poll(), &empty) })
	return empty, err
}

func onQueue(h *api.Host, name string, q *Queue, f func(*api.Stream) error) error {
	return enter(h, name).queue(q).run(ErrInvalidQueue, func() error { return f(q.stream) }).err
}

// poll stores the answer of a query, and returns its failure.
func poll(err error, done *bool) error {
	*done = err == nil
	if errors.Is(err, api.ErrNotReady) {
		return nil
	}
	return err
}

// LaunchKernel enqueues a kernel on q, which must be a queue of d (E8).
func LaunchKernel(h *api.Host, q *Queue, d *api.Device, name string, kernel func(*api.Kernel), opts ...api.Option) error {
	c := enter(h, "LaunchKernel").queue(q).handle(d != nil, "device").handle(kernel != nil, "kernel")
	if c.err != nil {
		return c.err
	}
	return c.require(q.stream.Device().Index() == d.Index(), ErrInvalidDevice, "the queue belongs to another device").
		run(ErrInvalidQueue, func() error { return q.stream.Launch(name, kernel, opts...) }).err
}

// LaunchHostFunction enqueues a function that runs on the host, and holds up
// the queue until it returns. It may not call the library (A20, A21).
func LaunchHostFunction(h *api.Host, q *Queue, name string, f func(*api.Host)) error {
	return enter(h, "LaunchHostFunction").queue(q).require(f != nil, ErrInvalidNullPointer, "the function is null").
		run(ErrInvalidQueue, func() error { return q.stream.Callback(name, f) }).err
}

// QueueDevice is the query OL_QUEUE_INFO_DEVICE.
func QueueDevice(h *api.Host, q *Queue) (*api.Device, error) {
	if err := onQueue(h, "QueueDevice", q, (*api.Stream).Check); err != nil {
		return nil, err
	}
	return q.stream.Device(), nil
}

// QueueNativeHandle is the query OL_QUEUE_INFO_NATIVE_HANDLE. Work on the stream is work on the queue.
func QueueNativeHandle(h *api.Host, q *Queue) (*api.Stream, error) {
	if err := onQueue(h, "QueueNativeHandle", q, (*api.Stream).Check); err != nil {
		return nil, err
	}
	return q.stream, nil
}
