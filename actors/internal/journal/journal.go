// Package journal writes down one execution. It always keeps the count and the
// checksum of the steps. On request it also keeps each step's footprint for the
// search, and the names, lines and trace that a report needs.
package journal

import (
	"time"

	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/scheduler"
)

// Settings say what a journal keeps.
type Settings struct {
	// Log, if set, receives the steps' footprints.
	Log *scheduler.Log
	// Detail asks for source lines and names. Without it a finding is only its kind.
	Detail bool
	// Word, if set, gives each finding its sentences. It needs Detail.
	Word func(trace.Finding) trace.Finding
	// OnFinding, if set, receives each finding as it happens. It needs Detail.
	OnFinding func(trace.Finding)
	// Hide, if set, drops the findings for which it is true. It needs Detail.
	Hide func(*trace.Finding) bool
	// Sink, if set, receives the trace. It needs Detail.
	Sink trace.Sink
	// ChecksumAt is the number of steps after which [Summary.PrefixChecksum] is taken. It needs Detail.
	ChecksumAt int
	// MergeByLine makes one finding of those at the same lines, whatever their callers, as version 1 did.
	MergeByLine bool
}

// A Program is what a journal needs to ask of the running program.
type Program interface {
	// CreationSite returns the line that is making a new object.
	CreationSite() *stack.Site
	// BeforeStep is called before each step of an execution with detail.
	BeforeStep(index int)
}

// A Journal is the record of the current execution.
type Journal struct {
	Settings
	// Steps is the number of steps that have begun.
	Steps int
	// Closed means that the execution has stopped. What its threads do as they unwind is no finding.
	Closed bool
	// Screen, if the program sets it, drops the findings for which it is false. It needs Detail.
	Screen func(*trace.Finding) bool

	program  Program
	observed bool
	varying  bool // the footprint of every further step varies
	checksum uint64
	summary  Summary

	step     *trace.Step // the current step, if there is a sink
	objects  trace.ID
	items    int32
	unnamed  map[trace.ObjectKind]int
	reported map[FindingKey]*sighting
	remarks  []trace.Phrase

	// LatestIsHidden says that the latest finding was screened out or suppressed.
	LatestIsHidden bool
}

// A Summary is what the journal says of a whole execution.
type Summary struct {
	Findings       []trace.Finding
	Steps          int
	Checksum       uint32
	PrefixChecksum uint32
	Makespan       time.Duration
}

// Reset starts the journal of a new execution.
func (j *Journal) Reset(settings *Settings, program Program) {
	*j = Journal{}
	j.Settings, j.program = *settings, program
	j.observed = settings.Log != nil || settings.Detail
}

// Finish hands the last step to the sink, and returns the summary.
func (j *Journal) Finish() *Summary {
	j.flushStep()
	j.summary.Steps, j.summary.Checksum = j.Steps, j.Checksum()
	return &j.summary
}

// Count counts a new step, given [CodeOf] its operation.
// If the journal is observed, the caller then begins its footprint and its detail.
func (j *Journal) Count(agent scheduler.ID, code uint64) (steps int) {
	j.Steps++
	j.checksum = j.checksum*0x100000001b3 + uint64(agent) + code<<32
	return j.Steps
}

// CodeOf stands for an operation in the checksum. Tokens hold the checksum, so
// this function and the spellings of operations are frozen.
func CodeOf(op trace.Op) uint64 {
	return uint64(len(op))<<16 | uint64(op[0])<<8 | uint64(op[len(op)-1])
}

// Checksum returns the checksum of the steps so far.
func (j *Journal) Checksum() uint32 { return uint32(scheduler.Mix(j.checksum, 0)) & (1<<21 - 1) }

// Observed reports whether a search or a report wants to know what steps do.
func (j *Journal) Observed() bool { return j.observed }

// Observe makes the journal observed, whatever it keeps.
func (j *Journal) Observe() { j.observed = true }

// Ends notes the virtual time at which the current step ends.
func (j *Journal) Ends(at time.Duration) {
	j.summary.Makespan = max(j.summary.Makespan, at)
	if j.step != nil {
		j.step.End = at
	}
}
