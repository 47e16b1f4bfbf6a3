package litmus

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim"
)

// holdExactly checks each program's expect lines, and that a complete search
// finds no kind that they leave out.
func holdExactly(t *testing.T, setup string, programs map[string]string) {
	for name, text := range programs {
		t.Run(name, func(t *testing.T) {
			p := compile(t, lines(setup+"; "+text))
			require.NotEmpty(t, p.File().Expect)
			result := p.Check(sim.All())
			require.True(t, result.Exhaustive, "%v", result)
			for _, failure := range p.Judge(result) {
				t.Errorf("%v: %s\n%v", failure.Expectation, failure.Reason, result)
			}
			for _, f := range result.Findings {
				expected := slices.ContainsFunc(p.File().Expect, func(e Expectation) bool { return e.String() == fmt.Sprint("expect ", f.Kind) })
				assert.True(t, expected, "%v", f)
				assert.False(t, slices.ContainsFunc(f.Parties, func(p trace.Party) bool { return p.Site.File != "t.litmus" }), "%v", f)
			}
		})
	}
}

// In these tables a and b are streams, x and y are on the device, and p and q are pinned.
const usualNames = "stream a; stream b; event e; buffer x; buffer y; buffer p pinned; buffer q pinned"

func TestStreamsAndEvents(t *testing.T) {
	holdExactly(t, usualNames, map[string]string{
		"a record takes a step of its own":       "expect outcomes r=0 | r=1; record e on a; query r = e",
		"a wait is work in its stream":           "expect outcomes r=0 | r=1; record e on a; sync a; wait e on b; query r = b",
		"a wait with no record enqueues nothing": "expect outcomes r=1; expect executions 1; wait e on b; query r = b",
		"a wait on its own stream":               "expect ok; record e on a; wait e on a; sync a",
		"a wait across devices":                  "expect ok; launch x = 1 on a; record e on a; device 1; stream c; wait e on c; launch y = x on c",
		"a sync binds to the current record":     "expect race; record e on a; launch p = 1 on a; sync e; read r = p",
		"a sync orders only its own thread":      "expect race; launch p = 1 on a; thread t {; sync a; }; read r = p",
		"a join passes a sync on":                "expect outcomes r=1; launch p = 1 on a; thread t {; sync a; }; join t; read r = p",
		"a blocking stream syncs default's work": "expect outcomes r=1; stream c blocking; launch p = 1 on default; sync c; read r = p",
		"a blocking stream queries it too":       "expect outcomes r=0 | r=1; stream c blocking; launch p = 1 on default; query r = c",
		"default syncs blocking streams":         "expect outcomes r=1; stream c blocking; launch p = 1 on c; sync default; read r = p",
		"a record on default covers them":        "expect outcomes r=1; stream c blocking; launch p = 1 on c; record e on default; sync e; read r = p",
		"blocking streams are unordered":         "expect race; stream c blocking; stream d blocking; launch x = 1 on c; launch x = 2 on d",
		"default follows the current device":     "expect race; launch x = 1 on default; device 1; launch x = 2 on default",
		"a thread starts on device 0":            "expect ok; launch x = 1 on default; device 1; thread t {; launch x = 2 on default; }",
		"high orders nothing":                    "allow race; expect outcomes r=1 | r=2; stream c high; launch p = 1 on a; launch p = 2 on c; sync; read r = p",
		"sync covers a destroyed stream":         "expect outcomes r=1; launch p = 1 on a; destroy a; sync; read r = p",
		"default covers a destroyed stream":      "expect ok; stream c blocking; launch x = 1 on c; destroy c; launch x = 2 on default",
		"a wait outlives its event":              "expect ok; launch x = 1 on a; record e on a; wait e on b; destroy e; launch x = 2 on b",
		"a destroyed event orders nothing":       "expect misuse; expect race; launch x = 1 on a; record e on a; destroy e; wait e on b; launch x = 2 on b",
		"a second destroy":                       "expect misuse; destroy a; destroy a",
		"default cannot be destroyed":            "expect misuse; expect outcomes r=1; destroy default; launch p = 1 on default; sync; read r = p",
		"a rejected record keeps the earlier":    "expect misuse; launch x = 1 on a; record e on a; device 1; record e on default; wait e on b; launch x = 2 on b",
		"a rejected device keeps the current":    "expect misuse; launch x = 1 on default; device -1; device 7; launch x = 2 on default",
	})
}

