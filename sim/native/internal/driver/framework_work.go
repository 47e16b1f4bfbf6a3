//go:build linux

package driver

import (
	"slices"
	"time"

	"github.com/streamsim/streamsim/api"
)

// An access is a view of a block that some work reads or writes.
type access struct {
	loan  *loan
	view  api.View
	write bool
	watch *watch
}

// accessWords is the words of an access before its repeats and offsets.
const accessWords = 6

// readAccesses decodes the accesses at the end of a call. It finds each block's loan with find.
func (c call) readAccesses(words []uint64, find func(Handle) (*loan, error)) (accesses []access, err error) {
	accesses = make([]access, 0, len(words)/(accessWords+1))
	for len(words) > 0 {
		if len(words) < accessWords || max(words[4], words[5]) > uint64(len(words)) || accessWords+2*words[4]+words[5] > uint64(len(words)) {
			return nil, c.reject(api.ErrInvalidValue, "an access is cut short")
		}
		a := access{write: words[1] != 0, view: api.View{Width: int64(words[3])}}
		a.loan, err = find(Handle(words[0]))
		if err != nil {
			return nil, err
		}
		if words[2] != 0 {
			a.watch = &watch{number: words[2], loan: a.loan}
		}
		repeats, offsets := words[accessWords:][:2*words[4]], words[accessWords+2*words[4]:][:words[5]]
		for pair := range slices.Chunk(repeats, 2) {
			a.view.Repeats = append(a.view.Repeats, api.Repeat{Count: int64(pair[0]), Stride: int64(pair[1])})
		}
		accesses = c.appendAtOffsets(accesses, a, offsets)
		words = words[accessWords+len(repeats)+len(offsets):]
	}
	return accesses, nil
}

// Offsets at even distances become one more dimension if they touch each other, or if there are this many.
// Checking such a view takes longer than checking a few ranges.
const minEvenOffsets = 16

// appendAtOffsets appends a's view at each of the offsets, which rise.
func (c call) appendAtOffsets(accesses []access, a access, offsets []uint64) []access {
	all, before := offsets, len(accesses)
	for len(offsets) > 0 {
		count, at := evenlySpaced(offsets), a
		at.view.Offset = int64(offsets[0])
		if count > 1 && count < minEvenOffsets && offsets[1]-offsets[0] > uint64(a.view.Width) && len(a.view.Repeats) == 0 {
			count = 1
		}
		if count > 1 {
			at.view.Repeats = append(slices.Clip(a.view.Repeats), api.Repeat{Count: int64(count), Stride: int64(offsets[1] - offsets[0])})
		}
		accesses, offsets = append(accesses, at), offsets[count:]
	}
	if len(accesses)-before <= max(c.options.Ranges, 1) {
		return accesses
	}
	c.report.rounded[c.modules.site(c.from.PC)] = true
	a.view.Offset, a.view.Width = int64(all[0]), a.view.Width+int64(all[len(all)-1]-all[0])
	return append(accesses[:before], a)
}

// evenlySpaced returns how many of the first offsets are the same distance from each other.
func evenlySpaced(offsets []uint64) int {
	count := min(len(offsets), 2)
	for count < len(offsets) && offsets[count]-offsets[count-1] == offsets[1]-offsets[0] {
		count++
	}
	return count
}

func declare(k *api.Kernel, accesses []access) {
	for _, a := range accesses {
		k.Declare(a.loan.Data, a.view, a.write)
		a.loan.queued--
		a.loan.retireIfIdle()
		if a.watch != nil {
			a.watch.hasRun, a.watch.done = true, k.Mark()
		}
	}
}

// noteQueued follows the call that has queued some accesses, or captured them.
func (c call) noteQueued(accesses []access, watched bool) {
	f := c.framework
	for _, a := range accesses {
		if len(f.threads) > 0 {
			a.loan.used = a.loan.used.Join(c.host.Mark())
		}
		if a.watch != nil && watched {
			f.watches = append(f.watches, a.watch)
			c.doubtWatch()
		}
	}
}

func (r request) launch() error {
	return r.serve(onStream(r.handle(0), func(c call, s stream) error {
		accesses, err := c.readAccesses(r.words[4:], c.loan)
		if err != nil {
			return err
		}
		var options []api.Option
		if r.words[1] != 0 {
			options = append(options, api.Duration(time.Duration(r.words[1])))
		}
		capture := r.words[2]
		for _, a := range accesses {
			a.loan.queued++
			a.loan.captured = a.loan.captured || capture != 0
		}
		if !r.flag(3) {
			err = s.Launch(r.Name, func(k *api.Kernel) { declare(k, accesses) }, options...)
			r.results[0] = 0
		} else {
			n := c.newNode(capture, accesses)
			err = s.Launch(r.Name, n.run, options...)
			r.results[0] = uint64(len(c.framework.nodes[capture]))
		}
		if err == nil {
			c.noteQueued(accesses, capture == 0)
		}
		return err
	}))
}

func (r request) hostAccess() error {
	return r.serve(func(c call) error {
		accesses, err := c.readAccesses(r.words, c.loanIfLive)
		c.host.Access(func(host api.Accessor) {
			for _, a := range accesses {
				if a.loan == nil {
					continue
				}
				kind := Read
				if a.write {
					kind = Write
				}
				touch(host, a.loan.Data.Slice(int(a.view.Offset), int(a.view.Offset+a.view.Width)), kind)
			}
		})
		return err
	})
}

// loanIfLive is for a touch of the host's, which may be reported after another thread has released the block.
func (c call) loanIfLive(handle Handle) (*loan, error) { return c.framework.loans[handle], nil }
