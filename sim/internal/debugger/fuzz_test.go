package debugger

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/export"
	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/rerun"
	"github.com/streamsim/streamsim/sim/internal/timeline"
	"github.com/streamsim/streamsim/sim/tracefile"
)

const endRecordBytes = 6

// sealed returns the trace file of a run.
func sealed(t require.TestingT, r *inspect.Run) []byte {
	var file bytes.Buffer
	w := tracefile.NewWriter(&file)
	for _, o := range r.Objects {
		w.AddObject(o)
	}
	for _, s := range r.Steps {
		w.AddStep(s)
	}
	for _, f := range r.Findings {
		w.AddFinding(f)
	}
	require.NoError(t, w.Finish(r.Info))
	return file.Bytes()
}

// varied is a program with a little of everything, and a race.
const varied = `stream a
stream b
event e
buffer x len 2
buffer h pinned
alloc y on a
capture g on a {
  launch x = 1 on a
}
thread t {
  replay g on a
  record e on a
}
callback on b {
  write h = 1
}
query q = e
launch y = x[0] on b
release y
join t
sync
`

func variedRun(t testing.TB) (*rerun.Program, *inspect.Run) {
	program := compile(t, varied)
	run, err := program.Record(rerun.Question{})
	require.NoError(t, err)
	return program, run
}

// FuzzTraces shows whatever the reader accepts in every way that there is.
func FuzzTraces(f *testing.F) {
	_, recorded := variedRun(f)
	for _, r := range []*inspect.Run{recorded, inspecttest.Race(), inspecttest.HostileRace(), inspecttest.Deadlock()} {
		file := sealed(f, r)
		f.Add(file[:len(file)-endRecordBytes])
	}
	race := inspecttest.Race()
	f.Fuzz(func(t *testing.T, data []byte) {
		sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
		file, err := tracefile.Read(bytes.NewReader(binary.LittleEndian.AppendUint32(append(bytes.Clone(data), 'E', 4), sum)))
		if err != nil {
			return
		}
		run := inspect.New(file)
		var out strings.Builder
		printer := &report.Printer{Out: &out}
		s := New(run, nil, printer)
		for line := range strings.Lines(tour + strings.Repeat("back 2\nshow\nqueues\nevents\nblocked\nwhy 0 .\n", 6)) {
			_ = s.Do(line) // a step that the trace lacks is the user's mistake
		}
		inspect.PrintDiff(printer, [2]inspect.Side{{Name: "a", Run: run}, {Name: "b", Run: race}})
		require.NotContains(t, out.String(), "\x1b")
		for _, write := range []func(io.Writer, *inspect.Run) error{export.DOT, export.JSON, export.Perfetto, timeline.Write} {
			require.NoError(t, write(io.Discard, run))
		}
	})
}
