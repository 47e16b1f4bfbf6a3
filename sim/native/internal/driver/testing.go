//go:build linux

package driver

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// A testState is what the calls of streamsim.h keep.
type testState struct {
	undrained int      // the findings since the latest drain
	texts     []string // of the first of them
	expected  []*expectation
}

// keptTexts bounds the message of one failed test. All findings are printed when they are found.
const keptTexts = 20

func (t *testState) note(text string) {
	t.undrained++
	if len(t.texts) < keptTexts {
		t.texts = append(t.texts, text)
	}
}

// An expectation is a scope in which findings of a kind are wanted.
type expectation struct {
	kind     trace.Kind // empty for any
	met      int
	lastStep int
}

// expects reports whether an open scope takes f.
func (t *testState) expects(f *trace.Finding) bool {
	for _, e := range slices.Backward(t.expected) {
		if f.Kind == trace.Assert || e.kind != "" && e.kind != f.Kind {
			continue
		}
		if e.met == 0 || e.lastStep != f.Step {
			e.met, e.lastStep = e.met+1, f.Step
		}
		return true
	}
	return false
}

// unended returns an error if a scope is still open, since it may have hidden any finding.
func (t *testState) unended() error {
	if len(t.expected) == 0 {
		return nil
	}
	return errors.New("the program ended without the streamsimEndExpected of a streamsimBeginExpected")
}

// Drain returns the number and the text of the findings since it was last called.
// The caller has run the queued work.
func (t *Thread) Drain() (count int, text string) {
	tests := &t.session.report.tests
	t.do(func() {
		count, text = tests.undrained, strings.Join(tests.texts, "\n")
		tests.undrained, tests.texts = 0, nil
		t.host.ReportAfresh()
	})
	return count, text
}

// CountFindings returns how many findings there have been.
func (s *Session) CountFindings() int { return int(s.report.findings.Load()) }

var expectable = []trace.Kind{"", trace.Race, trace.UseAfterFree, trace.Misuse, trace.Fault}

// BeginExpected opens a scope in which findings of a kind, or of any if that is empty, are counted and not reported.
func (t *Thread) BeginExpected(pc uintptr, kind string) {
	tests := &t.session.report.tests
	t.do(func() {
		tests.expected = append(tests.expected, &expectation{kind: trace.Kind(kind)})
		if !slices.Contains(expectable, trace.Kind(kind)) {
			t.fail(pc, "%q cannot be expected: the kinds are race, use-after-free, misuse and fault", kind)
		}
	})
}

// EndExpected closes the innermost scope, and returns how often it was met. Never is a finding.
func (t *Thread) EndExpected(pc uintptr) (met int) {
	tests := &t.session.report.tests
	t.do(func() {
		last := len(tests.expected) - 1
		if last < 0 {
			t.fail(pc, "streamsimEndExpected has no streamsimBeginExpected")
			return
		}
		e := tests.expected[last]
		tests.expected, met = tests.expected[:last], e.met
		if met == 0 {
			t.fail(pc, "a %s was expected, and there was none", cmp.Or(e.kind, "finding"))
		}
	})
	return met
}

func (t *Thread) fail(pc uintptr, format string, args ...any) {
	t.host.At(t.session.modules.site(pc))
	t.host.Errorf(format, args...)
}

// WillClose says that the process will call Close before it ends, though it is a Go program.
func (t *Thread) WillClose() { t.do(func() { t.session.endUnseen = false }) }
