package proptest

import (
	"encoding/json"
	"flag"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var overlays = flag.Bool("overlays", false, "plant defects in the simulator, which builds it once for each")

const (
	byStepGuarantees    = "TestTheGuaranteesHold/step"
	byMessageGuarantees = "TestTheGuaranteesHold/message"
	byModel             = "TestTheSimulatorAgreesWithTheModel"
	byUnreduced         = "TestTheReducedSearchAgreesWithTheUnreduced/concurrency"
	byPollingModel      = "TestLongPollingLoopsAgreeWithTheModel/litmus"
	byAllocatorModel    = "TestTheDefaultsAgreeWithTheModel/allocator"
	byAnyBlockModel     = "TestTheDefaultAllocatorAgreesWithTheModel"
	byBlockingModel     = "TestTheDefaultsAgreeWithTheModel/blocking"
	byPollerModel       = "TestPollersUnderAMutexAgreeWithTheModel"
	byShortcuts         = "TestShortcutsChangeNoResult/"
)

// A plantedDefect is one edit of the simulator's source, with the test that must catch it.
// The old text occurs once in its package, in whichever file.
type plantedDefect struct{ name, caughtBy, pkg, old, new string }

const (
	corePackage  = "actors/internal/core"
	checkPackage = "actors/internal/check"
)

var simulatorDefects = []plantedDefect{
	{
		"a wait does nothing", byStepGuarantees, corePackage,
		"m.after = e.current", "",
	},
	{
		"a record does not replace a pending one", byStepGuarantees, corePackage,
		"e.current = e.roster.NewPoint()",
		"if old := e.current; old != nil && !old.Reached() { defer func() { e.current = old }() }\ne.current = e.roster.NewPoint()",
	},
	{
		"destroying a stream drops its queue", byStepGuarantees, corePackage,
		"s.destroyed = true",
		"s.destroyed = true\nfor s.head != nil && s.head.next != nil { s.head.next, s.last = s.head.next.next, s.head; s.roster.Enabled.Backlog-- }",
	},
	{
		"a batch of items goes before the one that it follows", byModel, corePackage,
		"s.last.next, s.last, s.enqueued = m.first, m.last, s.enqueued+m.count",
		"m.last.next, s.head, s.enqueued = s.head, m.first, s.enqueued+m.count",
	},
	{
		"the search forgets the touches of steps that it has ordered before", byUnreduced, "scheduler",
		"o.enter(0, int32(touches))", "",
	},
	{
		"the legacy stream ignores blocking streams", byStepGuarantees, corePackage,
		"it.dependOn(Dependency{p, trace.EdgeDefault})", "_ = p",
	},
	{
		"a device sync forgets destroyed streams", byStepGuarantees, corePackage,
		"range d.remainsSince(since) {", "range d.remainsSince(since)[:0] {",
	},
	{
		"a query that succeeds orders nothing", byStepGuarantees, "actors",
		"w.roster.Learn(&t.Agent, &done, trace.EdgeQuery)", "_, _ = t, done",
	},
	{
		"a call returns before its messages arrive", byMessageGuarantees, "actors/internal/mailbox",
		"for p.calling > 0 {", `for p.calling > 0 && reflect.TypeOf(message).String() != "*core.wait" {`,
	},
	{
		"the checker takes the host's write for a read", byModel, checkPackage,
		"history.AccessIn(a.Scope, lo, b.bound(hi), mode,",
		"history.AccessIn(a.Scope, lo, b.bound(hi), map[bool]trace.Mode{true: trace.Read, false: mode}[a.Issued == &a.Now.Clock],",
	},
	{
		"a free does not spare earlier work", byModel, "api",
		`actors.FreedLazily, "A37"`, `actors.Freed, "A37"`,
	},
	{
		"a copy between devices blocks the host", byModel, "api",
		"waits: !onDevices,", "waits: true,",
	},
	{
		"the search thinks that a query commutes with its work", byUnreduced, corePackage,
		"TouchAll(s.endObject(s.finished), true)", "TouchAll(s.endObject(s.finished), false)",
	},
	{
		"the search thinks that accesses commute", byUnreduced, checkPackage,
		"b.bound(hi), mode != trace.Read)", "b.bound(hi), false)",
	},
	{
		"a long loop that gives up is taken for an endless one", byPollingModel, "sim/internal/search",
		"Rounds: probeRounds", "Rounds: 1000",
	},
	{
		"a loop that takes a lock is no polling loop", byPollingModel, "actors",
		"op == trace.OpLock || op == trace.OpUnlock ||", "",
	},
	{
		"the allocator ignores record_stream", byAllocatorModel, "api/caching",
		"l.uses = append(l.uses, s)", "",
	},
	{
		"an allocation is checked against its own block alone", byAnyBlockModel, "api",
		"o.cache.offers.Admit(&loan.Block)", "",
	},
	{
		"a cached block's use is missed if it runs after the next write", byAnyBlockModel, checkPackage,
		"c.checkLateUse(b.offer, this)", "",
	},
	{
		"a free never blocks", byBlockingModel, "api",
		"blockInFree(h, m.users())", "",
	},
	{
		"an asynchronous copy of pageable memory never blocks", byBlockingModel, "api",
		"blockInCopy(h, s)", "",
	},
	{
		"an add commutes with a load", byShortcuts + "adds", "api",
		"c.touchOwnPart(cellValue, uint64(c.run.w.Caller().ID))", "",
	},
	{
		"an add commutes with a store", byShortcuts + "adds", "api",
		"w.Journal.Touch(c.id+cellStores, false)", "",
	},
	{
		"stores commute though they are read", byShortcuts + "stores", "api",
		"len(c.rivals) > 1", "false",
	},
	{
		"sections that store to one variable commute", byShortcuts + "sections", "api",
		"m.touchVariables(section.Stores, true)", "m.touchVariables(section.Stores, false)",
	},
	{
		"a section that reads commutes with one that adds", byShortcuts + "sections", "api",
		"w.Journal.Touch(m.id+mutexQueue, polls.asker != h && polls.handovers.next != nil)", "",
	},
	{
		"a look under a mutex commutes with other sections", byPollerModel, "api",
		"m.step(h, trace.OpLock, mutexQueue)\n\t\tm.take(h)", "h.step(trace.OpLock)\nm.take(h)",
	},
	{
		"what a block held before does not count", byShortcuts + "^blocks", "api",
		"c.written.overlaps(&c.inherited) ||", "",
	},
	{
		"a pending block is not checked against later holders", byShortcuts + "^blocks", "api",
		"|| c.offers.CouldRace()", "",
	},
}

// mostStatements bounds the program that shows the defect. A shortcut needs two threads, or two blocks, to apply at all.
func (d plantedDefect) mostStatements() int {
	if strings.HasPrefix(d.caughtBy, byShortcuts) {
		return 20
	}
	return 10
}

// plant returns the file that the defect is in, and its text with the defect.
func (d plantedDefect) plant(t *testing.T) (path, text string) {
	dir, err := filepath.Abs(filepath.Join("..", d.pkg))
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	require.NoError(t, err)
	matches := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		n := strings.Count(string(source), d.old)
		if n > 0 && !strings.HasSuffix(file, "_test.go") {
			matches += n
			path, text = file, strings.Replace(string(source), d.old, d.new, 1)
		}
	}
	require.Equal(t, 1, matches, "%s must have %q once. If the code has changed, plant this defect anew", d.pkg, d.old)
	return path, text
}

