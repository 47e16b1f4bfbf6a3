package proptest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/proptest/internal/asgo"
	"github.com/streamsim/streamsim/proptest/internal/model"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/litmus"
)

// A script is a generated program as it is being written. The search's shortcuts are
// for Go programs, so each is run through [asgo.Program].
type script struct {
	t         *rapid.T
	lines     []string
	registers int
	salt      uint64
}

func (s *script) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// number is uniform, though rapid favours small draws, unless the salt has shrunk to zero.
func (s *script) number(least, most int) int {
	count := most - least + 1
	drawn := uint64(rapid.IntRange(0, count-1).Draw(s.t, ""))
	if s.salt != 0 {
		s.salt = scheduler.Mix(s.salt, drawn)
	}
	return least + int((drawn+s.salt%uint64(count))%uint64(count))
}

// oneIn is true about once in n times.
func (s *script) oneIn(n int) bool { return s.number(1, n) == n }

func (s *script) pick(words ...string) string { return words[s.number(0, len(words)-1)] }

func (s *script) read(place string) (register string) {
	s.registers++
	register = fmt.Sprint("r", s.registers)
	s.add("read %s = %s", register, place)
	return register
}

func scripts(write func(*script)) *rapid.Generator[*litmus.File] {
	return rapid.Custom(func(t *rapid.T) *litmus.File {
		s := &script{t: t, salt: rapid.Uint64().Draw(t, "salt")}
		write(s)
		f, err := litmus.Parse("generated.litmus", strings.NewReader(strings.Join(s.lines, "\n")))
		if err != nil {
			t.Fatalf("%v\n%s", err, strings.Join(s.lines, "\n"))
		}
		return f
	})
}

// threads writes some threads that each start with first and go on with a few of more, and may join them.
func (s *script) threads(first, more func()) {
	body := func() {
		before, after := s.number(0, 1), s.number(0, 1)
		for i := range before + 1 + after {
			if i == before {
				first()
			} else {
				more()
			}
		}
	}
	count := s.number(1, 2)
	for i := range count {
		s.add("thread t%d {", i)
		body()
		s.add("}")
	}
	body()
	for i := range count {
		if !s.oneIn(5) {
			s.add("join t%d", i)
		}
	}
}

// useBuffer writes an access that races unless the variables or locks order it.
func (s *script) useBuffer() {
	if s.oneIn(2) {
		s.read("x")
	} else {
		s.add("write x = %d", s.number(1, 2))
	}
}

func (s *script) addTo(name string)   { s.add("write %s = %s + %d", name, name, s.number(1, 3)) }
func (s *script) storeTo(name string) { s.add("write %s = %d", name, s.number(1, 3)) }

// use writes any use of a variable. What it reads may decide whether the buffer is used.
func (s *script) use(name string) {
	switch s.number(0, 4) {
	case 0:
		s.addTo(name)
	case 1:
		s.storeTo(name)
	case 2:
		s.add("write %s = %s * 2", name, name)
	case 3:
		s.read(name)
	default:
		s.add("if %s != 0 {", s.read(name))
		s.useBuffer()
		s.add("}")
	}
}

// variablePrograms have threads that each change one variable in the same way.
func variablePrograms(change func(*script, string)) *rapid.Generator[*litmus.File] {
	return scripts(func(s *script) {
		s.add("buffer x pinned\nbuffer var0 pinned\nbuffer var1 pinned")
		s.threads(func() { change(s, "var0") }, func() {
			switch s.number(0, 7) {
			case 0, 1:
				s.useBuffer()
			case 2:
				s.add("signal go")
			case 3:
				s.add("signal go\nawait go") // a spin on a variable that several threads store to
			default:
				s.use(s.pick("var0", "var1"))
			}
		})
		s.read(s.pick("var0", "var1"))
	})
}

func sectionPrograms() *rapid.Generator[*litmus.File] {
	return scripts(func(s *script) {
		s.add("buffer x pinned\nbuffer field0 pinned\nbuffer field1 pinned")
		section := func(body func(field string)) {
			s.add("lock m")
			body(s.pick("field0", "field1"))
			s.add("unlock m")
		}
		s.threads(func() {
			if s.oneIn(3) {
				section(s.storeTo)
			} else {
				section(s.addTo)
			}
		}, func() {
			if s.oneIn(4) {
				s.useBuffer()
			} else {
				section(s.use)
			}
		})
		section(func(string) { s.read("field0"); s.read("field1") })
	})
}

// blockPrograms pass blocks between streams, and now and then make one of the usual mistakes.
func blockPrograms() *rapid.Generator[*litmus.File] {
	return scripts(func(s *script) {
		s.add("stream a\nstream b\nstream c\nevent e\nbuffer out pinned")
		rounds := s.number(2, 3)
		inThread := s.oneIn(6)
		for i := range rounds {
			if inThread && i == 1 {
				s.add("thread t {\nevent f")
				s.passBlock(i, "f")
				s.add("}")
			} else {
				s.passBlock(i, "e")
			}
		}
		if inThread {
			s.add("join t")
		}
		s.add("sync")
		s.read("out")
	})
}

