//go:build unix

package child_test

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/child"
)

func TestStatusIsAShells(t *testing.T) {
	for script, want := range map[string]int{
		"exit 0":        0,
		"exit 7":        7,
		"kill -KILL $$": 128 + int(syscall.SIGKILL),
		// The command signals this process, and is ended only if that passes the signal back.
		"kill -TERM $PPID; exec sleep 600": 128 + int(syscall.SIGTERM),
	} {
		status, err := child.Run(exec.Command("sh", "-c", script))
		require.NoError(t, err, script)
		require.Equal(t, want, status, script)
	}
}

func TestCommandThatCannotStartIsAnError(t *testing.T) {
	_, err := child.Run(exec.Command(t.TempDir()))
	require.Error(t, err)
}

func TestSignalEndsTheContext(t *testing.T) {
	require.Zero(t, child.During(t.Context(), func(context.Context) {}))
	status := child.During(t.Context(), func(ctx context.Context) {
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
		<-ctx.Done()
	})
	require.Equal(t, 128+int(syscall.SIGTERM), status)
}
