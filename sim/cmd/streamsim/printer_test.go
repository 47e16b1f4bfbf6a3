package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var anyToken = regexp.MustCompile(`--replay 2\.\w+`)

func TestTheReportOfARace(t *testing.T) {
	t.Chdir(t.TempDir())
	c := invoke("check", saveLitmus(t, "it's café.litmus", "stream a; stream second; buffer x; launch x = 1 on a; launch x = 2 on second"))
	c.stdout = anyToken.ReplaceAllString(c.stdout, "--replay TOKEN")
	assert.Equal(t, call{status: 1, stdout: `race on 8 bytes of buffer x on device 0 (allocated at line 3)
  write  kernel "x = 1" on stream a        it's café.litmus:4
  write  kernel "x = 2" on stream second   it's café.litmus:5
  fix    before line 5, make second wait for an event recorded on a after line 4
  replay streamsim check 'it'"'"'s café.litmus' --replay TOKEN

failed: 1 finding (race) in 1 execution; --all searches on
`}, c)
}

func TestAReportLeavesLongListsToJSON(t *testing.T) {
	assert.Equal(t, "verified: nothing found in a complete search of 3 executions\noutcomes: r=0 s=1 | r=1 s=0 | r=1 s=1\n",
		invoke("check", corpusDir+"/search/store-buffering.litmus").stdout)
	assert.Contains(t, invoke("check", needleFile, "--all").stdout, "\noutcomes: 924, which --json lists\n")

	file := tempLitmus(t, strings.Repeat("unlock m; ", 25))
	report := invoke("check", file).stdout
	assert.Equal(t, 10, strings.Count(report, "misuse: "))
	assert.Contains(t, report, "and 15 more, which --json lists\n\nfailed: 25 findings (misuse)")
	assert.Len(t, invoke("check", file, "--json").result(t).Findings, 25)
}

func TestAReplayCommandSurvivesAShell(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no sh on the PATH")
	}
	t.Chdir(t.TempDir())
	for _, name := range []string{"it's a b", "$(id) `id`", "~", "é", "#a", "a;b"} {
		found := invoke("check", saveLitmus(t, name, racyProgram), "--json").result(t).Findings[0]
		out, err := exec.Command(sh, "-c", `printf '%s\n' `+found.Command).Output()
		require.NoError(t, err)
		assert.Equal(t, "streamsim\ncheck\n"+name+"\n--replay\n"+found.Replay+"\n", string(out))
	}
}