func (s *script) passBlock(round int, event string) {
	block := fmt.Sprint("block", round)
	s.add("alloc %s on a", block)
	writer, reader := "a", "b"
	if s.oneIn(10) {
		writer = "c"
	}
	switch {
	case s.oneIn(10):
		s.add("launch %s = %s + 1 on %s", block, block, writer)
	case !s.oneIn(12):
		s.add("launch %s = %d on %s", block, s.number(0, 2), writer)
	}
	s.add("record %s on %s\nwait %s on %s\nlaunch out = out * 3 + %s on %s", event, writer, event, reader, block, reader)
	if s.oneIn(8) {
		other := s.pick("a", "c")
		s.add("buffer copy%d pinned\nwait %s on %s\nlaunch copy%d = %s on %s", round, event, other, round, block, other)
	}
	if round == 0 || !s.oneIn(8) {
		s.add("record_stream %s on %s", block, reader)
	}
	s.add("release %s", block)
	s.mayOrder()
	if round > 0 && s.oneIn(5) {
		s.add("sync %s", s.pick("a", "b"))
	}
}

// tinyBlockPrograms are small enough for the unreduced search.
func tinyBlockPrograms() *rapid.Generator[*litmus.File] {
	return scripts(func(s *script) {
		s.add("stream a\nstream b\nevent e\nbuffer out pinned\nalloc old on a")
		s.add("launch %s on %s", s.pick("old = 1", "old = 0", "out = old", "old = old + 1", "old = 1, out = old"), s.pick("b", "a"))
		s.mayOrder()
		s.add("record_stream old on b")
		s.mayOrder()
		s.add("release old")
		s.mayOrder()
		s.add("alloc next on %s", s.pick("a", "a", "a", "b"))
		s.mayOrder()
		s.add("launch %s on %s", s.pick("next = 2", "out = next", "next = next + 1, out = next", "next = 1, out = next"), s.pick("a", "b"))
		if s.oneIn(3) {
			s.add("record_stream next on %s\nrelease next", s.pick("a", "b"))
		}
		s.add("sync")
		s.read("out")
	})
}

// mayOrder writes, half of the time, a call that can order two streams or the host.
func (s *script) mayOrder() {
	if !s.oneIn(2) {
		return
	}
	switch stream := s.pick("a", "b"); s.number(0, 4) {
	case 0:
		s.add("sync %s", stream)
	case 1:
		s.registers++
		s.add("query r%d = %s", s.registers, stream)
	case 2:
		s.add("record e on %s", stream)
	case 3:
		s.add("wait e on %s", stream)
	default:
		s.add("record e on %s\nwait e on %s", stream, s.pick("a", "b"))
	}
}

func searchAsGo(p *litmus.Program, budget int64, options ...sim.Option) sim.Result {
	return sim.Check(asgo.Program(p.File()), p.Options(slices.Concat(counting(budget), options, []sim.Option{sim.PollBound(2)})...)...)
}

// differs compares the default search with another, if that has ended.
func differs(got, want sim.Result, source string) string {
	switch {
	case want.Verdict == sim.Incomplete:
		return ""
	case got.Verdict != want.Verdict:
		return commented(fmt.Sprintf("The search gives\n%v\nand %s gives\n%v", got, source, want))
	case got.Verdict == sim.Verified:
		return disagreement(got, behaviour(want), source)
	}
	return broken(got)
}

// unreducedBudget bounds the interleavings of a program that are tried.
const unreducedBudget = 400

func isSmall(p *litmus.Program) bool {
	s := &sizer{scheduler.Random(0), 1}
	sim.Run(asgo.Program(p.File()), sim.Using(s), sim.NoAdvice())
	return s.size < unreducedBudget
}

// keepsBehaviour compares the search with the one that takes no shortcut, with the unreduced one, and with the model.
func keepsBehaviour(counts tally, byModel func(*litmus.Program, sim.Result) (string, error)) func(*litmus.Program) (string, bool) {
	return func(p *litmus.Program) (string, bool) {
		want := searchAsGo(p, 3000, sim.NoShortcuts())
		if want.Verdict == sim.Incomplete || broken(want) != "" {
			counts["set aside"]++
			return "", false
		}
		got := searchAsGo(p, 0)
		counts[got.Verdict.String()]++
		if got.Verdict == sim.Verified && got.Executions < want.Executions {
			counts["verified in fewer executions"]++
		}
		objection := differs(got, want, "the one without shortcuts")
		if isSmall(p) {
			all := searchAsGo(p, unreducedBudget, sim.Unreduced())
			objection += differs(got, all, "the unreduced one")
			if all.Verdict != sim.Incomplete {
				counts["compared with the unreduced search"]++
			}
		}
		if text, err := byModel(p, got); err == nil {
			counts["compared with the model"]++
			objection += text
		}
		return objection, true
	}
}

