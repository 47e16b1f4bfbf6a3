package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/report"
)

const corpusDir = "../../litmus/testdata"

// With asCommand set, the test binary is the command, for the tests that need
// a real process.
const asCommand = "STREAMSIM_TEST_AS_COMMAND"

func init() {
	if os.Getenv(asCommand) != "" {
		main()
	}
	// These tests must not be sharded from outside.
	_ = os.Unsetenv("STREAMSIM_SHARD")
}

// A call is a finished run of the command.
type call struct {
	status         int
	stdout, stderr string
}

func invokeIn(ctx context.Context, stdin string, args ...string) call {
	var stdout, stderr bytes.Buffer
	status := run(ctx, args, strings.NewReader(stdin), &stdout, &stderr)
	return call{status, stdout.String(), stderr.String()}
}

func invoke(args ...string) call { return invokeIn(context.Background(), "", args...) }

func (c call) result(t *testing.T) report.Result {
	t.Helper()
	var r report.Result
	require.NoError(t, json.Unmarshal([]byte(c.stdout), &r), "%+v", c)
	return r
}

// refused asserts status 2 with a message and no partial verdict.
func (c call) refused(t *testing.T, message string) {
	t.Helper()
	assert.Equal(t, 2, c.status, "%+v", c)
	assert.Contains(t, c.stderr, message)
	assert.Empty(t, c.stdout)
}

// saveLitmus writes a program whose lines are given with "; " between them.
func saveLitmus(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "; ", "\n")), 0o666))
	return path
}

func tempLitmus(t *testing.T, text string) string {
	t.Helper()
	return saveLitmus(t, filepath.Join(t.TempDir(), "t.litmus"), text)
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	root := rootCommand()
	addBuiltinCommands(root)
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			help := invoke("help", cmd.Name())
			assert.Zero(t, help.status)
			_, examples, _ := strings.Cut(help.stdout, "Examples:")
			assert.Contains(t, examples, "streamsim "+cmd.Name())
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	assert.Equal(t, call{stdout: versionLine()}, invoke("version"))
	assert.Equal(t, call{stdout: versionLine()}, invoke("--version"))
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assert.Contains(t, invoke("completion", shell).stdout, "__complete")
	}
	assert.Contains(t, invoke("__complete", "check", "--strategy", "").stdout, "pct\n")
}

func TestBadCalls(t *testing.T) {
	file := tempLitmus(t, "expect ok; sync")
	for args, message := range map[string]string{
		"":                                       "a command is needed",
		"chekc":                                  "Did you mean this?",
		"check":                                  "check needs one litmus file, but got 0 arguments",
		"check FILE FILE":                        "but got 2 arguments",
		"check no-such-file":                     "no-such-file",
		"check FILE --colour":                    "unknown flag: --colour; see 'streamsim check --help'",
		"check FILE --rules lax":                 `expected "driver" or "strict" for rules`,
		"check FILE --option colour=on":          "expected an option",
		"check FILE --workers -1":                "--workers must be",
		"check FILE --timeout -1s":               "cannot be negative",
		"check FILE --depth 0":                   "--depth must be",
		"check FILE --strategy best":             "--strategy must be one of",
		"check FILE --runs 5":                    "--runs does not go with the complete search",
		"check FILE --strategy lazy --unreduced": "--unreduced does not go with",
		"check FILE --strategy pct --runs 0":     "--runs must be",
		"check FILE --shard 2/2":                 "--shard: ",
		"check FILE --replay=":                   "--replay needs the token",
		"check FILE --replay nonsense":           "not a replay token",
		"check FILE --replay 1.0 --shard 0/2":    "--shard does not go with --replay",
		"check FILE --output FILE":               "will not write over the input",
		"check FILE --trace FILE":                "will not write over the input",
		"check FILE --output no-such-dir/a.json": "cannot write no-such-dir/a.json",
		"test":                                   "test needs a litmus file or a directory",
		"test no-such-dir":                       "no-such-dir",
		"test FILE --rules lax":                  "bad flag",
		"help chekc":                             "unknown command",
		"completion":                             "needs a shell",
		"completion csh":                         "unknown command",
		"check .":                                "is a directory, which only 'streamsim test' takes",
		"merge":                                  "merge needs",
		"merge FILE":                             "it is not the JSON of one check",
	} {
		words := strings.Fields(args)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "FILE", file)
		}
		t.Run(args, func(t *testing.T) { invoke(words...).refused(t, message) })
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestAFailedWriteIsNoSuccess(t *testing.T) {
	file := tempLitmus(t, "expect ok; sync")
	for _, args := range [][]string{{"check", file}, {"check", file, "--json"}, {"test", file}, {"version"}, {"help"}} {
		var stderr bytes.Buffer
		assert.Equal(t, 2, run(t.Context(), args, nil, fullDisk{}, &stderr), args)
		assert.Contains(t, stderr.String(), "cannot write the output: no space left")
	}
}
