package native_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only ages the pools.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// It is not parallel, since it weighs the whole heap. The program's symbols take about 1 MiB.
func TestASearchLetsGoOfItsProgramsSymbols(t *testing.T) {
	s := searchOf(build(t, "-Itestdata", "testdata/cases.cpp", unusualCases), "a_wait_ends_with_no_signal", "bug")
	mustRun(t, s)
	before := liveBytes()
	for range 8 {
		mustRun(t, s)
	}
	assert.Less(t, liveBytes()-before, int64(1<<20))
}
