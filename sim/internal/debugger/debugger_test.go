package debugger

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/sim/internal/inspect"
	"github.com/streamsim/streamsim/sim/internal/inspect/inspecttest"
	"github.com/streamsim/streamsim/sim/internal/report"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// checkTranscript types the commands of a transcript again, and compares all of it.
func checkTranscript(t *testing.T, name string, run *inspect.Run, program Program) {
	path := filepath.Join("testdata", name+".txt")
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	want := strings.ReplaceAll(string(file), "\r\n", "\n")

	var got strings.Builder
	s := New(run, program, &report.Printer{Out: &got})
	for line := range strings.Lines(want) {
		if command, ok := strings.CutPrefix(line, prompt); ok {
			got.WriteString(line)
			if err := s.Do(command); err != nil {
				got.WriteString("error: " + err.Error() + "\n")
			}
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got.String()), 0o600))
		return
	}
	assert.Equal(t, want, got.String())
}

func TestTranscripts(t *testing.T) {
	for _, name := range []string{"moving", "breakpoints", "state", "why", "mistakes"} {
		t.Run(name, func(t *testing.T) { checkTranscript(t, name, inspecttest.Race(), nil) })
	}
	t.Run("deadlock", func(t *testing.T) { checkTranscript(t, "deadlock", inspecttest.Deadlock(), nil) })
	t.Run("empty", func(t *testing.T) { checkTranscript(t, "empty", inspecttest.Empty(), nil) })
	t.Run("stacks", func(t *testing.T) { checkTranscript(t, "stacks", inspecttest.RaceInHelper(), nil) })
}

const tour = "break 6\nbreak\ncontinue\nshow\nlist\nqueues\nevents\nblocked\nwhy\nwhy 4 13\nfindings\ntime\ngoto end\nreverse\nhelp\n"

func TestNamesStayText(t *testing.T) {
	var out strings.Builder
	require.NoError(t, New(inspecttest.HostileRace(), nil, &report.Printer{Out: &out}).Script(strings.NewReader(tour)))
	assert.Contains(t, out.String(), `stream a</script><b>"q" &amp; \N\n\x1b[31m\u202e<!--`)
	for line := range strings.SplitSeq(out.String(), "\n") {
		assert.Equal(t, report.Plain(line), line)
		assert.False(t, strings.HasPrefix(line, `\x1b`), "a name starts a line: %s", line)
	}
}

func TestAScriptStopsAtItsFirstMistakeOrAtQuit(t *testing.T) {
	s := New(inspecttest.Race(), nil, &report.Printer{Out: io.Discard})
	err := s.Script(strings.NewReader("\ufeffstep 3\r\n\n# a comment\nstpe\nstep\n"))
	assert.EqualError(t, err, `command 4: there is no command "stpe"; help lists them`)
	assert.Equal(t, 2, s.at)

	require.NoError(t, s.Script(strings.NewReader("STEP\nquit\nstep\n")))
	assert.Equal(t, 3, s.at)
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAFailedWriteEndsTheSession(t *testing.T) {
	s := New(inspecttest.Race(), nil, &report.Printer{Out: closedPipe{}})
	assert.ErrorIs(t, s.Script(strings.NewReader("step\n")), io.ErrClosedPipe)
	assert.Equal(t, inspect.None, s.at)
}

func TestLineEditing(t *testing.T) {
	const up = "\x1b[A"
	for keys, want := range map[string]int{
		"ste\t2\r":                        1,
		"step 2\r\r\r":                    5, // an empty line moves again
		"step 2\rlist\r\r":                1,
		"step 2\rback\r" + up + up + "\r": 2,
		"nonsense\rg\te\t\r":              13,
		"br\ts\tb\t\rcon\t\r":             11,
	} {
		s := New(inspecttest.Race(), nil, &report.Printer{Out: io.Discard})
		editor := s.editor(struct {
			io.Reader
			io.Writer
		}{strings.NewReader(keys), io.Discard})
		require.NoError(t, s.converse(editor.ReadLine))
		assert.Equal(t, want, s.at, "%q", keys)
	}
}

func TestCompletions(t *testing.T) {
	s := New(inspecttest.Race(), nil, nil)
	assert.Equal(t, []string{"back ", "blocked", "break "}, s.completions("b"))
	assert.Equal(t, []string{"break buffer ", "break event ", "break stream ", "break thread "}, s.completions("break "))
	assert.Equal(t, []string{"queues a", "queues b"}, s.completions("queues "))
	assert.Empty(t, s.completions("why 1"))
}

func TestAPlainTerminalGetsAPromptAndForgivesMistakes(t *testing.T) {
	var out strings.Builder
	s := New(inspecttest.Race(), nil, &report.Printer{Out: &out})
	require.NoError(t, s.Prompt(strings.NewReader("nonsense\nstep\n")))
	assert.Equal(t, 3, strings.Count(out.String(), prompt))
	assert.Equal(t, 0, s.at)
}

func FuzzCommands(f *testing.F) {
	f.Add(tour)
	f.Add("step 9223372036854775807\nback 9223372036854775807\nbreak :1\nbreak line\nwhy . -1\nlist 0\nmemory x 9223372036854775807\nenabled\ntake 2\nundo")
	f.Add("step 25\nenabled\ntake 2\nbreak buffer y\ncontinue\nmemory\ntake 1\nreverse\nundo\nundo\nmemory x 1")
	program, recorded := variedRun(f)
	runs := []*inspect.Run{recorded, inspecttest.Race(), inspecttest.HostileRace(), inspecttest.Deadlock(), inspecttest.Empty()}
	f.Fuzz(func(t *testing.T, script string) {
		for _, run := range runs {
			var out strings.Builder
			s := New(run, nil, &report.Printer{Out: &out})
			if run == recorded {
				s.program = program
			}
			for line := range strings.Lines(script) {
				s.completions(line)
				require.False(t, errors.Is(s.Do(line), errUsage), "the usage must be spelt out")
				require.True(t, s.at == inspect.None || s.run.Has(s.at))
			}
			require.NotContains(t, out.String(), "\x1b")
		}
	})
}
