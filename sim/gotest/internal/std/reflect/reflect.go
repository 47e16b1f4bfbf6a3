// Package reflect stands in for the standard one's operations on channels. A call
// of a Value's method becomes one of the function named Value and the method.
package reflect

import (
	"reflect"
	"slices"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/gotest/internal/lang"
	"github.com/streamsim/streamsim/sim/gotest/internal/running"
)

// Select is reflect.Select.
func Select(cases []reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	if !api.Simulating() && !api.AnyLiveRun() {
		return reflect.Select(cases)
	}
	erased := make([]lang.Case, len(cases))
	for i, c := range cases {
		erased[i] = lang.Case{Channel: (chan struct{})(nil), Sends: c.Dir == reflect.SelectSend}
		if c.Chan.IsValid() {
			erased[i].Channel = c.Chan.Interface()
		}
		if c.Chan.IsValid() && erased[i].Sends {
			value := reflect.New(c.Chan.Type().Elem()).Elem()
			value.Set(c.Send)
			erased[i].Value = value.Interface()
		}
	}
	fallback := slices.IndexFunc(cases, func(c reflect.SelectCase) bool { return c.Dir == reflect.SelectDefault })
	d := lang.Select(fallback < 0, erased...)
	switch {
	case !d.Simulated:
		chosen, received, ok = reflect.Select(cases)
		erased[chosen].Taken()
		return chosen, received, ok
	case d.Index < 0:
		return fallback, reflect.Value{}, false
	case !erased[d.Index].Sends:
		return d.Index, running.ValueOf(d.Value, cases[d.Index].Chan.Type().Elem()), d.OK
	case !d.OK:
		lang.PanicClosed()
	}
	return d.Index, reflect.Value{}, false
}

func isReal(v reflect.Value) bool {
	return v.Kind() != reflect.Chan || !v.CanInterface() || running.Current() == nil && !api.AnyLiveRun()
}

var orDefault = reflect.SelectCase{Dir: reflect.SelectDefault}

// ValueSend is Value.Send.
func ValueSend(v, x reflect.Value) {
	if isReal(v) {
		v.Send(x)
		return
	}
	Select([]reflect.SelectCase{{Dir: reflect.SelectSend, Chan: v, Send: x}})
}

// ValueTrySend is Value.TrySend.
func ValueTrySend(v, x reflect.Value) bool {
	if isReal(v) {
		return v.TrySend(x)
	}
	chosen, _, _ := Select([]reflect.SelectCase{{Dir: reflect.SelectSend, Chan: v, Send: x}, orDefault})
	return chosen == 0
}

// ValueRecv is Value.Recv.
func ValueRecv(v reflect.Value) (x reflect.Value, ok bool) {
	if isReal(v) {
		return v.Recv()
	}
	_, x, ok = Select([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: v}})
	return x, ok
}

// ValueTryRecv is Value.TryRecv.
func ValueTryRecv(v reflect.Value) (x reflect.Value, ok bool) {
	if isReal(v) {
		return v.TryRecv()
	}
	_, x, ok = Select([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: v}, orDefault})
	return x, ok
}

// ValueClose is Value.Close.
func ValueClose(v reflect.Value) {
	if isReal(v) || !lang.CloseTwin(v.Interface()) {
		v.Close()
	}
}

// ValueLen is Value.Len.
func ValueLen(v reflect.Value) int {
	if isReal(v) {
		return v.Len()
	}
	return lang.Len(v.Interface())
}

// ValueMapKeys is Value.MapKeys.
func ValueMapKeys(v reflect.Value) []reflect.Value {
	keys, r := v.MapKeys(), running.Current()
	if r != nil && v.CanInterface() {
		running.Arrange(r, v.UnsafePointer(), keys, reflect.Value.Interface)
	}
	return keys
}
