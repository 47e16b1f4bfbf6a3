package litmus

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim"
)

var programs = flag.Uint64("programs", 300, "how many programs each property of the compiler is tried on")

// randomBlock writes lines from a vocabulary. One that ends in "{" gets a block.
func randomBlock(r *rand.Rand, vocabulary []string, length, depth int) string {
	var text strings.Builder
	for range length {
		line := vocabulary[r.IntN(len(vocabulary))]
		switch opens := strings.HasSuffix(line, "{"); {
		case !opens:
			text.WriteString(line + "; ")
		case depth > 0:
			text.WriteString(line + "; " + randomBlock(r, vocabulary, 1+r.IntN(3), depth-1) + "}; ")
		}
	}
	return text.String()
}

func kindsOf(r sim.Result) []trace.Kind {
	var kinds []trace.Kind
	for _, f := range r.Findings {
		kinds = append(kinds, f.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// The compiler hides a name from the search when it can prove that nothing
// rebinds it beside a use. A mistake there would lose executions.
func TestHidingNamesFromTheSearchLosesNothing(t *testing.T) {
	vocabulary := []string{
		"buffer x pageable", "buffer x pageable", "buffer x len 2 pageable", "write x = x + 1", "write x[1] = 3", "write p = p * 2 + x[0]",
		"read r = x[0]", "write p = p * 3 + r", "stream s", "event s", "sync s", "replay g on a", "join t", "join t", "join u", "sync a",
		"thread t {", "thread t {", "thread u {", "callback on a {", "repeat 2 {", "if r == 0 {", "capture g on a {",
	}
	compared := uint64(0)
	for seed := uint64(0); compared < *programs; seed++ {
		r := rand.New(rand.NewPCG(seed, 0))
		text := "allow race; stream a; buffer p pinned; " + randomBlock(r, vocabulary, 3+r.IntN(3), 2) + "read last = p"
		hiding, err := Compile(parse(t, lines(text)))
		if err != nil || !strings.Contains(text, "thread") && !strings.Contains(text, "callback") {
			continue
		}
		showing := compile(t, lines(text))
		for _, v := range slices.Concat(showing.vars[:]...) {
			v.shared = true
		}
		options := []sim.Option{sim.All(), sim.NoShrink(), sim.NoAdvice(), sim.MaxExecutions(100)}
		if want := showing.Check(options...); want.Exhaustive {
			got := hiding.Check(options...)
			require.Equal(t, want.Outcomes, got.Outcomes, text)
			require.Equal(t, kindsOf(want), kindsOf(got), text)
			compared++
		}
	}
}

func TestOneRunDecidesASequentialProgram(t *testing.T) {
	const setup = "comm c ranks 2; stream a; stream b blocking; event e; buffer x; buffer y; buffer p pinned; buffer h pageable; " +
		"alloc u on a; device 1; stream d; buffer z; device 0; capture g on a {; launch x = x + 1 on a; }; "
	vocabulary := []string{
		"sync", "sync e", "read r = p", "read r = h", "write p = r + 1", "write h = r + 2", "copy x = h", "copy p = x", "copy y = x",
		"free x", "free p", "free h", "destroy b", "event e", "release u; alloc u on a", "allreduce c z on d", "device 1", "device 0", "repeat 2 {",
	}
	for _, work := range []string{
		"launch x = x * 2 + 1", "launch p = y + z", "launch y = u", "launch u = p", "copy h = x", "copy y = h", "copy p = h", "record e", "wait e",
		"free y", "buffer y", "replay g", "allreduce c y",
	} {
		for _, stream := range []string{"a", "b", "default"} {
			vocabulary = append(vocabulary, work+" on "+stream)
		}
	}
	vocabulary = append(vocabulary, "sync a", "sync b", "sync default", "capture g on a {", "capture g on b {", "if r > 1 {")

	verdicts := map[sim.Verdict]uint64{}
	for seed := range *programs {
		r := rand.New(rand.NewPCG(seed, 1))
		text := fmt.Sprintf("option rules %s; %sread r = p; %s", []string{"driver", "strict"}[seed%2], setup, randomBlock(r, vocabulary, 2+r.IntN(7), 1))
		p := compile(t, lines(text))
		p.long = true
		got, ok := p.CheckLong()
		require.True(t, ok)
		want := p.Check(sim.NoShrink(), sim.NoAdvice())
		require.Equal(t, want.Verdict, got.Verdict, text)
		if verdicts[got.Verdict]++; got.Verdict == sim.Verified {
			want.Runs = 1 // which is all that it saves
			require.Equal(t, want, got, text)
		}
	}
	require.Greater(t, min(verdicts[sim.Verified], verdicts[sim.Failed]), *programs/10, "both verdicts are tried")
}

func TestOnlyALongSequentialProgramSkipsTheSearch(t *testing.T) {
	const long = "; repeat 100000 {; signal f; }"
	for text, want := range map[string]bool{
		"sync":                                              false,
		"option rules strict" + long:                        true,
		"allow race" + long:                                 false,
		"option stalls on" + long:                           false,
		"option faults 1" + long:                            false,
		"option capacity 8" + long:                          false,
		"thread t {; }" + long:                              false,
		"query r = default" + long:                          false,
		"callback on default {; }" + long:                   false,
		"alloc x pinned; record_stream x on default" + long: false,
	} {
		_, ok := compile(t, lines(text)).CheckLong()
		require.Equal(t, want, ok, text)
	}
}

func TestALongSequentialProgramIsTriedWithItsFreesBlocking(t *testing.T) {
	const ranks = "comm c ranks 2; buffer x; buffer spare; stream a; device 1; buffer y; stream b; repeat 100000 {; signal f; }; "
	for calls, want := range map[string]sim.Verdict{
		"allreduce c x on a; allreduce c y on b; free spare": sim.Verified,
		"allreduce c x on a; free spare; allreduce c y on b": sim.Failed,
	} {
		result, ok := compile(t, lines(ranks+calls)).CheckLong()
		require.True(t, ok)
		require.Equal(t, want, result.Verdict, calls)
	}
}
