package api

import (
	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Kernel is a running kernel's [Accessor], and its TestingT for testify. It
// is good until the kernel returns.
type Kernel actors.Running

type kernelBody func(*Kernel)

func (f kernelBody) Run(r *actors.Running) { f((*Kernel)(r)) }

// Launch enqueues a kernel and returns (A2). The kernel runs as one step unless it spins, and
// may use nothing of this package but its buffers and its [Kernel]. If it
// panics, the devices are lost (A41). Launch takes [Static] and [Duration].
//
// A closure captures variables, not their values: copy what the host goes on to change.
func (s *Stream) Launch(name string, kernel func(*Kernel), opts ...Option) error {
	const call = "Stream.Launch"
	h := s.owner().enter(call)
	defer h.leave()
	w := s.run.w
	var task actors.Task
	task.Op, task.Name, task.Body, task.Cost, task.Engine = trace.OpLaunch, name, kernelBody(kernel), w.Costs.KernelTime, actors.Compute
	given := flagsOf(opts)
	task.Static = given&optStatic != 0
	if given&optDuration != 0 {
		task.Cost = h.parse(opts).duration
	}
	if s.run.injecting && h.injects(KernelFault, call, name) {
		task.Body, task.Static = actors.BodyFunc(injectedFault), false
	}
	h.begin(call, name, trace.OpLaunch)
	s.touch(true)
	b, err := s.admit(h, call)
	switch {
	case err != nil:
		return err
	case kernel == nil:
		return h.reject(call, "", ErrInvalidValue, "the kernel is nil")
	case given&^(optStatic|optDuration) != 0:
		return h.accept(call, given, optStatic|optDuration)
	case b != nil:
		b.add(node{task: task})
	default:
		w.Machine.Enqueue(&s.queue, &task)
	}
	return nil
}

func injectedFault(*actors.Running) {
	panic(actors.Fault{Err: because(ErrLaunchFailure, "injected kernel fault"), Injected: true})
}

func (k *Kernel) running(call string) (*actors.Running, *actors.World) {
	r := (*actors.Running)(k)
	if r == nil || actors.WorldOf(r) == nil {
		panic(misused(call, ErrInvalidHandle, "a *Kernel is used outside its kernel"))
	}
	return r, actors.WorldOf(r)
}

// Device returns the index of the device that the kernel runs on.
func (k *Kernel) Device() int {
	r, _ := k.running("Kernel.Device")
	return r.Device()
}

// Errorf reports a failed assertion, and the kernel goes on.
func (k *Kernel) Errorf(format string, args ...any) {
	_, w := k.running("Kernel.Errorf")
	w.Report(trace.Assert, assertion(format, args), "", w.Here())
}

// FailNow fails the execution and ends the kernel.
func (k *Kernel) FailNow() {
	_, w := k.running("Kernel.FailNow")
	w.Abort()
}

// Fail ends the kernel with a device fault. Every later call returns err,
// which should wrap a code such as [ErrDeviceAssert] (A41, A42).
func (k *Kernel) Fail(err error) {
	k.running("Kernel.Fail")
	if err == nil {
		err = ErrLaunchFailure
	}
	actors.WillPanic(err)
	panic(actors.Fault{Err: err})
}

// At attributes the kernel's following accesses to a site.
func (k *Kernel) At(site *Site) {
	r, _ := k.running("Kernel.At")
	r.At(site)
}

// Callback enqueues a host function, which runs as a thread of its own while
// the stream waits (A20). It may use host memory and the host's mutexes, flags,
// channels and variables, but a runtime call in it is misuse (A21). Callback
// takes [AfterFault], [Duration] and [Prompt].
func (s *Stream) Callback(name string, f func(*Host), opts ...Option) error {
	const call = "Stream.Callback"
	h := s.owner().enter(call)
	defer h.leave()
	r, o := s.run, h.parse(opts)
	serial := runsSerially(h, "callbacks")
	h.begin(call, name, trace.OpCallback)
	s.touch(true)
	b, err := s.admit(h, call)
	if b != nil && o.has(optAfterFault) && !r.replaysVersion1() {
		err = s.admitUncaptured(h, call) // A46
	}
	if err == nil {
		err = h.accept(call, o.given, optAfterFault|optDuration|optPrompt)
	}
	if err != nil {
		return err
	}
	if f == nil {
		return h.reject(call, "", ErrInvalidValue, "the function is nil")
	}
	body, prompt := r.body(s.device.index, f), o.has(optPrompt) && r.w.ExplicitThreads
	r.hasCallbacks = true
	n := node{serial: serial, task: actors.Task{
		Op: trace.OpCallback, Name: name, Static: true, Cost: o.duration, AfterFault: o.has(optAfterFault),
		Begin: func(running *actors.Running) { r.w.StartCallback(running, body, prompt) },
	}}
	if b != nil {
		b.add(n)
	} else {
		r.enqueue(&s.queue, &n)
	}
	return nil
}
