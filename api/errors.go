package api

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
)

// A Code is a class of error, with the number that CUDA gives it.
type Code int

// The codes. [ErrNotReady], [ErrOutOfMemory], [ErrGraphUpdate] and the sticky errors
// that follow a fault are answers rather than mistakes, so they are no findings.
const (
	ErrInvalidValue         Code = 1
	ErrOutOfMemory          Code = 2
	ErrInvalidDirection     Code = 21
	ErrDeviceLost           Code = 46
	ErrInvalidDevice        Code = 101
	ErrInvalidHandle        Code = 400
	ErrIllegalState         Code = 401
	ErrNotReady             Code = 600
	ErrIllegalAddress       Code = 700
	ErrPeerAccessEnabled    Code = 704
	ErrPeerAccessNotEnabled Code = 705
	ErrDeviceAssert         Code = 710
	ErrLaunchFailure        Code = 719
	ErrNotPermitted         Code = 800
	ErrNotSupported         Code = 801
	ErrCaptureUnsupported   Code = 900
	ErrCaptureInvalidated   Code = 901
	ErrCaptureMerge         Code = 902
	ErrCaptureUnmatched     Code = 903
	ErrCaptureUnjoined      Code = 904
	ErrCaptureIsolation     Code = 905
	ErrCaptureImplicit      Code = 906
	ErrCapturedEvent        Code = 907
	ErrCaptureWrongThread   Code = 908
	ErrGraphUpdate          Code = 910
)

var codeText = map[Code]string{
	ErrInvalidValue:         "invalid value",
	ErrOutOfMemory:          "out of memory",
	ErrInvalidDirection:     "invalid copy direction",
	ErrDeviceLost:           "device lost",
	ErrInvalidDevice:        "invalid device",
	ErrInvalidHandle:        "invalid handle",
	ErrIllegalState:         "illegal state",
	ErrNotReady:             "not ready",
	ErrIllegalAddress:       "illegal address",
	ErrPeerAccessEnabled:    "peer access already enabled",
	ErrPeerAccessNotEnabled: "peer access not enabled",
	ErrDeviceAssert:         "device-side assert",
	ErrLaunchFailure:        "launch failure",
	ErrNotPermitted:         "not permitted",
	ErrNotSupported:         "not supported",
	ErrCaptureUnsupported:   "unsupported during capture",
	ErrCaptureInvalidated:   "capture invalidated",
	ErrCaptureMerge:         "captures would merge",
	ErrCaptureUnmatched:     "capture ended on the wrong stream",
	ErrCaptureUnjoined:      "capture unjoined",
	ErrCaptureIsolation:     "dependency crosses the capture",
	ErrCaptureImplicit:      "implicit dependency on a capture",
	ErrCapturedEvent:        "captured event",
	ErrCaptureWrongThread:   "capture ended by the wrong thread",
	ErrGraphUpdate:          "graph update failed",
}

func (c Code) Error() string {
	if text, ok := codeText[c]; ok {
		return text
	}
	return "error " + strconv.Itoa(int(c))
}

func because(code Code, reason string) error { return fmt.Errorf("%s (%w)", reason, code) }

// becausef is because with a format. A buffer or a line among its arguments stays data in a finding.
func becausef(code Code, format string, args ...any) error {
	return actors.Errorf("%w (%w)", actors.Errorf(format, args...), code)
}

// A callError names the call that failed, and its source line.
type callError struct {
	call string
	site *actors.Site
	err  error
}

func (e *callError) Error() string {
	if site := e.site.Position(); site.Line != 0 {
		return fmt.Sprintf("%s at %s: %v", e.call, site, e.err)
	}
	return fmt.Sprintf("%s: %v", e.call, e.err)
}

func (e *callError) Unwrap() error { return e.err }

// misusePanic returns the value to panic with, which is a finding even if the program recovers.
func misusePanic(err error) actors.Misuse {
	actors.WillPanic(err)
	return actors.Misuse{Err: err}
}

// fail makes err the result of a call, without a finding (A40).
func (h *Host) fail(call string, err error) error {
	h.lastError = &callError{call, h.run.w.Here(), err}
	h.run.w.Journal.Note(err)
	return h.lastError
}

// refuse makes err the result of a call, and a finding that cites a rule.
func (h *Host) refuse(call, rule string, err error, others ...actors.Call) error {
	w := h.run.w
	site := w.Here()
	h.lastError = &callError{call, site, err}
	if h.trying == 0 {
		w.Refuse(call, err, rule, site, others...)
	}
	return h.lastError
}

// reject is refuse with a code and a format. It also notes the error on the current step of the trace.
func (h *Host) reject(call, rule string, code Code, format string, args ...any) error {
	err := becausef(code, format, args...)
	h.run.w.Journal.Note(err)
	return h.refuse(call, rule, err)
}

// sticky returns the error that has lost the devices, if there is one (A41).
func (r *run) sticky() error {
	err := r.w.Fault()
	if _, hasCode := errors.AsType[Code](err); err != nil && !hasCode {
		return because(ErrLaunchFailure, err.Error())
	}
	return err
}

// Misuse lets a layer reject one of its own calls as the runtime would: it
// reports a finding, sets the last error, and returns an error that wraps err.
func (h *Host) Misuse(call string, err error) error {
	h = h.owner().enter("Host.Misuse")
	defer h.leave()
	if err == nil {
		err = ErrInvalidValue
	}
	return h.refuse(call, "", err)
}

// Try calls f and returns its error. The calls that this thread has rejected
// meanwhile are no findings.
func (h *Host) Try(f func() error) (err error) {
	defer h.owner().isolateCaller()()
	h = addTrying(h, 1)
	defer func() {
		value := recover()
		addTrying(h, -1)
		if misuse, ok := value.(actors.Misuse); ok {
			err = misuse.Err
		} else if value != nil {
			panic(value)
		}
	}()
	actors.Forgive(func() { err = f() })
	return err
}

func addTrying(h *Host, n int) *Host {
	current := h.owner().enter("Host.Try")
	defer current.leave()
	if n > 0 {
		h = current
	}
	h.trying += n
	return h
}

// Expect is [Host.Try] for a call that must fail with target. Any other result
// is a failed assertion.
func (h *Host) Expect(target error, f func() error) {
	if err := h.Try(f); !errors.Is(err, target) {
		h.Errorf("expected the error %q, got: %v", target, err)
	}
}

// LastError returns and clears the error of this thread's latest failed call.
// A sticky error cannot be cleared (A40, A41).
func (h *Host) LastError() error { return readError(h, true) }

// PeekError is [Host.LastError] without the clearing.
func (h *Host) PeekError() error { return readError(h, false) }

func readError(h *Host, clearIt bool) error {
	h = h.owner().enter("Host.LastError")
	defer h.leave()
	h.step(trace.OpInspect) // so that a fault can come just before it (A42)
	err := h.lastError
	if clearIt {
		h.lastError = nil
	}
	if lost := h.run.sticky(); lost != nil {
		h.run.w.After(h.run.w.Machine.WorkBeforeFault())
		return lost
	}
	return err
}
