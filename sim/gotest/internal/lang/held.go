package lang

import "github.com/streamsim/streamsim/api"

// In a statement such as x = f(), Go touches x after the call. So the call's results
// are held while the accesses are reported, as in x = Hold1(f()).Then(func() { Write(&x) }).

//revive:disable:exported
type (
	Held1[A any]    struct{ a A }
	Held2[A, B any] struct {
		a A
		b B
	}
	Held3[A, B, C any] struct {
		a A
		b B
		c C
	}
	Held4[A, B, C, D any] struct {
		a A
		b B
		c C
		d D
	}
	Held5[A, B, C, D, E any] struct {
		Held4[A, B, C, D]
		e E
	}
	Held6[A, B, C, D, E, F any] struct {
		Held5[A, B, C, D, E]
		f F
	}
)

func Hold1[A any](a A) Held1[A]                       { return Held1[A]{a} }
func Hold2[A, B any](a A, b B) Held2[A, B]            { return Held2[A, B]{a, b} }
func Hold3[A, B, C any](a A, b B, c C) Held3[A, B, C] { return Held3[A, B, C]{a, b, c} }
func Hold4[A, B, C, D any](a A, b B, c C, d D) Held4[A, B, C, D] {
	return Held4[A, B, C, D]{a, b, c, d}
}

func Hold5[A, B, C, D, E any](a A, b B, c C, d D, e E) Held5[A, B, C, D, E] {
	return Held5[A, B, C, D, E]{Hold4(a, b, c, d), e}
}

func Hold6[A, B, C, D, E, F any](a A, b B, c C, d D, e E, f F) Held6[A, B, C, D, E, F] {
	return Held6[A, B, C, D, E, F]{Hold5(a, b, c, d, e), f}
}

func (h Held1[A]) Then(accesses func()) A {
	report(accesses)
	return h.a
}

func (h Held2[A, B]) Then(accesses func()) (A, B) {
	report(accesses)
	return h.a, h.b
}

func (h Held3[A, B, C]) Then(accesses func()) (A, B, C) {
	report(accesses)
	return h.a, h.b, h.c
}

func (h Held4[A, B, C, D]) Then(accesses func()) (A, B, C, D) {
	report(accesses)
	return h.a, h.b, h.c, h.d
}

func (h Held5[A, B, C, D, E]) Then(accesses func()) (A, B, C, D, E) {
	report(accesses)
	return h.a, h.b, h.c, h.d, h.e
}

func (h Held6[A, B, C, D, E, F]) Then(accesses func()) (A, B, C, D, E, F) {
	report(accesses)
	return h.a, h.b, h.c, h.d, h.e, h.f
}

func report(accesses func()) {
	if api.Simulating() {
		reportSafely(accesses)
	}
}

// reportSafely leaves a nil pointer or a bad index for the statement itself to panic on.
func reportSafely(accesses func()) {
	defer func() { _ = recover() }()
	accesses()
}