func TestMemoryAndCopies(t *testing.T) {
	holdExactly(t, usualNames+"; buffer h pageable", map[string]string{
		"a blocking upload from pinned is done":  "expect ok; copy x = p; launch y = x on a; write p = 1",
		"a pageable upload may land later":       "expect race; copy x = h; launch y = x on a",
		"a pageable upload waits for default":    "expect outcomes r=1; launch p = 1 on default; copy x = h; read r = p",
		"a blocking download is done":            "expect outcomes r=3; launch x = 3 on default; copy h = x; read r = h",
		"host to host waits for its stream":      "expect outcomes r=3; launch p = 3 on a; copy q = p on a; read r = q",
		"a blocking copy ignores other streams":  "expect race; launch p = 3 on a; copy q = p",
		"a pageable source is read at the call":  "expect outcomes r=1; write h = 1; copy x = h on a; write h = 2; copy h = x on a; read r = h",
		"strict rules do not stage":              "option rules strict; expect race; copy x = h on a; write h = 2",
		"a pinned source may be read meanwhile":  "expect ok; copy x = p on a; read r = p",
		"a copy between devices":                 "expect outcomes r=4; device 1; buffer z; launch x = 4 on a; copy z = x on a; copy h = z on a; read r = h",
		"a copy onto itself":                     "expect misuse; copy x = x",
		"a copy between halves":                  "expect outcomes r=2; buffer z len 4 pinned; write z[1] = 2; copy z[2:4] = z[0:2]; read r = z[3]",
		"a rejected copy orders nothing":         "expect misuse; expect race; launch q = 1 on default; copy p = p; read r = q",
		"a kernel may not read pageable memory":  "expect misuse; expect outcomes r=1; launch x = h on a; query r = a",
		"a free orders nothing else":             "expect race; launch x = 1, p = 1 on a; free x; read r = p",
		"a free of pinned memory spares work":    "expect ok; copy x = p on a; free p",
		"a launch after a free":                  "expect use-after-free; free x; launch x = 1 on a",
		"a free beside another thread's launch":  "expect use-after-free; thread t {; launch x = 1 on a; }; free x",
		"freed memory keeps its contents":        "expect use-after-free; expect outcomes r=5; write p = 5; free p; read r = p",
		"freed pageable memory does too":         "expect use-after-free; expect outcomes r=5; write h = 5; free h; read r = h",
		"freed device memory does too":           "expect use-after-free; expect outcomes r=5; launch x = 5 on a; free x on a; copy h = x on a; read r = h",
		"a second free":                          "expect misuse; free x; free x",
		"a second free, in stream order":         "expect misuse; free x on a; free x",
		"a stream-ordered free after a wait":     "expect ok; launch x = 1 on a; record e on a; wait e on b; free x on b",
		"a stream-ordered free is work":          "expect outcomes r=0 | r=1; free x on a; query r = a",
		"a rejected free frees nothing":          "expect misuse; destroy b; free x on b; launch x = 1 on a",
		"a write of many cells is one step":      "allow race; expect outcomes r=0 | r=2; buffer z len 2 pinned; launch p = z[0] + z[1] on a; write z = 1; sync; read r = p",
		"a write reads and writes in one step":   "allow race; expect outcomes r=2; thread t {; write p = p + 1; }; write p = p + 1; join t; read r = p",
		"a kernel is one step":                   "allow race; expect outcomes r=0 | r=2; launch p = 1, p = 2 on a; read r = p",
		"allowing races allows no use of a free": "allow race; expect use-after-free; launch x = 1 on a; free x on b",
	})
}

