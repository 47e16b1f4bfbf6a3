package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// realProcess returns the command as a process of its own, yet to be started.
func realProcess(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "TERM=xterm", "NO_COLOR=")
	return cmd
}

// startOnTerminal returns the user's side of a pseudo-terminal that controls cmd.
func startOnTerminal(t *testing.T, cmd *exec.Cmd) *os.File {
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip("there is no pseudo-terminal: ", err)
	}
	t.Cleanup(func() { _ = user.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(user.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)

	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, cmd.Start())
	require.NoError(t, tty.Close())
	return user
}

// restOfScreen returns what cmd has yet to print, and its exit status.
func restOfScreen(cmd *exec.Cmd, screen io.Reader) call {
	text, _ := io.ReadAll(screen) // a terminal ends with EIO
	_ = cmd.Wait()
	return call{status: cmd.ProcessState.ExitCode(), stdout: string(text)}
}

func TestProgressAndCtrlCOnATerminal(t *testing.T) {
	for name, stop := range map[string]func(*exec.Cmd, *os.File) error{
		"Ctrl-C": func(_ *exec.Cmd, keyboard *os.File) error {
			_, err := keyboard.WriteString("\x03")
			return err
		},
		"SIGTERM": func(cmd *exec.Cmd, _ *os.File) error { return cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			saved := filepath.Join(t.TempDir(), "result.json")
			cmd := realProcess(t, "check", tempLitmus(t, hugeSearch), "--workers", "1", "--output", saved)
			terminal := startOnTerminal(t, cmd)
			screen := bufio.NewReader(terminal)
			progress, err := screen.ReadString(')')
			require.NoError(t, err)
			assert.Regexp(t, `^\r\x1b\[K[\d,]+ executions?, [\d,]+ a second, \d+s \(Ctrl-C stops\)$`, progress)

			require.NoError(t, stop(cmd, terminal))
			end := restOfScreen(cmd, screen)
			assert.Equal(t, 3, end.status)
			assert.Regexp(t, `\r\x1b\[K\x1b\[1;33mincomplete\x1b\[0m: nothing found in [\d,]+ executions?( and [\d,]+ samples?)? \(interrupted\)\r\n$`, end.stdout)
			result, err := os.ReadFile(saved)
			require.NoError(t, err)
			assert.Equal(t, "incomplete", call{stdout: string(result)}.result(t).Verdict)
		})
	}
}

func TestATerminalGetsColorUnlessItIsRefused(t *testing.T) {
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		cmd := realProcess(t, "check", tempLitmus(t, racyProgram))
		cmd.Env = append(cmd.Env, setting)
		end := restOfScreen(cmd, startOnTerminal(t, cmd))
		assert.Equal(t, 1, end.status)
		assert.Equal(t, want, strings.Contains(end.stdout, "\x1b[1;31m"), setting)
	}
}

func TestShardsOfTwoUnversionedBuildsDoNotMerge(t *testing.T) {
	file := tempLitmus(t, "sync")
	paths := checkShards(t, 2, file)
	cmd := realProcess(t, "check", file, "--shard", "1/2", "--output", paths[1])
	code, err := os.ReadFile(cmd.Path)
	require.NoError(t, err)
	cmd.Path = filepath.Join(t.TempDir(), "rebuilt")
	require.NoError(t, os.WriteFile(cmd.Path, append(code, 0), 0o777))
	require.NoError(t, cmd.Run())
	mergeJSON(paths...).refused(t, "foreign shard")
}

func TestAFullDeviceIsNoSuccess(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("there is no /dev/full: ", err)
	}
	defer func() { _ = full.Close() }()
	file := tempLitmus(t, "sync")
	var stderr strings.Builder
	assert.Equal(t, 2, run(t.Context(), []string{"check", file}, nil, full, &stderr))
	assert.Contains(t, stderr.String(), "no space left on device")

	for _, flag := range []string{"--output", "--trace"} {
		c := invoke("check", file, "--strategy", "lazy", flag, "/dev/full")
		assert.Equal(t, 2, c.status, flag)
		assert.Contains(t, c.stderr, "cannot write /dev/full: no space left on device")
		assert.Contains(t, c.stdout, "nothing found", "the result is not lost")
	}
}

func TestAClosedPipeIsNoSuccessAndLosesNoFile(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer func() { _ = writer.Close() }()

	dir := t.TempDir()
	cmd := realProcess(t, "check", tempLitmus(t, racyProgram), "--output", dir+"/result", "--trace", dir+"/trace")
	cmd.Stdout = writer
	require.Error(t, cmd.Run())
	assert.NotContains(t, []int{0, 1, 3}, cmd.ProcessState.ExitCode())
	assert.FileExists(t, dir+"/result")
	assert.FileExists(t, dir+"/trace")
}

func TestOutputToARedirectedStandardOutputKeepsWhatItHeld(t *testing.T) {
	path := saveLitmus(t, filepath.Join(t.TempDir(), "log"), "earlier\n")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer func() { _ = log.Close() }()
	cmd := realProcess(t, "check", tempLitmus(t, "sync"), "--output", "/dev/stdout")
	cmd.Stdout = log
	require.NoError(t, cmd.Run())
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^earlier\n\{.*\}\nverified`, string(text))
}

// writesInto reports whether a process has written to a file of a directory that it still has open.
func writesInto(pid int, dir string) bool {
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return slices.ContainsFunc(open, func(fd string) bool {
		target, _ := os.Readlink(fd)
		info, err := os.Stat(fd)
		return strings.HasPrefix(target, dir+"/") && err == nil && info.Size() > 0
	})
}

func TestASignalEndsATracedRunAndLeavesNoFile(t *testing.T) {
	file := tempLitmus(t, "stream a; buffer x; repeat 1000000 {; launch x = x + 1 on a; }")
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		dir := t.TempDir()
		unnamed, err := os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
		if err == nil {
			require.NoError(t, unnamed.Close())
		} else if signal == os.Kill {
			continue
		}
		var stderr strings.Builder
		cmd := realProcess(t, "check", file, "--strategy", "lazy", "--trace", dir+"/run.trace")
		cmd.Stderr = &stderr
		require.NoError(t, cmd.Start())
		require.Eventually(t, func() bool { return writesInto(cmd.Process.Pid, dir) }, time.Minute, time.Millisecond)
		require.NoError(t, cmd.Process.Signal(signal))
		require.Error(t, cmd.Wait())

		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left, signal)
		if signal == os.Interrupt {
			assert.Equal(t, 3, cmd.ProcessState.ExitCode())
			assert.Equal(t, "streamsim: interrupted, so no trace was written\n", stderr.String())
		}
	}
}
