package main

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitFile struct {
	Suite struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Name    string        `xml:"name,attr"`
			Failure *junitOutcome `xml:"failure"`
			Error   *junitOutcome `xml:"error"`
			Skipped *junitOutcome `xml:"skipped"`
		} `xml:"testcase"`
	} `xml:"testsuite"`
}

type sarifResult struct {
	RuleID                      string
	Message                     struct{ Text string }
	Locations, RelatedLocations []struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
}

type sarifRun struct {
	Results     []sarifResult
	Invocations []struct {
		ExecutionSuccessful        bool
		ToolExecutionNotifications []sarifResult
	}
}

// forCI runs the command in the current directory, and reads the two reports that it writes.
func forCI(t *testing.T, status int, args ...string) (junitFile, sarifRun) {
	t.Helper()
	c := invoke(append(args, "--junit", "out.xml", "--sarif", "out.sarif")...)
	require.Equal(t, status, c.status, c.stderr)
	var junit junitFile
	var sarif struct{ Runs []sarifRun }
	text, err := os.ReadFile("out.xml")
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(text, &junit))
	text, err = os.ReadFile("out.sarif")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &sarif))
	require.Len(t, sarif.Runs, 1)
	return junit, sarif.Runs[0]
}

func TestARaceInJUnitAndSARIF(t *testing.T) {
	t.Chdir(t.TempDir())
	junit, sarif := forCI(t, 1, "check", saveLitmus(t, "sub dir/a#.litmus", racyProgram))
	assert.Equal(t, 1, junit.Suite.Failures)
	assert.Contains(t, junit.Suite.Cases[0].Failure.Text, "fix    before line 5")

	require.Len(t, sarif.Results, 1)
	race := sarif.Results[0]
	assert.Equal(t, "race", race.RuleID)
	assert.Equal(t, "sub%20dir/a%23.litmus", race.Locations[0].PhysicalLocation.ArtifactLocation.URI)
	assert.Equal(t, 5, race.Locations[0].PhysicalLocation.Region.StartLine)
	assert.Equal(t, 4, race.RelatedLocations[0].PhysicalLocation.Region.StartLine)
	assert.True(t, sarif.Invocations[0].ExecutionSuccessful)
}

func TestASearchCutShortIsNoPassInCI(t *testing.T) {
	t.Chdir(t.TempDir())
	junit, sarif := forCI(t, 3, "check", saveLitmus(t, "a.litmus", hugeSearch), "--max-executions", "2")
	assert.Contains(t, junit.Suite.Cases[0].Error.Message, "the budget of executions")
	assert.False(t, sarif.Invocations[0].ExecutionSuccessful)
	assert.Contains(t, sarif.Invocations[0].ToolExecutionNotifications[0].Message.Text, "the budget of executions")
}

func TestASuiteInJUnitAndSARIF(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"a": "expect race; " + racyProgram, "b": "expect race; sync", "c": "lunch", "d": "sync"} {
		saveLitmus(t, name+".litmus", text)
	}
	junit, sarif := forCI(t, 2, "test", ".")
	cases := junit.Suite.Cases
	assert.Equal(t, [3]int{4, 1, 1}, [3]int{junit.Suite.Tests, junit.Suite.Failures, junit.Suite.Errors})
	assert.Nil(t, cases[0].Failure, "a finding that is expected is no failure")
	assert.Equal(t, "b.litmus:1: expect race: found nothing", cases[1].Failure.Message)
	assert.Contains(t, cases[2].Error.Message, "expected a statement")
	assert.NotNil(t, cases[3].Skipped)
	require.Len(t, sarif.Results, 1)
	assert.Equal(t, "expect", sarif.Results[0].RuleID)

	invoke("test", ".", "--junit", "b.litmus").refused(t, "will not write over the input")
	invoke("test", ".", "--junit", "x", "--sarif", "./x").refused(t, "need a file each")
}

func TestNamesStayTextInJUnitAndSARIF(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "<b>&]]>[a](1){0}\x1b\x01"
	if os.WriteFile(name, nil, 0o666) != nil {
		t.Skip("this system has no such file names")
	}
	junit, sarif := forCI(t, 1, "check", saveLitmus(t, name, racyProgram))
	assert.Equal(t, `<b>&]]>[a](1){0}\x1b\x01`, junit.Suite.Cases[0].Name)
	assert.Contains(t, sarif.Results[0].Message.Text, `<b>&]]>[a] (1){{0}}\x1b\x01:4`)
}

func TestTheEnvironmentGivesCheckAndTestTheirSuppressionsLogAndHalt(t *testing.T) {
	t.Chdir(t.TempDir())
	saveLitmus(t, "known.litmus", "expect ok; "+racyProgram)
	saveLitmus(t, "new.litmus", "expect ok; "+racyProgram)
	saveLitmus(t, "other.litmus", "expect ok; "+racyProgram)
	require.NoError(t, os.WriteFile("known.supp", []byte("race:known.litmus"), 0o600))
	t.Setenv("STREAMSIM_OPTIONS", "suppressions=known.supp,log=findings.log,halt")

	c := invoke("check", "known.litmus")
	assert.Zero(t, c.status, c.stderr)
	assert.Contains(t, c.stdout, "1 finding suppressed by race:known.litmus\nverified")

	c = invoke("test", ".")
	assert.Equal(t, 1, c.status, c.stderr)
	assert.Contains(t, c.stdout, "1 finding suppressed by race:known.litmus\nfail: 1 file passed, 1 failed")
	logged, err := os.ReadFile("findings.log")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^race on .*new.litmus`, string(logged))

	t.Setenv("STREAMSIM_OPTIONS", "log=new.litmus")
	invoke("check", "new.litmus").refused(t, "will not write over the input")
}