func TestEveryPlantedDefectApplies(t *testing.T) {
	for _, d := range simulatorDefects {
		t.Run(d.name, func(t *testing.T) {
			path, text := d.plant(t)
			_, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
			assert.NoError(t, err)
		})
	}
}

func TestPlantedDefectsOfTheSimulator(t *testing.T) {
	if !*overlays {
		t.Skip("builds the simulator once for each defect: pass -overlays")
	}
	for _, d := range simulatorDefects {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			original, source := d.plant(t)
			dir := t.TempDir()
			planted, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
			require.NoError(t, os.WriteFile(planted, []byte(source), 0o600))
			text, err := json.Marshal(map[string]map[string]string{"Replace": {original: planted}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, text, 0o600))

			output, err := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-failfast", "-run", d.caughtBy, ".",
				"-rapid.checks=20000", "-rapid.shrinktime=3s", "-rapid.nofailfile").CombinedOutput()
			require.Error(t, err, "the defect is not caught")
			p := lastProgram(t, string(output))
			_, after, _ := strings.Cut(string(output), "failed after ")
			t.Logf("%d statements, after %s\n%s", statements(p), strings.Fields(after)[0], p.File().Text())
			assert.LessOrEqual(t, statements(p), d.mostStatements())
		})
	}
}
