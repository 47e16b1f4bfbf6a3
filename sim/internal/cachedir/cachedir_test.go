package cachedir_test

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/cachedir"
)

func TestAFailedFillLeavesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "entry")
	err := cachedir.FillOnce(t.Context(), dir, func(draft string) error {
		require.NoError(t, os.WriteFile(filepath.Join(draft, "file"), nil, 0o666))
		return io.EOF
	})
	require.ErrorIs(t, err, io.EOF)
	left, err := filepath.Glob(filepath.Join(filepath.Dir(dir), "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{dir + ".lock"}, left)
}

func TestOneOfSeveralCallersFills(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache", "entry")
	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			assert.NoError(t, cachedir.FillOnce(t.Context(), dir, func(draft string) error {
				fills.Add(1)
				return os.WriteFile(filepath.Join(draft, "file"), nil, 0o666)
			}))
			assert.FileExists(t, filepath.Join(dir, "file"))
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1, fills.Load())
}
