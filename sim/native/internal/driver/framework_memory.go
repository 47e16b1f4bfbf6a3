//go:build linux

package driver

import (
	"strconv"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/api/caching"
	"github.com/streamsim/streamsim/sim/internal/advice"
)

// A loan is a block of the caching allocator, or some of the program's own memory that it has pinned.
type loan struct {
	caching.Block[byte]
	handle     Handle
	device     int // or onHost
	registered bool
	recorded   bool // on some stream
	released   bool
	captured   bool // so there is no telling how often its work will run
	queued     int  // accesses that have not run
	// used is the calls that have named it, once there are several threads.
	// Whoever drops the last reference to a tensor follows its other holders.
	used api.Mark
}

func (l *loan) retireIfIdle() {
	if l.released && l.queued == 0 && !l.captured {
		l.Data.Retire()
	}
}

const onHost = -1

// backlog is the released blocks that wait for their recorded streams.
type backlog struct{ blocks, bytes int }

// The allocator's queries order the thread, and one that succeeded by luck would hide a missing wait.
// So where queries are doubted, released blocks wait until the thread has synchronised or there are this many.
const maxUnfencedBlocks, maxUnfencedBytes = 1024, 256 << 20

func (c call) loan(handle Handle) (*loan, error) {
	l := c.framework.loans[handle]
	if l == nil {
		return nil, c.reject(api.ErrInvalidHandle, "the block has been released, or was never allocated")
	}
	return l, nil
}

func (f *framework) add(l *loan) Handle {
	f.lastLoan++
	f.loans[f.lastLoan], l.handle = l, f.lastLoan
	return f.lastLoan
}

func (r request) allocate() error {
	return r.serve(func(c call) (err error) {
		f, l := c.framework, &loan{device: onHost}
		obtain := func() error { return c.obtain(l, r.handle(0), r.number(1)) }
		if c.doubtsQueries && f.unfenced.blocks < maxUnfencedBlocks && f.unfenced.bytes < maxUnfencedBytes {
			err = c.host.DoubtQueries(obtain)
		} else {
			f.unfenced, err = backlog{}, obtain()
		}
		if err != nil {
			return err
		}
		if l.device != onHost {
			f.lent[l.device] += uint64(l.Size())
		}
		r.results[1], r.results[2] = uint64(l.Address()), uint64(l.Size())
		return r.give(f.add(l), nil)
	})
}

func (c call) obtain(l *loan, owner Handle, size int) (err error) {
	if size < 0 || uint64(size) > deviceMemory {
		return c.outOfMemory(uintptr(size), "no device is that large")
	}
	if owner == 0 {
		// PyTorch may pin memory during a capture.
		defer c.host.ExchangeCaptureMode(c.host.ExchangeCaptureMode(api.CaptureRelaxed))
		l.Block, err = caching.AllocPinned[byte](c.host, c.framework.allocator, size)
		return err
	}
	s, err := c.streams.get(c, owner)
	if err != nil {
		return err
	}
	f := c.framework
	l.device = s.Device().Index()
	if f.lent[l.device]+uint64(size) > deviceMemory {
		return c.outOfMemory(uintptr(size), "the device is full")
	}
	name := "#" + strconv.Itoa(int(f.lastLoan)+1) + advice.OwnerSeparator + f.owners[owner]
	l.Block, err = caching.Alloc[byte](c.host, c.framework.allocator, s.Stream, size, api.Named(name))
	return err
}

func (r request) register() error {
	return r.serve(func(c call) (err error) {
		l := &loan{device: onHost, registered: true}
		l.Data, err = api.Alloc[byte](c.currentDevice(), r.number(0), api.In(api.Pinned))
		if err != nil {
			return err
		}
		return r.give(c.framework.add(l), nil)
	})
}

func (r request) releaseBlock() error {
	return r.serve(func(c call) error {
		l, err := c.loan(r.handle(0))
		if err != nil {
			return err
		}
		f := c.framework
		delete(f.loans, r.handle(0))
		if l.device == onHost {
			f.dropWatchesOf(l)
		} else {
			f.lent[l.device] -= uint64(l.Size())
		}
		if l.recorded {
			f.unfenced = backlog{f.unfenced.blocks + 1, f.unfenced.bytes + l.Size()}
		}
		c.host.After(l.used)
		if l.registered {
			return l.Data.Free()
		}
		err = l.Release(c.host)
		l.released = true
		l.retireIfIdle()
		return err
	})
}

func (r request) recordStream() error {
	return r.serve(onStream(r.handle(1), func(c call, s stream) error {
		l, err := c.loan(r.handle(0))
		if err != nil {
			return err
		}
		l.recorded = true
		return l.RecordStream(c.host, s.Stream)
	}))
}

func (r request) emptyCache() error {
	return r.serve(func(c call) error {
		if c.hasGraphs && c.currentDevice().Capturing() {
			return nil // PyTorch frees nothing then.
		}
		if r.flag(0) {
			return c.framework.allocator.EmptyPinnedCache(c.host)
		}
		return c.framework.allocator.EmptyCache(c.host)
	})
}

func (r request) cacheStats() error {
	return r.serve(func(c call) (err error) {
		var stats, small caching.Stats
		if r.number(0) == onHost {
			stats = c.framework.allocator.PinnedStats()
		} else {
			stats, err = c.framework.allocator.Stats(c.host, r.number(0))
		}
		if err == nil && r.number(0) != onHost {
			small.Segments, small.Reserved = c.framework.allocator.SmallPool(c.host.Device(r.number(0)))
		}
		*r.results = [MaxResults]uint64{
			uint64(stats.Reserved), uint64(stats.Pending), uint64(stats.Segments), deviceMemory, uint64(small.Reserved), uint64(small.Segments),
		}
		return err
	})
}
