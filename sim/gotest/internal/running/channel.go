package running

import (
	"reflect"
	"unsafe"

	"github.com/streamsim/streamsim/api"
)

// A Chan is the twin of a real channel, or of a timer's.
type Chan struct {
	*api.Chan[any]
	Timer *api.Timer
	// FromOutside means that it was made outside the execution, where a real goroutine may use it.
	FromOutside bool
}

// MakeChan gives a twin to a channel that the calling thread has just made.
func (r *Run) MakeChan(real reflect.Value, name string) {
	r.attach(real, api.NewChan[any](r.Host(), real.Cap(), api.Named(name)))
}

// attach also arranges for what is left in the twin to be in the real channel afterwards.
func (r *Run) attach(real reflect.Value, simulated *api.Chan[any]) *Chan {
	twin := &Chan{Chan: simulated}
	Set(r, Channel, real.UnsafePointer(), twin)
	r.Defer(func() {
		values, closed := api.Leftovers(simulated)
		if len(values) > 0 || closed {
			restore(bothWays(real), values, closed)
		}
	})
	return twin
}

func restore(real reflect.Value, values []any, closed bool) {
	defer func() { _ = recover() }() // the real channel may have been closed all along
	for _, value := range values {
		real.TrySend(ValueOf(value, real.Type().Elem()))
	}
	if closed {
		real.Close()
	}
}

// ValueOf returns a value that has been through a twin as one of the channel's type.
func ValueOf(value any, element reflect.Type) reflect.Value {
	typed := reflect.New(element).Elem()
	if value != nil {
		typed.Set(reflect.ValueOf(value))
	}
	return typed
}

func bothWays(real reflect.Value) reflect.Value {
	address := real.UnsafePointer()
	return reflect.NewAt(reflect.ChanOf(reflect.BothDir, real.Type().Elem()), unsafe.Pointer(&address)).Elem()
}

// ChanOf returns the twin of a channel that is not nil. One from outside the execution
// lends its contents to its twin. A kernel gets nil for that, and uses the real one.
func (r *Run) ChanOf(real reflect.Value) *Chan {
	twin := Find[Chan](r, Channel, real.UnsafePointer())
	if twin != nil || r.Host() == nil {
		return twin
	}
	values, closed := drain(bothWays(real))
	simulated := api.NewChan[any](r.Host(), max(real.Cap(), len(values)), api.Unowned(), api.Named(
		"of type "+real.Type().String()+", which was made outside the run, where the simulator schedules nothing"))
	api.Preload(simulated, values, closed)
	twin = r.attach(real, simulated)
	twin.FromOutside = true
	return twin
}

func drain(real reflect.Value) (values []any, closed bool) {
	for len(values) <= real.Cap() {
		value, ok := real.TryRecv()
		if !ok {
			return values, value.IsValid()
		}
		values = append(values, value.Interface())
	}
	return values, false
}