func TestThreadsAndCallbacks(t *testing.T) {
	holdExactly(t, usualNames, map[string]string{
		"a flag orders":                        "expect outcomes r=1; thread t {; write p = 1; signal f; }; await f; read r = p",
		"only the first signal counts":         "expect race; thread t {; signal f; write p = 1; signal f; }; await f; read r = p",
		"a flag nobody signals":                "expect deadlock; await f",
		"a mutex orders":                       "expect outcomes r=0 | r=1; expect executions 2; thread t {; lock m; write p = 1; unlock m; }; lock m; read r = p; unlock m",
		"a mutex is not reentrant":             "expect deadlock; lock m; lock m",
		"another thread may unlock":            "expect ok; lock m; thread t {; unlock m; }; lock m",
		"a mutex may stay locked":              "expect ok; lock m",
		"a deadlock has no outcome":            "expect deadlock; expect outcomes r=1; launch x = 1 on a; query r = a; if r == 0 {; await f; }",
		"an unjoined thread runs to its end":   "expect outcomes r=1; thread t {; launch p = 1 on a; sync a; read r = p; }",
		"a second join":                        "expect ok; thread t {; }; join t; join t",
		"a join finds the latest thread":       "expect race; thread t {; write p = 1; }; thread t {; }; join t; read r = p",
		"a thread joins one that came before":  "expect outcomes r=1; thread t {; write p = 1; }; thread u {; join t; read r = p; }",
		"a thread has its name from its start": "expect executions 1; expect ok; thread u {; await f; join t; }; thread t {; signal f; }",
		"a thread that joins itself":           "expect misuse; thread t {; await f; join t; }; signal f",
		"a false assert ends nothing":          "expect assert; expect outcomes r=1; assert r > 0; query r = a",
		"every comparison":                     "expect ok; write p = -1; read r = p; assert r == -1; assert r != 0; assert r < 0; assert r <= -1; assert r > -2; assert r >= -1",
		"repeat 0":                             "expect outcomes r=0; repeat 0 {; query r = a; }",
		"a register carries round a loop":      "expect outcomes r=7; repeat 4 {; write p = r * 2 + 1; if r < 7 {; read r = p; }; }",
		"a callback follows its stream":        "expect outcomes r=1; launch p = 1 on a; callback on a {; read r = p; }",
		"a callback does not order its caller": "expect race; callback on a {; write p = 1; }; read r = p",
		"a callback holds back its stream":     "expect outcomes r=0; callback on a {; await f; }; query r = a; signal f",
		"callbacks overlap":                    "expect ok; callback on a {; await f; }; callback on b {; signal f; }",
		"a callback may use pageable memory":   "expect outcomes r=1; buffer h pageable; callback on a {; write h = 1; }; sync a; read r = h",
		"a callback may not read the device":   "expect misuse; callback on a {; read r = x; }",
		"a callback reads a register late":     "expect outcomes s=1; callback on a {; await f; write p = r; }; query r = b; signal f; sync a; read s = p",
		"a callback's register, after a sync":  "expect executions 1; expect outcomes r=2; write p = 2; callback on a {; read r = p; }; sync a; assert r == 2",
		"a thread shares its callbacks' registers": "expect outcomes r=2; read r = p; callback on a {; write p = r + 1; read r = p; }; " +
			"callback on a {; write p = r + 1; read r = p; }",
		"a callback goes on after misuse": "expect misuse; expect outcomes r=1; callback on a {; launch p = 5 on b; write p = p + 1; }; sync; read r = p",
	})

	calls := map[string]string{}
	for _, call := range []string{
		"device 1", "stream c", "event g", "buffer z", "buffer z pinned", "launch x = 1 on b", "copy x = p", "copy q = p on b",
		"record e on b", "wait e on b", "sync", "sync a", "sync e", "query r = b", "query r = e", "destroy b", "destroy e",
		"free x", "free p", "free x on b", "alloc z on b", "alloc z pinned", "callback on b {; }", "comm c ranks 1", "capture g on b {; }",
	} {
		calls["in a callback, "+call] = "expect misuse; callback on a {; " + call + "; }; sync a; launch x = p on b; record e on b; sync e"
	}
	holdExactly(t, usualNames, calls)
}

