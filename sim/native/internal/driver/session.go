//go:build linux

package driver

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/tidwall/btree"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/scheduler"
	"github.com/streamsim/streamsim/sim"
	"github.com/streamsim/streamsim/sim/internal/search"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/symbols"
)

// Config describes the process that opens a [Session].
type Config struct {
	Process    Process
	ABI        int    // the version that the C side was built for
	Program    string // its name, for a trace
	Executable string // the path of its file
	Getenv     func(name string) string
	Stderr     io.Writer
	Symbols    *symbols.Cache

	OpenReg      bool // the calls are OpenReg's, not CUDA's
	Instrumented bool // the program reports its loads and stores
	Framework    bool // its calls are a framework's, which declares its accesses and its threads
	SeesThreads  bool // it reports how its threads synchronise
}

// A Session is the one simulation of a process. Its fields, other than the atomic
// ones, are touched only with the simulator's lock held.
type Session struct {
	newFlags   []uintptr // see [KernelTurn]
	hasKernels bool
	// loads counts, by the digest of its PTX, how often the program has loaded a module.
	loads map[[sha256.Size]byte]int
	// hasPlainOldToken means that it replays a lazy or eager run of version 1, which does not depend on how steps are counted.
	hasPlainOldToken bool
	spinning         int         // the kernels that have given way
	waiting          map[int]int // by device, how many flags they wait for

	config        Config
	options       settings.Options
	live          *sim.Live   // nil if the session is scheduled
	scheduling    *scheduling // nil if it is live
	report        *reporter
	replaying     bool // so the rules are the token's
	oldToken      bool // and that is of version 1, so later checks are off
	doubtsQueries bool // see maxDoubts
	endUnseen     bool // the process will exit without a call of Close

	deviceCount   int
	modules       modules
	variables     btree.Map[uintptr, *variable] // by address
	memory        memory
	workers       workers
	unawaited     unawaited
	dropIn        *dropIn    // or nil
	goProgram     *goProgram // or nil
	streams       handles[stream]
	events        handles[event]
	graphs        handles[graph]
	nodes         nodeHandles
	pools         pools
	physicals     handles[*physical]
	comms         handles[*api.Comm]
	members       handles[Member]
	ended         endedMemory
	doubts        map[uintptr]*doubts             // by instruction
	hostObjects   btree.Map[uintptr, *hostObject] // by key
	waits         map[*Thread]wait
	waitsBegun    int
	openGroups    int // of NCCL's, among all the threads
	framework     *framework
	hasRegistered bool // some of the host's own memory has been pinned
	hasGraphs     bool // a capture has begun
	hasTasks      bool // a host function has been queued

	tasks        taskCounts
	threads      atomic.Int64  // that have made a call
	namedThreads atomic.Int64  // of those, the ones that have a number
	calls        atomic.Int64  // made so far
	driving      atomic.Int64  // threads that are in a runtime call, and so run the devices themselves
	staged       atomic.Uint64 // see maxStaged
	kernel       atomic.Pointer[launch]
	deadlocked   atomic.Bool
	closed       atomic.Bool
}

func newSession(config Config) *Session {
	s := &Session{
		config: config, waiting: map[int]int{}, workers: workers{byStream: map[*api.Stream]*worker{}},
		streams: newHandles[stream]("stream"), events: newHandles[event]("event"), graphs: newHandles[graph]("graph"),
		nodes: newNodeHandles(), pools: newPools(), physicals: newHandles[*physical]("memory"),
		comms: newHandles[*api.Comm]("unique id"), members: newHandles[Member]("communicator"),
		unawaited: unawaited{}, waits: map[*Thread]wait{}, doubts: map[uintptr]*doubts{},
	}
	s.report = &reporter{session: s, rounded: map[*api.Site]bool{}, freeSites: map[*api.Site]bool{}}
	return s
}

// Open starts a live session. If it cannot, it says why, and returns nil and the exit status that this calls for.
func Open(config Config) (*Session, int) {
	s := newSession(config)
	if err := s.open(); err != nil {
		return nil, s.report.conclude("", err)
	}
	if config.Framework {
		return s, 0 // No host function needs the devices to move, and no kernel can hang.
	}
	if config.Instrumented && !config.SeesThreads && !s.IsGo() {
		s.report.say("warning: the host's threads and locks are not seen, which can hide a race or invent one; " +
			"link the program with streamsim cc, or put the kit's libstreamsim.so in LD_PRELOAD")
	}
	go s.keepDevicesRunning()
	go s.watchForHangs()
	if config.SeesThreads && !s.oldToken && !s.IsGo() {
		go s.watchForDeadlock()
	}
	return s, 0
}

