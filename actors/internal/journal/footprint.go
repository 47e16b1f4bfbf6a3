package journal

import "github.com/streamsim/streamsim/scheduler"

// BeginFootprint starts the footprint of a step. Index numbers the agents of the execution from 0.
func (j *Journal) BeginFootprint(agent scheduler.ID, index int, code uint64) {
	j.Log.Begin(agent, index, code)
	if j.varying {
		j.Log.Has(scheduler.Varies)
	}
}

// Touch tells the search that the current step reads or writes an object.
func (j *Journal) Touch(object uint64, write bool) {
	if j.Log != nil {
		j.Log.TouchAll(object, write)
	}
}

// TouchPart is Touch for the range [lo, hi) of an object.
func (j *Journal) TouchPart(object uint64, lo, hi int64, write bool) {
	if j.Log != nil {
		j.Log.Touch(object, lo, hi, write)
	}
}

// Varies tells the search that what the current step touches depends on what it reads.
func (j *Journal) Varies() { j.Has(scheduler.Varies) }

// Has gives the current step more traits.
func (j *Journal) Has(traits scheduler.Traits) {
	if j.Log != nil {
		j.Log.Has(traits)
	}
}

// ChangesEverything tells the search that the current step may change what every other does.
func (j *Journal) ChangesEverything() {
	j.varying = true
	j.Has(scheduler.Global | scheduler.Varies)
}
