package journal

import (
	"time"

	"github.com/streamsim/streamsim/actors/trace"
)

// BeginDetail starts the trace of a step. Origin is nil for a step that no call is behind.
func (j *Journal) BeginDetail(agent *Info, op trace.Op, phase trace.Phase, origin *Origin, start time.Duration) {
	index := j.Steps - 1
	j.program.BeforeStep(index)
	if j.Steps == j.ChecksumAt {
		j.summary.PrefixChecksum = j.Checksum()
	}
	if j.Sink == nil {
		return
	}
	j.flushStep()
	step := &trace.Step{Index: index, Agent: agent.TraceID(), Op: op, Phase: phase, Start: start, End: start}
	if origin == nil {
		step.Name = agent.String()
	} else {
		step.Name, step.Site, step.Item = origin.Name, origin.Site.Position(), int(origin.item)
		step.Stack, step.Range = origin.Site.Stack(), origin.Site.Range()
		step.Stream, step.Event = origin.Stream.TraceID(), origin.Event.TraceID()
	}
	j.step = step
}

func (j *Journal) flushStep() {
	if j.step != nil {
		j.Sink.AddStep(*j.step)
		j.step = nil
	}
}

// Step returns the trace of the current step, or nil if there is no sink.
func (j *Journal) Step() *trace.Step { return j.step }

// About notes in the trace what the current step names. Nil leaves a part as it is.
func (j *Journal) About(stream, event, object *Info) {
	step := j.step
	if step == nil {
		return
	}
	if stream != nil {
		step.Stream = stream.ID
	}
	if event != nil {
		step.Event = event.ID
	}
	if object != nil {
		step.Object = object.ID
	}
}

// Note notes in the trace why the current step failed.
func (j *Journal) Note(err error) {
	if j.step != nil {
		j.step.Error = err.Error()
	}
}

// Edge notes that the current step follows an earlier one, and so starts at the given time.
func (j *Journal) Edge(from int, kind trace.EdgeKind, start time.Duration) {
	step := j.step
	if from != step.Index {
		step.Edges = append(step.Edges, trace.Edge{From: from, Kind: kind})
	}
	step.Start, step.End = start, start
}

// Enqueued notes that the current step has put an item on a stream, and returns the item's number.
func (j *Journal) Enqueued(origin *Origin) int32 {
	j.items++
	origin.item = j.items
	if step := j.step; step != nil {
		step.Enqueued = append(step.Enqueued, trace.Item{ID: int(origin.item), Stream: origin.Stream.TraceID(), Op: origin.Op})
		if origin.Op == step.Op && step.Name == "" {
			step.Name = origin.Name
		}
	}
	return origin.item
}

// Awaits notes that the current step is bound to the end of an item. Zero is no item.
func (j *Journal) Awaits(item int32) {
	if j.step != nil && item != 0 {
		j.step.Awaits = append(j.step.Awaits, int(item))
	}
}