func TestRebinding(t *testing.T) {
	holdExactly(t, usualNames, map[string]string{
		"each round has a new stream":      "expect race; repeat 2 {; stream s; launch x = 1 on s; }",
		"each round has a new buffer":      "expect executions 1; repeat 2 {; stream s; buffer z; launch z = 1 on s; }",
		"a new event has no record":        "expect race; launch x = 1 on a; record e on a; event e; wait e on b; launch x = 2 on b",
		"a chain through one name":         "expect executions 1; repeat 5 {; stream s; wait e on s; launch x = x + 1 on s; event e; record e on s; }",
		"a destroyed name can be reused":   "expect ok; destroy a; stream a; free x; buffer x; launch x = 1 on a",
		"a name outlives its block":        "expect outcomes r=1; thread t {; buffer z pinned; write z = 1; }; join t; read r = z",
		"either branch binds":              "expect outcomes r=1; launch x = 1 on a; query c = a; if c == 1 {; buffer z len 2 pinned; } else {; buffer z len 3 pinned; }; write z = 1; read r = z[1]",
		"a later round sees a later line":  "expect ok; repeat 2 {; if r == 1 {; sync s; }; stream s; query r = s; }",
		"the first round does not":         "expect misuse; repeat 2 {; sync s; stream s; }",
		"threads overwrite one name":       "expect race; thread t {; buffer z pinned; write z = 1; }; thread u {; buffer z pinned; write z = 2; }",
		"under a mutex they do not":        "expect executions 2; repeat 2 {; thread t {; lock m; buffer z pinned; write z = 1; unlock m; }; }",
		"a thread may see the next round":  "expect race; repeat 2 {; buffer z pinned; thread t {; write z = 1; }; }",
		"a name orders nothing":            "expect race; write p = 1; thread t {; write q = 1; buffer p pinned; }; read c = p; if c == 0 {; read r = q; }",
		"a callback looks names up late":   "expect outcomes r=0; write p = 1; callback on a {; await f; read r = p; }; buffer p pinned; signal f",
		"a new communicator starts afresh": "expect deadlock; comm c ranks 2; allreduce c x on a; comm c ranks 2; device 1; buffer z; allreduce c z on default",
	})
}

