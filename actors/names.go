package actors

import (
	"iter"

	"github.com/streamsim/streamsim/actors/internal/agent"
	"github.com/streamsim/streamsim/actors/internal/check"
	"github.com/streamsim/streamsim/actors/internal/check/shadow"
	"github.com/streamsim/streamsim/actors/internal/core"
	"github.com/streamsim/streamsim/actors/internal/journal"
	"github.com/streamsim/streamsim/actors/internal/stack"
	"github.com/streamsim/streamsim/actors/trace"
)

// These are the names from the internal packages that api and sim need. Each is
// documented where it is defined.
//
//revive:disable:exported
type (
	Site  = stack.Site
	Frame = stack.Frame

	Info       = journal.Info
	Call       = *journal.Use
	FindingKey = journal.FindingKey

	Agent = agent.Agent
	Mark  = agent.Mark
	Point = agent.Point
	Cause = agent.Cause

	Block      = check.Block
	BlockSpec  = check.BlockSpec
	Allocation = check.Allocation
	Cache      = check.Cache
	Ending     = check.Ending
	Repeat     = shadow.Repeat

	Stream      = core.Stream
	StreamSpec  = core.StreamSpec
	Event       = core.Event
	Task        = core.Task
	Body        = core.Body
	BodyFunc    = core.BodyFunc
	Dependency  = core.Dependency
	Running     = core.Running
	CostModel   = core.CostModel
	Meeting     = core.Meeting
	MeetingSpec = core.MeetingSpec
	MeetingHost = core.MeetingHost
	Role        = core.Role
)

const (
	Freed       = check.Freed
	FreedLazily = check.FreedLazily
	Released    = check.Released
	MayBeReused = check.MayBeReused
	MappedFrom  = check.MappedFrom

	Blocking = core.Blocking
	Legacy   = core.Legacy
	Internal = core.Internal

	Compute  = core.Compute
	Upload   = core.Upload
	Download = core.Download
	PeerLink = core.PeerLink
)

func NewSite(file string, line int) *Site      { return stack.NewSite(file, line) }
func LazySite(find func() []trace.Frame) *Site { return stack.LazySite(find) }
func KeyOf(f *trace.Finding) FindingKey        { return journal.KeyOf(f) }
func HashName(name string) uint64              { return agent.HashName(name) }
func AlignedBytes(size int64) []byte           { return check.AlignedBytes(size) }
func NewMeeting(spec MeetingSpec) *Meeting     { return core.NewMeeting(spec) }

func Patterns(start, width int64, repeats []Repeat) iter.Seq[shadow.Pattern] {
	return shadow.Patterns(start, width, repeats)
}
