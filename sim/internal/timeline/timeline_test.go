package timeline

import (
	"io"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/tracefile"
)

func TestNamesCannotLeaveTheirElement(t *testing.T) {
	var page strings.Builder
	require.NoError(t, Write(&page, inspecttest.HostileRace()))
	assert.Equal(t, 2, strings.Count(page.String(), "</script>"))
	for _, markup := range []string{"<b>", "<!--", "\x1b", "http:", "https:"} {
		assert.NotContains(t, page.String(), markup)
	}
}

func TestTooLongARunIsRefused(t *testing.T) {
	r := &inspect.Run{File: &tracefile.File{Trace: trace.Trace{Steps: make([]trace.Step, MaxSteps+1)}}}
	assert.ErrorContains(t, Write(io.Discard, r), "a page holds up to 1000000 steps")
}

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	race := save(t, inspecttest.Race())
	selected := func() int { return value[int](b, `view.selected`) }
	run := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			b.TB = t
			test(t)
		})
	}

	run("a race is marked and explained, with no network", func(t *testing.T) {
		b.visit(race)
		b.photograph("race-light")
		assert.Equal(t, []string{"thread main", "stream a", "stream b"}, value[[]string](b, `lanes.map(lane => lane.title)`))
		assert.Equal(t, b.colour("alarm-fill"), b.paint(`boxOf(10)`))
		assert.Equal(t, b.colour("alarm-fill"), b.paint(`boxOf(12)`))
		assert.Equal(t, b.colour("order-fill"), b.paint(`boxOf(13)`))
		assert.Contains(t, b.text("findings"), "record e after line 6")
		assert.Contains(t, b.text("details"), "launch x = x + 1 on b")
		b.mu.Lock()
		defer b.mu.Unlock()
		assert.Equal(t, []string{race}, b.requested)
	})

	run("a race at the end of a real run is scrolled into view", func(t *testing.T) {
		b.visit(save(t, longRun(t, 2000)))
		for _, party := range "01" {
			assert.Equal(t, b.colour("alarm-fill"), b.paint(`boxOf(findings[0].steps[`+string(party)+`])`))
		}
		assert.Empty(t, b.paint(`boxOf(0)`))
	})

	run("a click selects, and fades what is unordered", func(t *testing.T) {
		b.visit(race)
		at := value[[2]float64](b, `[boxOf(9).x + 9, boxOf(9).y + canvas.getBoundingClientRect().top]`)
		b.do(chromedp.MouseClickXY(at[0], at[1]))
		b.photograph("selected")
		assert.Contains(t, b.text("details"), "Step 9 · stream a: record e race.litmus:5")
		assert.Contains(t, b.text("details"), "step 11 stream b: wait e (wait)")
		assert.Equal(t, []int{5, 6, 7, 8}, value[[]int](b, `[...view.related.keys()].filter(i => !view.related[i])`))
		b.do(chromedp.Click(`#details a[href="#step=11"]`))
		assert.Equal(t, 11, selected())
	})

	run("the keyboard moves, finds and zooms", func(t *testing.T) {
		b.visit(race)
		const find = "/" + kb.Backspace // chromedp types a key even if the page has taken it
		for _, c := range []struct {
			keys string
			want int
		}{
			{kb.Home, 0}, {kb.ArrowLeft, 0}, {kb.ArrowRight, 1}, {kb.ArrowDown, 9}, {kb.ArrowDown, 11}, {kb.End, 13},
			{kb.Escape, -1}, {"f", 12}, {find + "produce\r", 5}, {"\r", 10}, {kb.Escape + find + "step 7\r" + kb.Escape, 7},
		} {
			b.press(c.keys)
			assert.Equal(t, c.want, selected(), "after %q", c.keys)
		}
		b.press(kb.End)
		b.press(kb.ArrowLeft, chromedp.KeyModifiers(kb.ModifierShift))
		assert.Equal(t, 8, selected())

		width := func() float64 { return value[float64](b, `boxOf(12).width`) }
		before := width()
		b.press("+")
		assert.InDelta(t, 1.5*before, width(), 0.01)
		b.press("0")
		assert.InDelta(t, before, width(), 0.01)
		b.press("t")
		b.photograph("time")
		assert.InDelta(t, 3*value[float64](b, `boxOf(10).width`), width(), 0.01, "30 µs against 10 µs")

		leads := func(a, c string) bool { return value[bool](b, `boxOf(`+a+`).x < boxOf(`+c+`).x`) }
		b.press("t")
		assert.True(t, leads("8", "9"), "as they ran, the host's last call comes before any work")
		b.press("t")
		assert.True(t, leads("9", "8"), "but nothing makes the work wait for it")
	})

	run("it is as dark as the system, or as told", func(t *testing.T) {
		b.visit(race)
		light := b.paint(`boxOf(10)`)
		b.prefer("dark")
		defer b.prefer("light")
		b.photograph("race-dark")
		assert.Equal(t, "#45191b", b.paint(`boxOf(10)`))
		b.press("d")
		assert.Equal(t, light, b.paint(`boxOf(10)`))
	})

	run("a wait cycle is marked", func(t *testing.T) {
		b.visit(save(t, inspecttest.Deadlock()))
		b.photograph("deadlock")
		assert.Equal(t, []int{0, 2, 1}, value[[]int](b, `findings[0].stuck.map(party => party.lane)`))
		for _, party := range "012" {
			assert.Equal(t, b.colour("alarm-fill"), b.paint(`stuckBox(findings[0], `+string(party)+`)`))
		}
	})

	run("names stay text", func(t *testing.T) {
		b.visit(save(t, inspecttest.HostileRace()))
		b.photograph("hostile")
		name := report.Plain(inspecttest.Hostile)
		assert.Equal(t, name+" · streamsim", value[string](b, `document.title`))
		assert.Contains(t, b.text("details"), "stream b"+name)
		assert.Contains(t, b.text("findings"), name)
		assert.Equal(t, []string{"Fix"}, value[[]string](b, `[...document.querySelectorAll('b')].map(b => b.innerText)`))
	})

	run("an empty run takes every key", func(t *testing.T) {
		b.visit(save(t, inspecttest.Empty()))
		b.press(kb.ArrowRight + kb.ArrowDown + kb.Home + kb.End + "f+-0t+t/x\r")
		assert.Equal(t, -1, selected())
	})
}
