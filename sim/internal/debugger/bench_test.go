package debugger

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/tracefile"
)

func BenchmarkMillionSteps(b *testing.B) {
	const steps = 1_000_000
	path := filepath.Join(b.TempDir(), "long.trace")
	require.NoError(b, inspecttest.WriteLong(path, steps))
	open := func(b *testing.B) *Session {
		file, err := tracefile.Open(path)
		require.NoError(b, err)
		s := New(inspect.New(file), nil, &report.Printer{Out: io.Discard})
		require.NoError(b, s.Do("continue"))
		require.GreaterOrEqual(b, s.at, steps)
		return s
	}
	b.Run("open and continue", func(b *testing.B) {
		for b.Loop() {
			open(b)
		}
	})
	s := open(b)
	race := s.at
	for _, command := range []string{"back", "reverse", "why", "why 10 1000000", "queues", "events", "blocked"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				s.at = race
				require.NoError(b, s.Do(command))
			}
		})
	}
}
