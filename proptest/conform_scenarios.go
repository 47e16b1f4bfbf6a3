package proptest

// These scenarios run before the drawn programs of their subtest. Each is a
// shortest program for one rule, so the common defects are caught by any seed and
// any number of cases, and need no shrinking.

// The slots that the scenarios use.
const s1, s2, s3 = 0, 1, 2

func taskOf(stream, ticks int) instruction {
	return instruction{verb: launch, stream: stream, ticks: ticks}
}
func longTask(stream int) instruction  { return taskOf(stream, longestTask) }
func quickTask(stream int) instruction { return taskOf(stream, 0) }

func failingTask(stream int) instruction {
	return instruction{verb: launch, stream: stream, ticks: longestTask, fails: true}
}

// A scenario has one event, which these two record and wait for.
func recordOn(stream int) instruction {
	return instruction{verb: handOver, stream: stream, records: true}
}
func waitOn(stream int) instruction { return instruction{verb: handOver, other: stream, waits: true} }

// do applies a verb to s1, to the event or to the current device.
func do(v verb) instruction { return instruction{verb: v} }

var waitScenarios = [][]instruction{
	// A stream keeps its order (A1).
	{longTask(s1), quickTask(s1), quickTask(s1)},
	// A wait holds its stream back (A15).
	{longTask(s1), recordOn(s1), waitOn(s2), quickTask(s2)},
	// A record replaces one that is pending (A13).
	{taskOf(s1, 9), recordOn(s1), longTask(s1), recordOn(s1), waitOn(s2), quickTask(s2)},
	// A record covers the waits of its stream (A13).
	{longTask(s1), recordOn(s1), waitOn(s2), recordOn(s2), waitOn(s3), quickTask(s3)},
	// A later record neither releases a wait nor traps it (A14).
	{longTask(s1), recordOn(s1), taskOf(s2, 9), waitOn(s2), recordOn(s3), quickTask(s2)},
	{longTask(s1), recordOn(s1), waitOn(s1), recordOn(s1), do(syncStream)},
	// An event that was never recorded holds nothing back (A16).
	{waitOn(s1), quickTask(s1), do(syncStream)},
}

var syncScenarios = [][]instruction{
	// A sync covers the running task, and what its stream waits for (A7, A15).
	{longTask(s1), do(syncStream)},
	{longTask(s1), recordOn(s1), do(syncEvent)},
	{longTask(s2), recordOn(s2), waitOn(s1), do(syncStream)},
	// An event that was never recorded is complete (A16).
	{do(syncEvent)},
}

var queryScenarios = [][]instruction{
	// A query covers the running task (A9).
	{longTask(s1), do(queryStream)},
	{longTask(s1), recordOn(s1), do(queryEvent)},
	// What is new or has been seen complete stays so (A9, A16).
	{do(queryStream), do(queryEvent)},
	{quickTask(s1), recordOn(s1), do(syncEvent), do(queryEvent), do(queryEvent)},
}

var deviceScenarios = [][]instruction{
	// A device sync covers every stream of the device (A8).
	{quickTask(s1), longTask(s2), do(syncDevice)},
	// Syncs, queries and waits work across devices (A18).
	{longTask(s1), do(switchDevice), do(syncStream)},
	{longTask(s1), recordOn(s1), do(switchDevice), do(syncEvent)},
	{longTask(s1), recordOn(s1), do(switchDevice), do(queryEvent), do(queryStream)},
	{longTask(s1), recordOn(s1), do(switchDevice), waitOn(s2), quickTask(s2)},
}

var destroyScenarios = [][]instruction{
	// The work of a destroyed stream runs, once, and syncs still cover it (A10).
	{longTask(s1), quickTask(s1), do(destroyStream), do(syncDevice)},
	{longTask(s1), recordOn(s1), do(destroyStream), do(syncEvent)},
	// A wait outlives its event (A17).
	{longTask(s1), recordOn(s1), waitOn(s2), do(destroyEvent), quickTask(s2)},
}

var failureScenarios = [][]instruction{
	// Every kind of sync reports a failure that it covers (A42).
	{failingTask(s1), do(syncStream)},
	{failingTask(s1), do(syncDevice)},
	{failingTask(s1), recordOn(s1), do(syncEvent)},
	{failingTask(s2), recordOn(s2), waitOn(s1), do(syncStream)},
}
