package agent

import "github.com/streamsim/streamsim/scheduler"

// An idSource hands out the ids of the objects that one agent creates.
type idSource struct {
	seed  uint64
	count uint64
}

// NewID returns an id for a new object, the same in every execution that has the object.
func (r *Roster) NewID() uint64 {
	source := r.namedIDs
	if source == nil {
		source = &r.Host.ids
	}
	source.count++
	return scheduler.Mix(source.seed, source.count)
}

// WithIdentity calls create with ids drawn from a name instead of from the
// current thread, for objects that whichever thread comes first makes.
func (r *Roster) WithIdentity(name string, create func()) {
	outer := r.namedIDs
	defer func() { r.namedIDs = outer }()
	r.namedIDs = &idSource{seed: HashName(name)}
	create()
}

// HashName returns the 64-bit FNV-1a hash of a name. Tokens hold such hashes, so
// it is frozen. It is on the path of every launch, where hash/fnv would allocate.
func HashName(name string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(name) {
		hash = (hash ^ uint64(name[i])) * 1099511628211
	}
	return hash
}
