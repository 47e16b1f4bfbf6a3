//go:build linux

package driver

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim/internal/settings"
	"github.com/streamsim/streamsim/sim/native/internal/symbols"
)

// A framer makes a framework's calls by the names that the header gives them.
type framer struct {
	*rig
	testing.TB
	numbers map[string]FrameworkCall
	results [MaxResults]uint64
}

func newFramer(t testing.TB, options string) *framer {
	header, err := os.ReadFile("../../include/streamsim/framework.h")
	require.NoError(t, err)
	header, _, _ = bytes.Cut(header, []byte("STREAMSIM_CALLS"))
	f := &framer{rig: new(rig), TB: t, numbers: map[string]FrameworkCall{}}
	for i, match := range regexp.MustCompile(`(?m)^  STREAMSIM_(\w+),`).FindAllSubmatch(header, -1) {
		f.numbers[string(match[1])] = FrameworkCall(i)
	}
	require.Len(t, f.numbers, FrameworkCalls)

	session, status := Open(Config{
		Process: rigProcess{f.rig}, ABI: settings.ABIVersion, Stderr: rigOutput{f.rig}, Instrumented: true, Framework: true,
		Getenv:  func(name string) string { return map[string]string{settings.OptionsVar: options}[name] },
		Symbols: new(symbols.Cache),
	})
	require.Zero(t, status)
	f.session, f.Caller = session, Caller{Thread: session.NewThread(true)}
	return f
}

func (f *framer) try(name string, words ...uint64) error {
	return f.Framework(f.numbers[name], words, &f.results)
}

func (f *framer) call(name string, words ...uint64) uint64 {
	if err := f.try(name, words...); err != nil {
		f.Fatal(name, err)
	}
	return f.results[0]
}

// atLine puts the following calls at a line of train.py.
func (f *framer) atLine(line uint64) *framer {
	f.Caller.Name, f.PC = "step\ntrain.py", uintptr(1<<30+line)
	f.call("DEFINE_FRAME", uint64(f.PC), 0, line, 0)
	f.Caller.Name = "work"
	return f
}

func (f *framer) stream(name string) uint64 {
	f.Caller.Name = name
	return f.call("CREATE_STREAM", 0, 0, 0)
}

func (f *framer) work(stream uint64, accesses ...[]uint64) {
	f.call("LAUNCH", append([]uint64{stream, 0, 0, 0}, slices.Concat(accesses...)...)...)
}

func reads(block, width uint64, offsets ...uint64) []uint64 {
	return append([]uint64{block, 0, 0, width, 0, uint64(len(offsets))}, offsets...)
}

func writes(block, width uint64, offsets ...uint64) []uint64 {
	words := reads(block, width, offsets...)
	words[1] = 1
	return words
}

func (f *framer) report() string {
	f.session.Close(true)
	return f.output()
}

func TestAFrameworksRaceIsInPyTorchsWords(t *testing.T) {
	f := newFramer(t, "")
	main, side := f.call("DEFAULT_STREAM", 0), f.stream("side")
	block := f.atLine(3).call("ALLOCATE", main, 64)
	f.atLine(4).work(main, writes(block, 64, 0))
	f.atLine(5).work(side, reads(block, 8, 16))

	report := f.report()
	assert.Contains(t, report, "race on 8 bytes of a tensor on cuda:0 (allocated at train.py:3)")
	assert.Contains(t, report, "after line 4 and before line 5, call side.wait_stream(torch.cuda.default_stream())")
}

func TestTheFixForAReusedBlockDependsOnItsOwner(t *testing.T) {
	for fix, strangerIsFirst := range map[string]bool{"call record_stream(side)": true, "call side.wait_stream(owner)": false} {
		f := newFramer(t, "")
		owner, side := f.stream("owner"), f.stream("side")
		first, second := owner, side
		if strangerIsFirst {
			first, second = side, owner
		}
		block := f.atLine(1).call("ALLOCATE", owner, 64)
		f.atLine(2).work(first, reads(block, 64, 0))
		f.atLine(3).call("RELEASE_BLOCK", block)
		f.atLine(4).work(second, writes(f.call("ALLOCATE", owner, 64), 64, 0))
		assert.Contains(t, f.report(), fix)
	}
}

func TestOffsetsAreExactUpToTheLimitOfRanges(t *testing.T) {
	for options, races := range map[string]bool{"": false, "ranges=2": true} {
		f := newFramer(t, options)
		a, b := f.stream("a"), f.stream("b")
		block := f.atLine(1).call("ALLOCATE", a, 512)
		f.atLine(2).work(a, writes(block, 4, 0, 4, 8, 40, 100))
		f.atLine(3).work(b, writes(block, 4, 12, 36, 44))
		if races {
			assert.Contains(t, f.report(), "gaps between them count as touched")
		} else {
			assert.Empty(t, f.report())
		}
	}
}

func TestAWatchLastsUntilTheThreadFollowsItsCopy(t *testing.T) {
	f := newFramer(t, "")
	copier, other := f.stream("copier"), f.stream("other")
	const watch = 7
	upload := reads(f.call("ALLOCATE", 0, 64), 64, 0)
	upload[2] = watch
	f.work(copier, upload)

	f.session.RunDevices()
	f.call("SYNCHRONIZE_STREAM", other)
	assert.Zero(t, f.call("FINISHED_WATCHES"))
	f.call("SYNCHRONIZE_STREAM", copier)
	f.call("FINISHED_WATCHES")
	assert.Equal(t, []uint64{1, watch}, f.results[:2])
}

func TestBadFrameworkCallsAreRejected(t *testing.T) {
	f := newFramer(t, "")
	s := f.stream("s")
	block := f.call("ALLOCATE", s, 64)
	assert.ErrorIs(t, f.Framework(FrameworkCalls, nil, &f.results), api.ErrInvalidValue)
	assert.ErrorIs(t, f.try("RECORD_EVENT", 1), api.ErrInvalidValue)
	assert.ErrorIs(t, f.try("LAUNCH", s, 0, 0, 0, block, 0, 0, 4, 1<<63, 1, 0), api.ErrInvalidValue)
	assert.ErrorIs(t, f.try("RELEASE_BLOCK", block+1), api.ErrInvalidHandle)
	assert.ErrorIs(t, f.try("LOCK", 1, 0), api.ErrInvalidValue)
	assert.ErrorIs(t, f.try("REVISE", 1, 1), api.ErrInvalidHandle)
	assert.ErrorIs(t, f.try("ALLOCATE", s, deviceMemory), api.ErrOutOfMemory)
}

// BenchmarkFrameworkOperator is the driver's part of x * x, whose result is dropped.
func BenchmarkFrameworkOperator(b *testing.B) {
	f := newFramer(b, "")
	s := f.atLine(1).call("DEFAULT_STREAM", 0)
	x := f.call("ALLOCATE", s, 16)
	launch := slices.Concat([]uint64{s, 0, 0, 0}, reads(x, 16, 0), writes(0, 16, 0))
	b.ReportAllocs()
	for b.Loop() {
		y := f.call("ALLOCATE", s, 16)
		launch[len(launch)-7] = y
		f.call("LAUNCH", launch...)
		f.call("RELEASE_BLOCK", y)
	}
}