func TestAllocators(t *testing.T) {
	holdExactly(t, usualNames, map[string]string{
		"contents come with the block":        "expect executions 1; expect outcomes r=7; alloc u on a; launch u = 7 on a; release u; alloc v on a; launch p = v on a; sync; read r = p",
		"another length gets another block":   "expect outcomes r=0; alloc u len 2 on a; launch u = 7 on a; release u; alloc v on a; launch p = v on a; sync; read r = p",
		"another stream gets another block":   "expect outcomes r=0; alloc u on a; launch u = 7 on a; release u; alloc v on b; launch p = v on b; sync; read r = p",
		"the first allocated is reused":       "expect outcomes r=1; alloc u pinned; alloc v pinned; write u = 1; write v = 2; release u; release v; alloc w pinned; read r = w",
		"whatever the order of release":       "expect outcomes r=1; alloc u pinned; alloc v pinned; write u = 1; write v = 2; release v; release u; alloc w pinned; read r = w",
		"a reuse keeps the block's age":       "expect outcomes r=1; alloc u pinned; alloc v pinned; write u = 1; release u; alloc u pinned; release v; release u; alloc w pinned; read r = w",
		"pinned lengths are not rounded":      "expect outcomes r=0; alloc u len 4 pinned; write u = 1; release u; alloc v len 3 pinned; read r = v[0]",
		"a release is ordered before a reuse": "expect outcomes r=0 | r=1; thread t {; alloc u pinned; write u = 1; release u; }; alloc v pinned; read r = v",
		"a copy does not record its stream":   "expect race; alloc u pinned; copy x = u on a; release u; alloc v pinned; write v = 1",
		"record_stream holds a block back":    "expect outcomes r=0 | r=1; alloc u pinned; write u = 1; copy x = u on a; record_stream u on a; release u; alloc v pinned; read r = v; write v = 2",
		"up to the work held at the release":  "expect ok; alloc u on a; record_stream u on b; launch u = 1 on b; release u; alloc v on a; launch v = 2 on a",
		"record_stream orders no access":      "expect race; alloc u on a; record_stream u on b; launch u = 1 on a; launch u = 2 on b",
		"an unreused block is no race":        "expect ok; alloc u on a; launch u = 1 on b; release u",
		"a host read after a release":         "expect use-after-free; alloc u pinned; release u; read r = u",
		"a second release":                    "expect misuse; expect outcomes r=0; alloc u pinned; release u; release u; alloc v pinned; alloc w pinned; write v = 1; read r = w",
		"a stale release spares the holder":   "expect misuse; alloc u pinned; release u; alloc v pinned; release u; write v = 1",
		"a block cannot be freed":             "expect misuse; alloc u on a; free u; launch u = 1 on a",
		"the host may not read a block":       "expect misuse; alloc u on a; read r = u",
		"a block is on its stream's device":   "expect ok; comm c ranks 1; device 1; alloc u on a; allreduce c u on a",
		"a destroyed stream owns nothing":     "expect misuse; destroy a; alloc u on a",
	})
}

func TestCollectives(t *testing.T) {
	const ranks = "comm c ranks 2; stream a; buffer x len 2; buffer p pinned; event e; device 1; stream b; buffer y len 2; " +
		"launch x = 1 on a; launch y = 2 on b"
	const result = "; launch p = x[0] on a; sync a; read r = p"
	holdExactly(t, ranks, map[string]string{
		"the k-th calls match":           "expect executions 1; expect outcomes r=6; repeat 2 {; allreduce c x on a; }; repeat 2 {; allreduce c y on b; }" + result,
		"parts of buffers":               "expect outcomes r=3; allreduce c x[0] on a; allreduce c y[1] on b" + result,
		"a missing rank":                 "expect deadlock; allreduce c x on a",
		"one rank twice":                 "expect deadlock; allreduce c x on a; allreduce c x on a",
		"a sync between the ranks":       "expect deadlock; allreduce c x on a; sync a; allreduce c y on b",
		"a thread for each rank":         "expect outcomes r=3; thread t {; allreduce c y on b; sync b; }; allreduce c x on a" + result,
		"it orders the ranks":            "expect ok; launch p = 1 on b; allreduce c x on a; allreduce c y on b" + result,
		"but not what follows it":        "expect race; allreduce c x on a; allreduce c y on b; launch p = 1 on b" + result,
		"it races with other streams":    "expect race; sync b; allreduce c x on a; allreduce c y on b; launch p = y[0] on default",
		"one rank is its own sum":        "expect outcomes r=1; comm d ranks 1; allreduce d x on a" + result,
		"a rejected comm keeps the name": "expect misuse; expect outcomes r=3; comm c ranks 3; allreduce c x on a; allreduce c y on b" + result,
		"a device outside":               "expect misuse; comm d ranks 1; allreduce d y on b",
		"another length moves no data":   "expect misuse; expect outcomes r=1; allreduce c x on a; allreduce c y[0] on b" + result,
		"pageable memory":                "expect misuse; comm d ranks 1; buffer h pageable; allreduce d h on a",
		"communicators in two orders":    "expect deadlock; comm d ranks 2; allreduce c x on a; allreduce d x on a; allreduce d y on b; allreduce c y on b",
		"captured by both, and replays":  "expect outcomes r=6; capture g on a {; allreduce c x on a; }; capture h on b {; allreduce c y on b; }; repeat 2 {; replay g on a; replay h on b; }" + result,
	})
}

