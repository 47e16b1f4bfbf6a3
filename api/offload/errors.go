package offload

import (
	"errors"
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// A Code is an ol_errc_t, by name, because the numbers shift between releases
// (E1). Test for one with [errors.Is].
type Code string

// The codes, without their prefix OL_ERRC_.
const (
	ErrUnknown            Code = "UNKNOWN"
	ErrInvalidNullHandle  Code = "INVALID_NULL_HANDLE"
	ErrInvalidNullPointer Code = "INVALID_NULL_POINTER"
	ErrInvalidArgument    Code = "INVALID_ARGUMENT"
	ErrInvalidSize        Code = "INVALID_SIZE"
	ErrInvalidEnumeration Code = "INVALID_ENUMERATION"
	ErrInvalidDevice      Code = "INVALID_DEVICE"
	ErrInvalidContext     Code = "INVALID_CONTEXT"
	ErrInvalidQueue       Code = "INVALID_QUEUE"
	ErrInvalidEvent       Code = "INVALID_EVENT"
	ErrUninitialized      Code = "UNINITIALIZED"
	ErrOutOfResources     Code = "OUT_OF_RESOURCES"
	ErrUnsupported        Code = "UNSUPPORTED"
)

// Error returns the code's full name.
func (c Code) Error() string { return "OL_ERRC_" + string(c) }

// An Error is a non-null ol_result_t. Get it with [errors.As].
type Error struct {
	Code    Code
	Details string
	cause   error
}

// Error returns the code and the details.
func (e *Error) Error() string { return e.Code.Error() + ": " + e.Details }

// Is reports whether target is the error's code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Unwrap returns the runtime's error, if the failure was the runtime's.
func (e *Error) Unwrap() error { return e.cause }

// A call is one entry into the library. It keeps its first failure, so that a
// function can list its checks in order and then do its work.
type call struct {
	h    *api.Host
	name string
	err  error
}

// enter starts a call that needs the library to be initialised (E2).
func enter(h *api.Host, name string) *call {
	c := &call{h: h, name: "offload." + name}
	return c.require(users.Get(h).Load() > 0, ErrUninitialized, "call Init first")
}

func (c *call) require(ok bool, code Code, details string) *call {
	if c.err == nil && !ok {
		c.err = c.h.Misuse(c.name, &Error{Code: code, Details: details})
	}
	return c
}

func (c *call) handle(ok bool, what string) *call {
	if ok {
		return c
	}
	return c.require(false, ErrInvalidNullHandle, fmt.Sprintf("the %s is null", what))
}

// run makes a runtime call, unless something has failed already. A handle that
// the runtime rejects gives the code stale.
func (c *call) run(stale Code, f func() error) *call {
	if c.err != nil {
		return c
	}
	if err := f(); err != nil {
		c.err = &Error{Code: codeOf(err, stale), Details: err.Error(), cause: err}
	}
	return c
}

func codeOf(err error, stale Code) Code {
	var code api.Code
	errors.As(err, &code)
	switch code {
	case api.ErrInvalidHandle:
		return stale
	case api.ErrInvalidValue, api.ErrInvalidDirection, api.ErrNotReady:
		return ErrInvalidArgument
	case api.ErrInvalidDevice:
		return ErrInvalidDevice
	case api.ErrOutOfMemory:
		return ErrOutOfResources
	case api.ErrNotPermitted, api.ErrCaptureUnsupported:
		return ErrUnsupported
	}
	return ErrUnknown
}
