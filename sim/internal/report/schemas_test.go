package report

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/streamsim/streamsim/actors/trace"
)

var schemas = flag.String("schemas", "", "validate against the junit.xsd and sarif.json in this directory, which .ci/schemas fetches")

const markup = "<b>&]]>[a](1){0}\"'\x00\x1b\n\xff\ufffe é"

// everyKindOfSuite has each status, with markup wherever a user's text can be.
func everyKindOfSuite() map[string]*Suite {
	stack := trace.NewStack(trace.Frame{Function: markup, File: "/src/" + markup, Line: 3}, trace.Frame{File: `C:\src\main.cu`, Line: 9})
	party := trace.Party{Role: "write", Op: trace.OpLaunch, Name: markup, Stream: 1, On: markup, Site: stack.Site(), Stack: stack, Range: markup}
	race := trace.Finding{Kind: trace.Race, Problem: trace.Overlap, Memory: trace.Memory{Name: markup}, Parties: []trace.Party{party, party}}
	failed := &Result{File: markup, Findings: []Entry{Describe(Terms{}.Word(race), Places{}), {Kind: trace.Panic, Message: markup}}}
	verified, cut := &Result{File: "a b.litmus", Exhaustive: true}, &Result{File: markup, Bound: markup}
	problems := []Problem{{Text: markup, Line: 2}}
	return map[string]*Suite{
		"failed": failed.AsSuite(), "verified": verified.AsSuite(), "incomplete": cut.AsSuite(), "empty": {},
		"mixed": {Status: BadFile, Files: []Test{
			{File: markup, Status: BadFile, Problems: problems}, {File: markup, Status: Skipped, Problems: problems},
			{File: markup, Status: Failed, Problems: problems, Result: failed}, {File: markup, Status: Undecided},
		}},
	}
}

func TestSARIFHasEachPartysFileAndStack(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, WriteSARIF(&out, everyKindOfSuite()["failed"], "1"))
	assert.Regexp(t, `(?s)"locations".*"file:///src/%3Cb%3E.*"startLine": 3.*"stacks".*"startLine": 3.*main.cu.*"startLine": 9`, out.String())
}

func TestReportsValidateAgainstTheirSchemas(t *testing.T) {
	if *schemas == "" {
		t.Skip(".ci/schemas runs this")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	sarif, err := compiler.Compile(filepath.Join(*schemas, "sarif.json"))
	require.NoError(t, err)
	lint := func(text []byte) ([]byte, error) {
		path := filepath.Join(t.TempDir(), "report.xml")
		require.NoError(t, os.WriteFile(path, text, 0o600))
		return exec.Command("xmllint", "--nonet", "--noout", "--schema", filepath.Join(*schemas, "junit.xsd"), path).CombinedOutput()
	}

	for name, suite := range everyKindOfSuite() {
		var xml, json bytes.Buffer
		require.NoError(t, WriteJUnit(&xml, suite))
		complaint, err := lint(xml.Bytes())
		assert.NoError(t, err, "%s: %s", name, complaint)

		require.NoError(t, WriteSARIF(&json, suite, "1"))
		log, err := jsonschema.UnmarshalJSON(&json)
		require.NoError(t, err)
		assert.NoError(t, sarif.Validate(log), name)
	}

	_, err = lint([]byte("<testsuites><case/></testsuites>"))
	assert.Error(t, err, "the schema must be able to refuse")
	assert.Error(t, sarif.Validate(map[string]any{"version": "2.1.0"}), "the schema must be able to refuse")
}
