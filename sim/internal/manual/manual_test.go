package manual

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var native = flag.Bool("native", false, "also run the commands that need a compiler, which takes a minute to build the runtime")

func TestTheTutorial(t *testing.T) {
	r := newReader(t)
	r.follow("docs/tutorial.md", func(string) string { return r.module })
}

// The README's commands are for the checkout. Those that leave files run in a likeness of it.
func TestTheREADME(t *testing.T) {
	r := newReader(t)
	r.mustRun(r.module, "go mod init readme && go mod edit -replace github.com/streamsim/streamsim="+placeholder)
	likeness := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(r.checkout, "sim"), filepath.Join(likeness, "sim")))
	r.follow("README.md", func(command string) string {
		if strings.HasPrefix(command, "go ") {
			return r.checkout
		}
		return likeness
	})
}

// placeholder is how the manual writes the checkout's path.
const placeholder = "/path/to/streamsim"

// A reader follows one page.
type reader struct {
	t        *testing.T
	checkout string
	module   string // the directory of the reader's own module
	env      []string
	printed  string // by the latest command
	skipped  bool   // the latest block of commands
}

func newReader(t *testing.T) *reader {
	if runtime.GOOS == "windows" {
		t.Skip("the manual's commands are for a POSIX shell")
	}
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	// Only other processes read the sources. Listing them tells `go test` that its cached result depends on them.
	for _, dir := range []string{"actors", "api", "scheduler", "sim"} {
		require.NoError(t, filepath.WalkDir(filepath.Join(checkout, dir), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	bin := t.TempDir()
	return &reader{t: t, checkout: checkout, module: t.TempDir(), env: append(os.Environ(),
		"CHECKOUT="+checkout, "GOBIN="+bin, "PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"STREAMSIM_TRACES="+t.TempDir(), "STREAMSIM_REPLAY=", "STREAMSIM_SHARD=", "GOWORK=off",
		// Any attempt to download our own module fails, and the others come from the module cache.
		"GONOPROXY=github.com/streamsim", "GOVCS=*:off", "GOSUMDB=off",
	)}
}

var fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")

// follow does what each block of a page says. dirFor gives the directory in which a command runs.
func (r *reader) follow(page string, dirFor func(command string) string) {
	text, err := os.ReadFile(filepath.Join(r.checkout, page))
	require.NoError(r.t, err)
	blocks := fencedBlock.FindAllStringSubmatch(string(text), -1)
	require.NotEmpty(r.t, blocks)
	for _, block := range blocks {
		words, body := strings.Fields(block[1]), block[2]
		switch {
		case len(words) == 0:
			r.expectOutput(body)
		case words[0] == "sh" && slices.Contains(words, "yours"): // It needs the reader's own files.
		case words[0] == "sh":
			r.runCommands(body, words[1:], dirFor)
		case words[0] == "go" && len(words) == 1:
			r.runFragment(body)
		case words[0] == "go":
			r.save(words[1], body)
		case words[0] == "diff" && len(words) == 2:
			r.edit(words[1], body)
		default:
			r.t.Fatalf("%s has a block that this test cannot follow: %s", page, block[0])
		}
	}
}

func (r *reader) runCommands(block string, words []string, dirFor func(string) string) {
	r.skipped = slices.Contains(words, "native") && !*native
	if r.skipped {
		r.t.Logf("skipped without -native:\n%s", block)
		return
	}
	commands := strings.Split(strings.TrimSpace(block), "\n")
	for i, command := range commands {
		switch {
		case command == "go test ./...": // That would run this test again.
		case i == len(commands)-1 && slices.Contains(words, "fails"):
			require.Error(r.t, r.run(dirFor(command), command), "%s should fail, and prints:\n%s", command, r.printed)
		default:
			r.mustRun(dirFor(command), command)
		}
	}
}

func (r *reader) run(dir, command string) error {
	shell := exec.Command("sh", "-c", strings.ReplaceAll(command, placeholder, `"$CHECKOUT"`))
	shell.Dir, shell.Env = dir, r.env
	output, err := shell.CombinedOutput()
	r.printed = string(output)
	return err
}

func (r *reader) mustRun(dir, command string) {
	require.NoError(r.t, r.run(dir, command), "%s prints:\n%s", command, r.printed)
}

var indentation = regexp.MustCompile(`(?m)^[ \t]+`)

// expectOutput ignores indentation, which `go test` adds to what a test prints.
func (r *reader) expectOutput(shown string) {
	flush := func(text string) string { return indentation.ReplaceAllString(text, "") }
	if !r.skipped && !strings.Contains(flush(r.printed), flush(shown)) {
		r.t.Errorf("the page shows:\n%s\nbut the command prints:\n%s", shown, r.printed)
	}
}

func (r *reader) save(name, text string) {
	path := filepath.Join(r.module, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r *reader) edit(name, diff string) {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text, err := os.ReadFile(filepath.Join(r.module, name))
	require.NoError(r.t, err)
	require.Equal(r.t, 1, strings.Count(string(text), before), "%s should have these lines once:\n%s", name, before)
	r.save(name, strings.Replace(string(text), before, after, 1))
}

const fragmentHead = `package fragment

import (
	"testing"

	"github.com/streamsim/streamsim/api"
	"github.com/streamsim/streamsim/sim"
)

`

func (r *reader) runFragment(code string) {
	r.save("fragment/fragment_test.go", fragmentHead+code)
	r.skipped = false
	r.mustRun(r.module, "go mod tidy && go test -v ./fragment")
	require.Contains(r.t, r.printed, "--- PASS")
}
