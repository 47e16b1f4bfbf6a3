package guard

import (
	"fmt"

	"github.com/streamsim/streamsim/api"
)

// A backend is one registration.
type backend struct {
	impl  Impl
	hooks Hooks // may be nil

	// The lock orders nothing: a first use follows Init, and no other first use.
	mu    *api.Mutex
	ready bool
	init  api.Mark
}

type registry = [typeCount]*backend

var registered = api.NewGlobal("guard registry", func(h *api.Host) *api.Shared[registry] {
	return api.NewShared(h, registry{})
})

// A view is what one thread has learnt of the registry. Neither fact is ever
// undone, so later calls cost the search no steps.
type view struct {
	backends registry
	ready    [typeCount]bool
}

var views = api.NewLocal(func() view { return view{} })

// Register makes impl the run's backend for its device type (C1). The hooks may
// be nil if the backend has none, and then nothing is initialised lazily.
func Register(h *api.Host, impl Impl, hooks Hooks) error {
	const call = "guard.Register"
	if impl == nil {
		return h.Misuse(call, fmt.Errorf("%w: the backend is nil", api.ErrInvalidValue))
	}
	t := impl.Type()
	if !t.valid() {
		return h.Misuse(call, fmt.Errorf("%w: %v", ErrDeviceType, t))
	}
	b := &backend{impl: impl, hooks: hooks, mu: api.NewMutex(h, api.Unordered(), api.Named("lazy init"))}
	var taken bool
	registered.Get(h).Update(func(r *registry) {
		taken = r[t] != nil
		if !taken {
			r[t] = b
		}
	})
	if taken {
		return h.Misuse(call, fmt.Errorf("%w for %v", ErrRegistered, t))
	}
	return nil
}

func find(h *api.Host, t DeviceType) *backend {
	if !t.valid() {
		return nil
	}
	v := views.Get(h)
	if v.backends[t] == nil {
		v.backends = registered.Get(h).Load()
	}
	return v.backends[t]
}

// ImplFor returns the backend of a device type, initialised.
func ImplFor(h *api.Host, t DeviceType) (Impl, error) {
	b := find(h, t)
	if b == nil {
		return nil, h.Misuse("guard.ImplFor", fmt.Errorf("%w for %v", ErrNoBackend, t))
	}
	if err := b.initialize(h); err != nil {
		return nil, err
	}
	return b.impl, nil
}

// HooksFor returns the hooks of a device type. All but Available and ShowConfig
// initialise the backend first, and Init does so only once (C4).
func HooksFor(h *api.Host, t DeviceType) (Hooks, error) {
	b := find(h, t)
	if b == nil || b.hooks == nil {
		return nil, h.Misuse("guard.HooksFor", fmt.Errorf("%w with hooks for %v", ErrNoBackend, t))
	}
	return lazyHooks{b}, nil
}

// IsInitialized is is_initialized: it reports whether the backend of a device type
// has had its Init. It does not run that, and it orders nothing.
func IsInitialized(h *api.Host, t DeviceType) bool {
	b := find(h, t)
	if b == nil || b.hooks == nil || views.Get(h).ready[t] {
		return b != nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ready
}

// initialize runs Init unless it has succeeded before.
func (b *backend) initialize(h *api.Host) error {
	ready := &views.Get(h).ready[b.impl.Type()]
	if *ready || b.hooks == nil {
		return nil
	}
	*ready = true // Init may use its own backend
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ready {
		h.After(b.init)
		return nil
	}
	if err := b.hooks.Init(h); err != nil {
		*ready = false
		return fmt.Errorf("initialising %v: %w", b.impl.Type(), err)
	}
	b.ready, b.init = true, h.Mark()
	return nil
}

type lazyHooks struct{ *backend }

func (l lazyHooks) Init(h *api.Host) error        { return l.initialize(h) }
func (l lazyHooks) Available(h *api.Host) bool    { return l.hooks.Available(h) }
func (l lazyHooks) ShowConfig(h *api.Host) string { return l.hooks.ShowConfig(h) }

// DeviceCount finds no devices on a backend that cannot start, as upstream does.
func (l lazyHooks) DeviceCount(h *api.Host) int {
	if l.initialize(h) != nil {
		return 0
	}
	return l.hooks.DeviceCount(h)
}

func (l lazyHooks) CurrentDevice(h *api.Host) int {
	if l.initialize(h) != nil {
		return Current
	}
	return l.hooks.CurrentDevice(h)
}

func (l lazyHooks) SynchronizeDevice(h *api.Host, device int) error {
	if err := l.initialize(h); err != nil {
		return err
	}
	return l.hooks.SynchronizeDevice(h, device)
}

func (l lazyHooks) SetDevice(h *api.Host, device int) error {
	if err := l.initialize(h); err != nil {
		return err
	}
	return l.hooks.SetDevice(h, device)
}

func (l lazyHooks) ExchangeDevice(h *api.Host, device int) (int, error) {
	if err := l.initialize(h); err != nil {
		return Current, err
	}
	return l.hooks.ExchangeDevice(h, device)
}

func (l lazyHooks) MaybeExchangeDevice(h *api.Host, device int) (int, error) {
	if err := l.initialize(h); err != nil {
		return Current, err
	}
	return l.hooks.MaybeExchangeDevice(h, device)
}

func (l lazyHooks) DefaultStream(h *api.Host, device int) (Stream, error) {
	if err := l.initialize(h); err != nil {
		return Stream{}, err
	}
	return l.hooks.DefaultStream(h, device)
}

func (l lazyHooks) CurrentStream(h *api.Host, device int) (Stream, error) {
	if err := l.initialize(h); err != nil {
		return Stream{}, err
	}
	return l.hooks.CurrentStream(h, device)
}

func (l lazyHooks) SetCurrentStream(h *api.Host, s Stream) error {
	if err := l.initialize(h); err != nil {
		return err
	}
	return l.hooks.SetCurrentStream(h, s)
}
