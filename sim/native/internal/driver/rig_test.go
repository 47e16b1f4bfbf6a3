//go:build linux

package driver

import (
	"bytes"
	"cmp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/symbols"
)

// A rig is a session with a pretended process, whose kernels and host functions are Go closures.
type rig struct {
	Caller // the main thread's

	t       *testing.T
	session *Session
	slept   atomic.Int64
	lastPC  uintptr

	mu      sync.Mutex
	stderr  strings.Builder
	kernels []func() KernelResult
	tasks   []func(*Thread)
}

// A setup changes how a rig starts.
type setup struct {
	env        map[string]string
	openReg    bool
	abi        int
	executable string
}

func withOptions(options string) setup {
	return setup{env: map[string]string{settings.OptionsVar: options}}
}

func tryRig(t *testing.T, how setup) (*rig, int) {
	r := &rig{t: t}
	var status int
	r.session, status = Open(Config{
		Process: rigProcess{r}, ABI: cmp.Or(how.abi, settings.ABIVersion), Getenv: func(name string) string { return how.env[name] }, Stderr: rigOutput{r},
		Symbols: new(symbols.Cache), Executable: how.executable, OpenReg: how.openReg, Instrumented: true, SeesThreads: true,
	})
	return r, status
}

func newRig(t *testing.T, how setup) *rig {
	r, status := tryRig(t, how)
	require.Zero(t, status, r.output())
	r.Caller = Caller{Thread: r.session.NewThread(true), Name: "theCall"}
	t.Cleanup(func() { r.session.closed.Store(true) })
	return r
}

// A rigOutput is a rig as its session's standard error.
type rigOutput struct{ *rig }

func (r rigOutput) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stderr.Write(text)
}

func (r *rig) output() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stderr.String()
}

func (r *rig) RunKernel(k KernelTurn) KernelResult {
	r.mu.Lock()
	body := r.kernels[k.Run]
	r.mu.Unlock()
	return body()
}

func (r *rig) RunTask(task Task, as *Thread, _ int) {
	r.mu.Lock()
	body := r.tasks[task.Function]
	r.mu.Unlock()
	body(as)
}

func (r *rig) Compute(uintptr, []byte) {}

func (r *rig) Attempt(Attempt) api.Effect { return api.Failed }
func (r *rig) Modules() []Module          { return nil }
func (r *rig) Activity() Activity {
	return Activity{Concurrent: true, Threads: 1, Slept: time.Duration(r.slept.Load())}
}
func (r *rig) KernelHeap() Span   { return Span{} }
func (r *rig) NoteProtected(Span) {}

func (r *rig) SetGuarded(Span, bool) {}
func (r *rig) NoteFinding()          {}
func (r *rig) Exit()                 { r.session.Close(true) }
func (r *rig) Halt()                 {}

// A rigProcess has the test's own memory.
type rigProcess struct{ *rig }

func (r rigProcess) Map(address, size, protection, flags, file uintptr) (uintptr, error) {
	mapped, err := unix.MmapPtr(int(file), 0, unsafe.Add(nil, address), size, int(protection), int(flags))
	return uintptr(mapped), err
}

func bytesAt(address, size uintptr) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
}

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

func (r rigProcess) Copy(dst, src, size uintptr)    { copy(bytesAt(dst, size), bytesAt(src, size)) }
func (r rigProcess) Read(into []byte, src uintptr)  { copy(into, bytesAt(src, uintptr(len(into)))) }
func (r rigProcess) Write(dst uintptr, from []byte) { copy(bytesAt(dst, uintptr(len(from))), from) }

func (r rigProcess) Fill(dst, size uintptr, value byte) {
	r.Write(dst, bytes.Repeat([]byte{value}, int(size)))
}

func (r rigProcess) Syscall(number uintptr, args ...uintptr) (uintptr, error) {
	var a [3]uintptr
	copy(a[:], args)
	result, _, errno := unix.Syscall(number, a[0], a[1], a[2])
	if errno != 0 {
		return 0, errno
	}
	return result, nil
}

// must returns the result of a call that should succeed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) newStream() Handle { return must(r.CreateStream(false, 0)) }

// hostMemory returns a page of pageable memory.
func (r *rig) hostMemory() uintptr {
	page := must(unix.Mmap(-1, 0, int(pageSize), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON))
	return addressOf(page)
}

// access is one of an instruction of its own.
func (r *rig) access(kind RangeKind, address, size uintptr) []Range {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastPC++
	return []Range{{Span: Span{address, address + size}, PC: r.lastPC, Kind: kind}}
}

func (r *rig) launch(s Handle, body func() KernelResult) {
	r.mu.Lock()
	kernel := Kernel{Run: uintptr(len(r.kernels))}
	r.kernels = append(r.kernels, body)
	r.mu.Unlock()
	require.NoError(r.t, r.Launch(s, kernel, nil))
}

// launchAccess launches a kernel that only touches some bytes.
func (r *rig) launchAccess(s Handle, kind RangeKind, address, size uintptr) {
	ranges := r.access(kind, address, size)
	r.launch(s, func() KernelResult { return KernelResult{Ranges: ranges} })
}

func (r *rig) enqueue(s Handle, body func(*Thread)) {
	r.mu.Lock()
	task := Task{Function: uintptr(len(r.tasks)), Stream: s}
	r.tasks = append(r.tasks, body)
	r.mu.Unlock()
	require.NoError(r.t, r.EnqueueTask(task, false))
}

// expect closes the session, which must have a finding that matches the pattern, or none if that is empty.
func (r *rig) expect(pattern string) {
	r.t.Helper()
	status := r.session.Close(true)
	if pattern == "" {
		assert.Zero(r.t, status)
		assert.Empty(r.t, r.output())
		return
	}
	assert.Equal(r.t, settings.ExitFindings, status)
	assert.Regexp(r.t, pattern, r.output())
}

// bugAndFix runs a program twice: with its bug, which must be found, and with its fix, which must be clean.
func bugAndFix(t *testing.T, pattern string, program func(r *rig, fixed bool)) {
	t.Helper()
	buggy := newRig(t, setup{})
	program(buggy, false)
	buggy.expect(pattern)

	fixed := newRig(t, setup{})
	program(fixed, true)
	fixed.expect("")
}

func bytesTransfer(dst, src, size uintptr, direction int) Transfer {
	return Transfer{Dst: dst, Src: src, Width: size, Height: 1, DstPitch: size, SrcPitch: size, Direction: direction}
}

// These are values of cudaMemcpyKind.
const hostToDevice, deviceToHost, inferred = 1, 2, 4
