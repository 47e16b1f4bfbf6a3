//go:build linux

package calls

import (
	"syscall"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/native/internal/driver"
	"github.com/streamsim/streamsim/sim/native/internal/wire"
)

// The commands, as in abi.h. Each is a message's first word, and runtime/commands.cpp carries it out.
const (
	commandCopy = iota
	commandFill
	commandRead
	commandWrite
	commandMap
	commandSyscall
	commandRunKernel
	commandRunTask
	commandStartTask
	commandAwaitTask
	commandModules
	commandNoteProtected
	commandSetGuarded
	commandNoteFinding
	commandExit
	commandHalt
	commandCompute
	commandReply
	commandExitAtOnce
	commandStartWorker
	commandAttempt
	commandDrain
	// Commands is how many there are.
	Commands
)

// A Link takes commands to the program, which carries them out in order.
type Link interface {
	// Ask returns the command's answer, which is good until the next Ask.
	Ask(command wire.Message) wire.Message
	// Tell may return before the command has been carried out, as long as none of the program's own code runs first.
	Tell(command wire.Message)
}

// A Process is the part of a [driver.Process] that is the same wherever the program runs.
type Process struct {
	Link       Link
	Executable string // the path of the module that has no name
	heap       driver.Span
}

// longestPiece bounds the bytes in one message, so that a large copy is not held several times over.
const longestPiece = 1 << 20

// Copy implements [api.AddressSpace].
func (p *Process) Copy(dst, src, size uintptr) { p.Link.Tell(wire.Of(commandCopy, dst, src, size)) }

// Fill implements [api.AddressSpace].
func (p *Process) Fill(dst, size uintptr, value byte) {
	p.Link.Tell(wire.Of(commandFill, dst, size, uintptr(value)))
}

// Read implements [api.AddressSpace].
func (p *Process) Read(into []byte, src uintptr) {
	for at := 0; at < len(into); at += longestPiece {
		answer := p.Link.Ask(wire.Of(commandRead, src+uintptr(at), uintptr(min(len(into)-at, longestPiece))))
		copy(into[at:], answer.Bytes())
	}
}

// Write implements [api.AddressSpace].
func (p *Process) Write(dst uintptr, from []byte) {
	for at := 0; at < len(from); at += longestPiece {
		command := wire.Of(commandWrite, dst+uintptr(at))
		command.PutBytes(from[at:min(at+longestPiece, len(from))])
		p.Link.Tell(command)
	}
}

// Map implements [driver.Process].
func (p *Process) Map(address, size, protection, flags, file uintptr) (uintptr, error) {
	return p.askSystem(wire.Of(commandMap, address, size, protection, flags, file))
}

// Syscall implements [driver.Process].
func (p *Process) Syscall(number uintptr, args ...uintptr) (uintptr, error) {
	command := wire.Of(commandSyscall, number)
	command.Put(args...)
	return p.askSystem(command)
}

func (p *Process) askSystem(command wire.Message) (uintptr, error) {
	answer := p.Link.Ask(command)
	if answer.Empty() {
		return 0, syscall.ESRCH
	}
	result, errno := answer.Word(), syscall.Errno(answer.Word())
	if errno != 0 {
		return 0, errno
	}
	return result, nil
}

// RunKernel implements [driver.Process].
func (p *Process) RunKernel(turn driver.KernelTurn) driver.KernelResult {
	command := wire.Of(commandRunKernel, turn.Run)
	for _, size := range append(turn.Grid[:], turn.Block[:]...) {
		command.Put(uintptr(size))
	}
	command.Put(turn.Shared, turn.Resumed, turn.Patience, uintptr(len(turn.Arguments)))
	command.PutBytes(turn.Arguments)
	command.Put(turn.NewFlags...)
	answer := p.Link.Ask(command)
	p.heap = driver.Span{Begin: answer.Word(), End: answer.Word()}
	result := driver.KernelResult{Fault: answer.Int(), Reason: answer.Text(), PC: answer.Word(), Suspended: answer.Word(), Stuck: answer.Bool()}
	// The driver asks for more while it checks them.
	result.Ranges = append(result.Ranges, wire.Array[driver.Range](&answer)...)
	result.Signals = append(result.Signals, wire.Array[driver.Signal](&answer)...)
	return result
}

