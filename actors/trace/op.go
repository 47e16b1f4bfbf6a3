package trace

// An Op is the operation that a step belongs to.
type Op string

// Operations that enqueue work. The host's call and the stream's step share the Op.
const (
	OpLaunch     Op = "launch"
	OpCopy       Op = "copy"
	OpFill       Op = "fill"
	OpRecord     Op = "record"
	OpWait       Op = "wait"
	OpCallback   Op = "callback"
	OpAllocAsync Op = "alloc-async"
	OpFreeAsync  Op = "free-async"
	OpReuse      Op = "reuse" // the point from which a released block may be reused
	OpGraph      Op = "graph-launch"
	OpCollective Op = "collective"
	OpWriteValue Op = "write-value"
	OpWaitValue  Op = "wait-value"
	OpFence      Op = "fence" // the simulator's own link between streams, as part of another call
)

// Operations of the host alone. A sync or query names a stream, an event, or
// (as Object) a device.
const (
	OpSync         Op = "sync"
	OpQuery        Op = "query"
	OpElapsed      Op = "elapsed"
	OpCreate       Op = "create"
	OpDestroy      Op = "destroy"
	OpAlloc        Op = "alloc"
	OpFree         Op = "free"
	OpRelease      Op = "release"
	OpInspect      Op = "inspect" // asks about a buffer, a device or a capture
	OpPeerAccess   Op = "peer-access"
	OpEdit         Op = "edit" // a graph or a pool is changed
	OpBeginCapture Op = "begin-capture"
	OpEndCapture   Op = "end-capture"
	OpAccess       Op = "access"     // the host reads or writes memory
	OpKeptWrite    Op = "kept-write" // in a finding only: the host writes after a call, with no call of its own
	OpPlain        Op = "plain"      // in a finding only: the code after a call touches ordinary Go memory
	OpStart        Op = "start"      // a thread's first step
	OpGo           Op = "go"
	OpJoin         Op = "join"
	OpLock         Op = "lock"
	OpUnlock       Op = "unlock"
	OpSignal       Op = "signal"
	OpAwait        Op = "await"
	OpSend         Op = "send"
	OpReceive      Op = "receive"
	OpClose        Op = "close"
	OpLoad         Op = "load"
	OpStore        Op = "store"
	OpSelect       Op = "select"
	OpTry          Op = "try" // a lock, a wait or a select that does not block
	OpSleep        Op = "sleep"
	OpTimer        Op = "timer" // a timer is stopped or reset, or waits to call its function
)

// Operations of the simulator.
const (
	OpChoose  Op = "choose"  // whether to stall or to inject a fault, or which poll to wait for
	OpPark    Op = "park"    // a polling thread resumes
	OpDeliver Op = "deliver" // at message grain, one message arrives
)
