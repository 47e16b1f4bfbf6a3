package timeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/jobs"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/litmus"
	"github.com/streamsim/streamsim/sim/tracefile"
)

// show opens the page of a litmus program, whose lines have "; " between them.
func (b *browser) show(text string, method search.Method) {
	b.Helper()
	file, err := litmus.Parse("big.litmus", strings.NewReader(strings.ReplaceAll(text, "; ", "\n")))
	require.NoError(b, err)
	program, err := litmus.Compile(file)
	require.NoError(b, err)
	run, _, err := jobs.Rerun(program).Pick("", method)
	require.NoError(b, err)
	b.visit(save(b, run))
}

func (b *browser) selected() int { return value[int](b, `view.selected`) }

// find types a query in place of the last, and returns the count of matches that the page shows.
func (b *browser) find(query string) string {
	b.Helper()
	b.press(kb.Escape + "/" + kb.Backspace + query + "\r")
	return b.text("matches")
}

func (b *browser) middleOf(box string) (x, y float64) {
	at := value[[2]float64](b, `{ const box = `+box+`; [box.x + box.width / 2, box.y + canvas.getBoundingClientRect().top] }`)
	return at[0], at[1]
}

var pageTests = map[string]func(*browser){
	"every finding shows its text": func(b *browser) {
		b.show(strings.Repeat("unlock m; ", 70), search.Lazy)
		assert.NotContains(b, b.text("findings"), "big.litmus:60")
		b.press(strings.Repeat("f", 59))
		assert.Contains(b, value[string](b, `document.querySelector('article.current').innerText`), "big.litmus:60")
		b.do(chromedp.Click(`#findings > button`))
		assert.Contains(b, b.text("findings"), "big.litmus:70")
	},

	"a finding and a step show their stacks": func(b *browser) {
		b.visit(save(b, inspecttest.RaceInHelper()))
		assert.Regexp(b, `(?s)launch helper.h:3.*2 library frames.*main race.litmus:6.*main race.litmus:8`, b.text("findings"))
		b.press(kb.Escape + kb.Home)
		assert.Equal(b, "1 of 1", b.find("line 8"), "a caller's line finds the step")
		assert.Regexp(b, `(?s)stack.*launch helper.h:3.*main race.litmus:8`, b.text("details"))
	},

	"the search box finds lines, steps and buffers": func(b *browser) {
		b.show("stream a; buffer x; buffer xs; launch xs = 1 on a; "+strings.Repeat("sync a; ", 34)+"launch x = 1 on a; launch x = 2 on a", search.Lazy)
		place := func() string { return value[string](b, `placeOf(view.selected)`) }
		for _, query := range []string{"4", "line 4", "big.litmus:4", ":4"} {
			assert.Regexp(b, `^[12] of 2$`, b.find(query), query)
			assert.Equal(b, "big.litmus:4", place(), query)
		}
		assert.Equal(b, "no match", b.find("other.litmus:4"))
		assert.Equal(b, "1 of 1", b.find("step 20"))
		assert.Equal(b, 20, b.selected())

		b.press(kb.Escape + kb.Home)
		assert.Equal(b, "1 of 2", b.find("buffer x"))
		assert.Equal(b, "big.litmus:39", place())
		b.press("\r", chromedp.KeyModifiers(kb.ModifierShift))
		assert.Equal(b, "2 of 2", b.text("matches"))
		b.do(chromedp.Click(`#previous`))
		assert.Equal(b, "big.litmus:39", place())
	},

	"a deadlock's boxes explain themselves": func(b *browser) {
		b.visit(save(b, inspecttest.Deadlock()))
		const wait, record = `stuckBox(findings[0], 1)`, "record e on a"
		x, y := b.middleOf(wait)
		b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
		assert.Contains(b, value[string](b, `canvas.title`), "bound to step 5: "+record+" (deadlock.litmus:6)")
		b.do(chromedp.MouseClickXY(x, y))
		b.photograph("stuck")
		assert.Regexp(b, `bound to\s+step 5 thread main: `+record, b.text("details"))
	},

	"a deadlock stays on screen in each layout": func(b *browser) {
		b.show("stream a; buffer x; repeat 100 {; launch x = 1 on a; }; callback on a {; await f; }; sync a", search.Lazy)
		for range 3 {
			b.press("t")
			assert.Equal(b, b.colour("alarm-fill"), b.paint(`stuckBox(findings[0], 0)`))
		}
	},

	"a race shows both its lines, and those inside its kernels": func(b *browser) {
		race := inspecttest.Race()
		inside := trace.Site{File: "kernels.cu", Line: 3}
		race.Source[inside], race.Findings[0].Parties[0].Inside = "out[i] = 42;", inside
		b.visit(save(b, race))
		for _, want := range []string{"launch x = 1 on a", "launch x = x + 1 on b", "(at kernels.cu:3)", "out[i] = 42;"} {
			assert.Contains(b, b.text("findings"), want)
		}
	},

	"a narrow screen fits, and a finding is reached by touch or by Tab": func(b *browser) {
		b.do(chromedp.EmulateViewport(420, 700))
		defer b.do(chromedp.EmulateViewport(1280, 640))
		b.show("stream a; stream b; buffer x; "+strings.Repeat("launch x = 1 on a; launch x = 2 on b; sync; ", 8), search.Lazy)
		b.photograph("narrow")
		assert.LessOrEqual(b, value[int](b, `document.documentElement.scrollWidth`), 420)
		b.do(chromedp.Click(`article:nth-of-type(8) dd a`))
		assert.Equal(b, 7, value[int](b, `view.finding`))
		assert.GreaterOrEqual(b, value[float64](b, `canvas.getBoundingClientRect().top`), -1.0)
		assert.Equal(b, b.colour("alarm-fill"), b.paint(`boxOf(view.selected)`))

		value[bool](b, `canvas.focus(), true`)
		b.press("\t\r")
		assert.Equal(b, 0, value[int](b, `view.finding`))
	},

	"a kernel comes after the wait that orders it": func(b *browser) {
		b.visit(save(b, inspecttest.Race()))
		assert.Regexp(b, `after\s+step 11 stream b: wait e \(same stream\)\s+step 9 stream a: record e \(wait\)`, b.text("details"))
	},

	"the address, Back and the theme follow the reader": func(b *browser) {
		b.visit(save(b, inspecttest.Race()))
		b.press(kb.Home + kb.ArrowRight + "d")
		assert.Equal(b, "#step=1", value[string](b, `location.hash`))
		for _, want := range []int{0, 12} {
			b.do(chromedp.Evaluate[chromedp.Void](
				`new Promise(done => { addEventListener('popstate', () => done(), {once: true}); history.back(); })`, chromedp.EvalAwaitPromise))
			assert.Equal(b, want, b.selected())
		}
		b.press(kb.End)
		b.do(chromedp.Reload(), chromedp.WaitReady("body[data-drawn]"))
		assert.Equal(b, 13, b.selected())
		assert.Equal(b, "#45191b", b.paint(`boxOf(10)`))
		b.press("d")
	},

	"from afar, time shows the kernels and the critical path": func(b *browser) {
		b.show("stream a; stream b; event e; buffer x; repeat 1500 {; launch x = 1 on a; record e on a; wait e on b; "+
			"launch x = 2 on b; record e on b; wait e on a; }; sync", search.Timed)
		b.press("t")
		b.photograph("afar")
		for x := 400; x < 410; x++ {
			assert.Equal(b, b.colour("kernel"), b.paint(fmt.Sprintf(`{x: %d, width: 7, y: laneY(2)}`, x)))
			assert.Equal(b, b.colour("ink"), b.paint(fmt.Sprintf(`{x: %d, width: 7, y: laneY(2) + BOX + 1}`, x)))
		}
	},

	"an access that touches nothing takes no room": func(b *browser) {
		race := inspecttest.Race()
		race.Steps[1].Op, race.Steps[2].Op = trace.OpAccess, trace.OpAccess
		b.visit(save(b, race))
		assert.Less(b, value[float64](b, `view.layout.left[3] - view.layout.right[0]`), 10.0)
		b.press(kb.Home + kb.ArrowRight)
		assert.Equal(b, 3, b.selected())
	},

	"steps that race are shown together from any distance": func(b *browser) {
		b.show("stream a; buffer x; buffer y; launch x = 1 on a; repeat 200 {; stream s; launch y = 1 on s; sync s; }; "+
			"stream b; launch x = 2 on b", search.Lazy)
		b.photograph("far")
		for _, party := range "01" {
			box := `boxOf(findings[0].steps[` + string(party) + `])`
			assert.Equal(b, b.colour("alarm-fill"), b.paint(box))
			assert.Greater(b, value[float64](b, box+`.width`), 40.0)
		}
		b.do(chromedp.MouseClickXY(b.middleOf(`{x: toX(view.layout.fold.from), width: 20, y: 100}`)))
		assert.False(b, value[bool](b, `"fold" in view.layout`))
	},

	"a panic keeps its lines": func(b *browser) {
		var file tracefile.File
		sim.Run(func(*api.Host) { panic("first\nsecond") }, sim.TraceTo(&file.Trace))
		b.visit(save(b, inspect.New(&file)))
		assert.Contains(b, b.text("findings"), "panic: first\nsecond")
	},
}

func TestThePageInUse(t *testing.T) {
	b := startBrowser(t)
	for _, name := range slices.Sorted(maps.Keys(pageTests)) {
		t.Run(name, func(t *testing.T) {
			b.TB = t
			pageTests[name](b)
		})
	}
}