func (s *Session) open() error {
	options, err := s.prepare()
	if err != nil {
		return err
	}
	if s.config.Framework && !s.replaying {
		options = append(options, sim.ForProcess(sim.Process{Direct: true})) // See [NeedsLiveRun].
	}
	s.live, err = sim.Open(append(options, sim.ExplicitThreads(), sim.OnFinding(s.report.add), sim.HangTimeout(s.options.Patience))...)
	if err != nil {
		return err
	}
	s.dropIn = newDropIn(s)
	if s.config.Symbols.File(s.config.Executable).IsGo() {
		s.goProgram, s.endUnseen = new(goProgram), true
	}
	return s.start(s.live.Host())
}

// start sets up the simulation, whose main thread is host.
func (s *Session) start(host *api.Host) (err error) {
	s.modules = newModules(s.config.Process, s.config.Symbols, !s.config.OpenReg)
	host.Do(func() {
		host.At(api.NewSite("", 0))
		s.deviceCount, s.options.SystemMemory = host.Devices(), api.FrontEndOf(host).SystemMemory()
		err = cmp.Or(s.report.listen(host), s.memory.open(host, s.config.Process))
		if s.config.Framework {
			s.framework = s.newFramework(host)
		}
	})
	return err
}

func (s *Session) readOptions() (err error) {
	if s.config.ABI != settings.ABIVersion {
		return fmt.Errorf("the program was built for version %d of streamsim's C interface, but this library has version %d; "+
			"build the program again, or run it with the kit that built it", s.config.ABI, settings.ABIVersion)
	}
	s.options, err = settings.Parse(s.config.Getenv(settings.OptionsVar))
	if err != nil {
		return fmt.Errorf("%s: %w", settings.OptionsVar, err)
	}
	return nil
}

// prepare returns the options of the one execution that the environment asks for.
func (s *Session) prepare() (options []sim.Option, err error) {
	// The empty record tells `streamsim run` that the program has reached the simulator.
	if err := cmp.Or(s.readOptions(), s.report.record(settings.Report{})); err != nil {
		return nil, err
	}
	if token := s.config.Getenv(settings.ReplayVar); token != "" {
		parsed, _ := scheduler.ParseToken(token) // The simulator says what is wrong with a bad one.
		s.replaying, s.oldToken = true, parsed.Version == 1
		s.hasPlainOldToken = s.oldToken && !parsed.Schedule.Seeded() && parsed.Schedule.Switches() == 0
		s.doubtsQueries = parsed.Schedule.Lazy() && !s.oldToken
		options = append(options, sim.Replay(token))
	} else {
		s.doubtsQueries = search.Method(s.options.Schedule) == search.Lazy
		options = append(options, s.rules()...)
	}
	// The drop-in does not see a program sleep, and could not tell how long it had kept a loop waiting.
	s.doubtsQueries = s.doubtsQueries && s.config.Instrumented
	sink, err := s.report.openTrace()
	if sink != nil {
		options = append(options, sim.TraceTo(sink))
	}
	return options, err
}

func (s *Session) rules() []sim.Option {
	o := s.options
	const expectedSteps = 200
	sample := search.Sample{Method: search.Method(o.Schedule), Seed: o.Seed}
	strategy := sample.Strategy(expectedSteps)
	if s.config.OpenReg && sample.Method.Seeded() {
		strategy = neverBlocking{strategy}
	}
	rules := []sim.Option{sim.Using(strategy)}
	if s.config.OpenReg {
		// OpenReg has two devices, stages no copy and waits in no free (B2, B9, B28).
		return append(rules, sim.Devices(2), sim.Strict(), sim.PeerAccess())
	}
	return append(rules, SearchOptions(o)...)
}

// neverBlocking declines to block a free or a copy, as CUDA's drivers may and OpenReg does not.
type neverBlocking struct{ scheduler.Strategy }

func (neverBlocking) Choose(int) int { return 0 }

// ReplaysOldToken reports whether the run follows a token of version 1, which has no steps for the accesses seen only since.
func (s *Session) ReplaysOldToken() bool { return s.oldToken }

// WantsStacks reports whether the process should find the callers of its calls and accesses.
func (s *Session) WantsStacks() bool { return !s.options.NoStacks }

// MaxRanges is how many scattered ranges the process should keep exact between two reports of its accesses.
func (s *Session) MaxRanges() int { return s.options.Ranges }