func TestGraphs(t *testing.T) {
	const result = "; sync; read r = p"
	holdExactly(t, usualNames, map[string]string{
		"captured work does not run":        "expect outcomes r=0; capture g on a {; launch p = 1 on a; }" + result,
		"an empty graph":                    "expect ok; capture g on a {; }; replay g on b",
		"replays follow each other":         "expect executions 1; expect outcomes r=2; capture g on a {; launch p = p + 1 on a; }; replay g on a; replay g on b" + result,
		"earlier work is no dependency":     "expect race; launch x = 1 on a; capture g on a {; launch x = 2 on a; }; replay g on b",
		"registers are frozen":              "expect outcomes r=1; query c = b; capture g on a {; launch p = c on a; }; read c = q; replay g on a" + result,
		"buffers are frozen":                "expect outcomes r=0; capture g on a {; launch p = 1 on a; }; buffer p pinned; replay g on a" + result,
		"control flow is unrolled":          "expect outcomes r=3; capture g on a {; repeat 3 {; launch p = p + 1 on a; }; }; replay g on a" + result,
		"host statements run at once":       "expect outcomes r=1; capture g on a {; write p = p + 1; }; replay g on a" + result,
		"other streams run at once":         "expect outcomes r=1; capture g on a {; launch p = p + 1 on b; }; replay g on a" + result,
		"each node is a step":               "allow race; expect outcomes r=0 | r=1 | r=2; capture g on a {; launch p = 1 on a; launch p = 2 on a; }; replay g on a; read r = p",
		"branches are unordered":            "expect race; capture g on a {; record e on a; wait e on b; launch x = 1 on a; launch x = 2 on b; record e on b; wait e on a; }; replay g on a",
		"a replay cannot be captured":       "expect misuse; expect outcomes r=0; capture g on a {; launch p = 1 on a; }; capture h on a {; replay g on a; }; replay h on b" + result,
		"a captured copy":                   "expect outcomes r=4; capture g on a {; copy x = q on a; copy p = x on a; }; write q = 4; replay g on a" + result,
		"a buffer freed under a graph":      "expect use-after-free; capture g on a {; launch x = 1 on a; }; free x; replay g on a",
		"a free spares an earlier replay":   "expect ok; capture g on a {; launch x = 1 on a; }; replay g on a; free x",
		"a graph outlives its stream":       "expect outcomes r=1; capture g on a {; launch p = 1 on a; }; destroy a; replay g on b" + result,
		"a second capture rebinds":          "expect outcomes r=2; capture g on a {; launch p = 1 on a; }; capture g on a {; launch p = 2 on a; }; replay g on a" + result,
		"a spoiled capture rebinds too":     "expect misuse; expect outcomes r=0; capture g on a {; launch p = 1 on a; }; capture g on a {; sync a; }; replay g on a" + result,
		"default cannot capture":            "expect misuse; capture g on default {; }",
		"another stream may not be synced":  "expect misuse; capture g on a {; sync b; }",
		"default beside a blocking capture": "expect misuse; stream c blocking; capture g on c {; launch x = 1 on default; }",
		"another thread's allocation":       "expect misuse; thread t {; buffer z; }; capture g on a {; }",
	})

	spoilers := map[string]string{}
	for _, call := range []string{
		"sync a", "sync", "query c = a", "record e on a; sync e", "record e on a; query c = e", "buffer z", "buffer z pinned", "free x",
		"record e on a; wait e on b; launch y = 1 on b", "record e on b; wait e on a",
	} {
		spoilers["spoiled by "+call] = "expect misuse; expect outcomes r=5; capture g on a {; launch p = p + 1 on a; " + call +
			"; launch p = p + 1 on a; }; replay g on a; launch p = p + 5 on a" + result
	}
	holdExactly(t, usualNames, spoilers)
}
