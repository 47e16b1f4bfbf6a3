package proptest

import "pgregory.net/rapid"

// An instruction is one operation of a conformance program. Its operands are
// slots, which get a handle when they are first used, so any instructions in
// any order are a correct program.
type instruction struct {
	verb                     verb
	stream, other, event     int
	ticks                    int
	fails                    bool
	records, waits, launches bool
}

type verb int

const (
	launch   verb = iota
	handOver      // a record, then a wait and a launch on the other stream: any of the three
	syncStream
	syncEvent
	queryStream
	queryEvent
	syncDevice
	switchDevice
	destroyStream
	destroyEvent
)

const (
	streamSlots = 3
	eventSlots  = 2
	longestTask = 20 // ticks
	// longestScript lets a set of tasks fit a word.
	longestScript = 30
)

// A focus is a subtest: its fixed scenarios, and then programs that are drawn from a
// few verbs. A narrow mix reaches cases that a full one hides:
// above all, one sync undoes what a dozen launches have built.
type focus struct {
	name      string
	scenarios [][]instruction
	verbs     []verb
	failures  bool
}

var focuses = []focus{
	{name: "waits", scenarios: waitScenarios, verbs: []verb{launch, handOver, handOver}},
	{name: "syncs", scenarios: syncScenarios, verbs: []verb{launch, handOver, handOver, syncStream, syncEvent}},
	{name: "queries", scenarios: queryScenarios, verbs: []verb{launch, handOver, handOver, queryStream, queryEvent, queryEvent}},
	{name: "devices", scenarios: deviceScenarios, verbs: []verb{launch, handOver, switchDevice, switchDevice, syncStream, syncEvent, syncDevice}},
	{name: "destroys", scenarios: destroyScenarios, verbs: []verb{launch, handOver, handOver, destroyStream, destroyEvent, syncDevice}},
	{name: "failures", scenarios: failureScenarios, verbs: []verb{launch, launch, handOver, syncStream, syncEvent, queryStream}, failures: true},
	{name: "everything", verbs: []verb{
		launch, launch, handOver, handOver, handOver, syncStream, syncEvent,
		queryStream, queryEvent, syncDevice, switchDevice, destroyStream, destroyEvent,
	}},
}

func (f focus) scripts() *rapid.Generator[unlogged[[]instruction]] {
	return rapid.Custom(func(t *rapid.T) (script unlogged[[]instruction]) {
		d := &draft{t: t, left: longestScript}
		d.several(longestScript, func() {
			in := instruction{verb: f.verbs[d.evenly(len(f.verbs))], ticks: choose(d, longestTask, 0, 2, 5, 9)}
			in.stream, in.other, in.event = d.pick(streamSlots), d.pick(streamSlots), d.pick(eventSlots)
			in.records, in.waits, in.launches = d.pick(8) != 0, d.pick(8) != 0, d.pick(2) != 0
			in.fails = f.failures && d.maybe(0, 6)
			script.value = append(script.value, in)
		})
		return script
	})
}
