package proptest

import "cmp"

// A Shape bounds generated programs. A field that is zero takes its default.
type Shape struct {
	Size    int // the most operations, 12 by default; declarations and added waits are extra
	Streams int // the most in use at once, 3 by default
	Buffers int // the most in use at once, 3 by default
	Threads int // the most beside the main one at once, 2 by default

	// Vocabulary is what programs may use besides streams and kernels,
	// [Everything] by default. Each program uses a few of its features, since a
	// narrow mix reaches cases that a full one hides.
	Vocabulary Feature
}

func (s Shape) withDefaults() Shape {
	if min(s.Size, s.Streams, s.Buffers, s.Threads) < 0 {
		panic("proptest: a Shape has a negative bound")
	}
	return Shape{cmp.Or(s.Size, 12), cmp.Or(s.Streams, 3), cmp.Or(s.Buffers, 3), cmp.Or(s.Threads, 2), cmp.Or(s.Vocabulary, Everything)}
}

// A Feature is a part of the litmus language, or a set of them joined by |.
type Feature uint32

// The features.
const (
	Events        Feature = 1 << iota // record and wait
	Syncs                             // of a stream, an event or a device
	Queries                           // of a stream or an event
	HostAccess                        // read and write
	DefaultStream                     // the legacy default stream, and blocking streams
	Devices                           // a second device
	Copies                            // in every direction, with device and pageable memory
	Ranges                            // buffers of several cells, and parts of them
	Callbacks                         // host functions
	Threads                           // thread and join
	Locks                             // mutexes and flags
	Control                           // if, repeat and assert
	Destroys                          // of a stream or an event
	Frees                             // of any memory
	StreamOrdered                     // memory that is allocated and freed in stream order
	Managed                           // managed memory
	Allocators                        // alloc, record_stream and release
	Graphs                            // capture, with forks and joins, and replay
	Collectives                       // allreduce over two devices
	Misuse                            // calls that the runtime should reject

	AllowRace    // allow race
	Strict       // option rules strict
	Stalls       // option stalls on
	Faults       // option faults and option capacity
	Audits       // option leaks on and option uninitialized on
	MessageGrain // option grain message

	Polling // loops of queries that give up, some with a lock in each round

	Everything Feature = 1<<iota - 1
)