// Compute implements [driver.Process].
func (p *Process) Compute(function uintptr, closure []byte) {
	command := wire.Of(commandCompute, function)
	command.PutBytes(closure)
	p.Link.Tell(command)
}

// KernelHeap implements [driver.Process].
func (p *Process) KernelHeap() driver.Span { return p.heap }

// RunTask returns the command that calls a host function, whose own requests then come with the given handle.
func RunTask(t driver.Task, thread uintptr, status int) wire.Message {
	return wire.Of(commandRunTask, t.Invoke, t.Function, t.Data, uintptr(t.Stream), thread, uintptr(status))
}

// StartTask serves [driver.TaskStarter]. The task's own requests come with the given handle.
func StartTask(link Link, t driver.Task, thread uintptr) (awaitEnd func()) {
	answer := link.Ask(wire.Of(commandStartTask, t.Invoke, t.Function, t.Data, uintptr(t.Stream), thread))
	token := answer.Word()
	if token == 0 {
		return nil
	}
	return func() { link.Tell(wire.Of(commandAwaitTask, token)) }
}

// Modules implements [driver.Process].
func (p *Process) Modules() (modules []driver.Module) {
	for answer := p.Link.Ask(wire.Of(commandModules)); !answer.Empty(); {
		m := driver.Module{
			Path: answer.Text(), Span: driver.Span{Begin: answer.Word(), End: answer.Word()},
			Bias: answer.Word(), Data: answer.Word(), Loaded: append([]driver.Span(nil), wire.Array[driver.Span](&answer)...), Instrumented: answer.Bool(),
		}
		if m.Path == "" {
			m.Path = p.Executable
		}
		modules = append(modules, m)
	}
	return modules
}

// NoteProtected implements [driver.Process].
func (p *Process) NoteProtected(s driver.Span) {
	p.Link.Tell(wire.Of(commandNoteProtected, s.Begin, s.End))
}

// SetGuarded implements [driver.Process].
func (p *Process) SetGuarded(s driver.Span, guarded bool) {
	p.Link.Tell(wire.Of(commandSetGuarded, s.Begin, s.End, wire.FromBool(guarded)))
}

// NoteFinding implements [driver.Process].
func (p *Process) NoteFinding() { p.Link.Tell(wire.Of(commandNoteFinding)) }

// Halt implements [driver.Process].
func (p *Process) Halt() { p.Link.Tell(wire.Of(commandHalt)) }

// Exit implements [driver.Process].
func (p *Process) Exit() { p.Link.Tell(wire.Of(commandExit)) }

// Attempt implements [driver.Process].
func (p *Process) Attempt(a driver.Attempt) api.Effect {
	answer := p.Link.Ask(wire.Of(commandAttempt, a.Invoke, a.Closure))
	return api.Effect(answer.Int())
}

// Drain returns the accesses that the thread at a port has not told of.
func (p *Process) Drain(port uintptr) []driver.Range {
	answer := p.Link.Ask(wire.Of(commandDrain, port))
	return wire.Array[driver.Range](&answer)
}

// Reply returns the command that ends a scheduled thread's call.
func Reply(results wire.Message) wire.Message {
	return wire.Of(append([]uintptr{commandReply}, results.Words...)...)
}

// ExitAtOnce returns the command that ends a scheduled process wherever it is.
func ExitAtOnce(status int) wire.Message { return wire.Of(commandExitAtOnce, uintptr(status)) }

// StartWorker returns the command that starts a thread for host functions. The answer is the number of its port.
func StartWorker() wire.Message { return wire.Of(commandStartWorker) }
