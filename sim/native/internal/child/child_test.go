//go:build linux

package child

import (
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runShell(t *testing.T, c Command, script string) Result {
	c.Context, c.Args = t.Context(), []string{"sh", "-c", script}
	process, err := c.Start()
	require.NoError(t, err)
	return process.Wait()
}

func TestEveryProcessGetsTheWholeInput(t *testing.T) {
	text := strings.Repeat("0123456789", 30_000)
	c := Command{Input: NewInput(iotest.HalfReader(strings.NewReader(text)))}
	assert.Equal(t, "012", string(runShell(t, c, "head -c 3").Output))
	for range 2 {
		assert.Equal(t, text, string(runShell(t, c, "cat").Output))
	}
}

func TestHowAProcessFails(t *testing.T) {
	assert.Equal(t, Result{Failure: "the program ended with exit status 3", Deliberate: true}, runShell(t, Command{}, "exit 3"))
	assert.False(t, runShell(t, Command{}, "kill -KILL $$").Deliberate)
	slow := runShell(t, Command{Timeout: time.Millisecond}, "sleep 600 & wait")
	assert.True(t, slow.TimedOut)
	assert.Contains(t, slow.Failure, "still running")
}

func TestOnlyTheEndOfALongOutputIsKept(t *testing.T) {
	output := runShell(t, Command{}, "head -c 5000000 /dev/zero; echo end").Output
	assert.Len(t, output, maxOutput)
	assert.True(t, strings.HasSuffix(string(output), "end\n"))
}
