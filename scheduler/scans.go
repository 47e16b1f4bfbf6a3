package scheduler

import "github.com/streamsim/streamsim/scheduler/spans"

// A scan is a read of the whole of an object that has many spans, as a device
// sync reads every stream's queue. Visiting each span each time would be quadratic.
// So a scan that follows an earlier one looks only at the writes in between.
type scan struct {
	step   int32
	writes int // how many the object had had by then
}

// scans is what an order keeps of an object that has been scanned.
type scans struct {
	latest []scan  // each stands for the scans that precede it
	writes []int32 // the steps that have written since the first scan
}

const (
	scanFrom = 32 // spans
	// maxScans bounds the work for each write. Further unordered scans visit every span.
	maxScans = 16
)

func (t *touch) readsAll() bool { return !t.write && t.lo == 0 && t.hi == spans.End }

// noteScan remembers a scan that has visited every span.
func (o *order) noteScan(object uint64, i int) {
	if o.scans == nil {
		o.scans = map[uint64]*scans{}
	}
	s := o.scans[object]
	if s == nil {
		s = new(scans)
		o.scans[object] = s
	}
	if len(s.latest) < maxScans {
		s.latest = append(s.latest, scan{int32(i), len(s.writes)})
	}
}

// useScanned finds the rivals that a touch has through earlier scans. It reports
// whether those are all of them, so that the spans need no visit.
func (o *order) useScanned(t *touch, i int) (complete bool) {
	s := o.scans[t.object]
	switch {
	case s == nil:
	case t.write:
		for _, earlier := range s.latest {
			o.addRival(earlier.step+1, i)
		}
		s.writes = append(s.writes, int32(i))
	case t.readsAll():
		for at, earlier := range s.latest {
			if o.precedes(int(earlier.step), i) {
				for _, write := range s.writes[earlier.writes:] {
					o.addRival(write+1, i)
				}
				s.latest[at] = scan{int32(i), len(s.writes)}
				return true
			}
		}
	}
	return false
}