// once sets aside a program that has passed already, so that a long run counts distinct ones.
func once(counts tally, judge func(*litmus.Program) (string, bool)) func(*litmus.Program) (string, bool) {
	passed := map[string]bool{}
	return func(p *litmus.Program) (string, bool) {
		text := p.File().String()
		if passed[text] {
			counts["drawn again"]++
			return "", false
		}
		objection, answered := judge(p)
		passed[text] = answered && objection == ""
		return objection, answered
	}
}

const modelStates = 20_000

// sameAsModel is for programs that mean the same as Go and as litmus files.
func sameAsModel(p *litmus.Program, got sim.Result) (string, error) {
	want, err := model.Explore(p.File(), modelStates)
	if got.Verdict == sim.Failed && subset(behaviour(got).Kinds, want.Kinds) {
		return "", err
	}
	return disagreement(got, want, "the model"), err
}

// sameOutcomesAsModel allows races, since to the model a variable is a buffer that orders nothing.
func sameOutcomesAsModel(p *litmus.Program, _ sim.Result) (string, error) {
	f := *p.File()
	f.AllowRace = true
	racy, err := litmus.Compile(numbered(&f))
	if err != nil {
		return "", err
	}
	return sameAsModel(racy, searchAsGo(racy, 0))
}

// withinModel is for the allocator, which the model lets give any block.
func withinModel(p *litmus.Program, got sim.Result) (string, error) {
	want, err := model.ExploreAnyBlock(p.File(), modelStates)
	if !subset(want.Kinds, []trace.Kind{trace.Race}) {
		err = model.ErrUnsupported
	}
	got.Exhaustive = false
	return disagreement(got, want, "the model"), err
}

func TestShortcutsChangeNoResult(t *testing.T) {
	for name, c := range map[string]struct {
		programs *rapid.Generator[*litmus.File]
		byModel  func(*litmus.Program, sim.Result) (string, error)
	}{
		"adds":       {variablePrograms((*script).addTo), sameOutcomesAsModel},
		"stores":     {variablePrograms((*script).storeTo), sameOutcomesAsModel},
		"sections":   {sectionPrograms(), sameAsModel},
		"blocks":     {blockPrograms(), withinModel},
		"two blocks": {tinyBlockPrograms(), withinModel},
	} {
		t.Run(name, func(t *testing.T) {
			quickly(t, 30)
			counts := newTally(t)
			rapid.Check(t, forPrograms(c.programs, once(counts, keepsBehaviour(counts, c.byModel))))
		})
	}
}

// pollerPrograms have two threads that poll flags under one mutex, which the main thread or the other poller sets.
func pollerPrograms() *rapid.Generator[*litmus.File] {
	return scripts(func(s *script) {
		s.add("buffer x pinned\nbuffer field0 pinned\nbuffer field1 pinned")
		flag := func() string { return asgo.GuardedPrefix + s.pick("0", "1") }
		mayDoMore := func() {
			switch s.number(0, 5) {
			case 0:
				s.useBuffer()
			case 1:
				s.add("lock m\nsignal %s\nunlock m", flag())
			case 2, 3:
				s.add("lock m")
				s.use(s.pick("field0", "field1"))
				s.add("unlock m")
			}
		}
		for i := range 2 {
			s.add("thread t%d {", i)
			if s.oneIn(3) {
				mayDoMore()
			}
			s.add("await %s\nlock m\nunlock m", flag())
			mayDoMore()
			s.add("}")
		}
		mayDoMore()
		s.add("lock m\nsignal %s0", asgo.GuardedPrefix)
		if s.oneIn(2) {
			s.add("unlock m\nlock m")
		}
		s.add("signal %s1\nunlock m\njoin t0\njoin t1", asgo.GuardedPrefix)
		s.read("field0")
	})
}

var guardedUse = regexp.MustCompile(`await \w+\s+lock m\s+unlock m|\block m(\s+signal \w+)+\s+unlock m`)

// Without their waits two such loops have no end, so the model is the only search to compare with.
func TestPollersUnderAMutexAgreeWithTheModel(t *testing.T) {
	quickly(t, 30)
	counts := newTally(t)
	rapid.Check(t, forPrograms(pollerPrograms(), once(counts, func(p *litmus.Program) (string, bool) {
		if strings.Contains(guardedUse.ReplaceAllString(p.File().String(), ""), asgo.GuardedPrefix) {
			return "", false // Shrinking has taken a lock away.
		}
		got := searchAsGo(p, 0)
		objection, err := sameAsModel(p, got)
		if err != nil {
			counts["set aside"]++
			return "", false
		}
		counts[got.Verdict.String()]++
		return objection, true
	})))
}
