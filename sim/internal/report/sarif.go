package report

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors/trace"
)

// These are the parts of SARIF 2.1.0 that a suite needs, under its own names.
type (
	sarifLog struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules,omitempty"`
	}
	sarifRule struct {
		ID string `json:"id"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	// A sarifResult with no rule and no related locations is a notification.
	sarifResult struct {
		Rule      string          `json:"ruleId,omitempty"`
		Level     string          `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
		Stacks    []sarifStack    `json:"stacks,omitempty"`
	}
	sarifStack struct {
		Message sarifMessage `json:"message"`
		Frames  []sarifFrame `json:"frames"`
	}
	sarifFrame struct {
		Location sarifLocation `json:"location"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitempty"`
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation"`
		Message sarifMessage `json:"message,omitzero"`
	}
)

// expectRule is the rule of an `expect` line that does not hold. A finding's rule is its kind.
const expectRule = "expect"

// WriteSARIF writes a suite as a SARIF log. A file that could not be run, or
// whose search was cut short, makes the invocation unsuccessful.
func WriteSARIF(w io.Writer, s *Suite, version string) error {
	run := sarifRun{Results: []sarifResult{}}
	var undone []sarifResult
	for _, test := range s.Files {
		switch test.Status {
		case Failed:
			run.Results = append(run.Results, sarifResultsOf(test)...)
		case BadFile, Undecided:
			undone = append(undone, sarifResultAt(test.File, 0, "", Plain(test.reason())))
		}
	}
	run.Invocations = []sarifInvocation{{Successful: len(undone) == 0 && s.Status != BadFile, Notifications: undone}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "streamsim", version
	for _, result := range run.Results {
		if rule := (sarifRule{result.Rule}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
	}
	return writeIndented(w, &sarifLog{Version: "2.1.0", Runs: []sarifRun{run}})
}

func sarifResultsOf(t Test) (results []sarifResult) {
	for _, problem := range t.Problems {
		results = append(results, sarifResultAt(t.File, problem.Line, expectRule, Plain(problem.Text)))
	}
	for _, f := range t.findings() {
		results = append(results, sarifResultOf(f, t.File))
	}
	return results
}

// sarifResultOf places a finding at its last party, before which a fix usually goes.
func sarifResultOf(f Entry, program string) sarifResult {
	result := sarifResultAt(program, 0, string(f.Kind), f.WithKind().String())
	for i, row := range slices.Concat(f.Parties, f.Related) {
		if row.Line == 0 {
			continue
		}
		location := sarifLocationOf(cmp.Or(row.File, program), row.Line)
		if i < len(f.Parties) {
			result.Locations[0] = location
		}
		location.ID, location.Message = len(result.Related)+1, sarifText(Plain(row.Role+": "+row.What))
		result.Related = append(result.Related, location)
		frames := sarifFramesOf(slices.Concat(row.Inside.Own(), row.Stack.Own()))
		stack := sarifStack{location.Message, frames}
		// The schema allows no stack twice.
		if len(frames) > 1 && !slices.ContainsFunc(result.Stacks, stack.equals) {
			result.Stacks = append(result.Stacks, stack)
		}
	}
	return result
}

func (s sarifStack) equals(other sarifStack) bool {
	return s.Message == other.Message && slices.Equal(s.Frames, other.Frames)
}

func sarifFramesOf(frames []trace.Frame) (converted []sarifFrame) {
	for _, frame := range frames {
		location := sarifLocationOf(frame.File, frame.Line)
		location.Message = sarifText(Plain(frame.Function))
		converted = append(converted, sarifFrame{location})
	}
	return converted
}

func sarifResultAt(file string, line int, rule, text string) sarifResult {
	return sarifResult{Rule: rule, Level: "error", Message: sarifText(text), Locations: []sarifLocation{sarifLocationOf(file, line)}}
}

func sarifLocationOf(file string, line int) (location sarifLocation) {
	file = Here().file(file) // A code host can show only the files under the checkout.
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	location.Physical.Artifact.URI, location.Physical.Region.StartLine = uri.String(), line
	return location
}

// In SARIF's plain text, braces mark a placeholder and "[text](target)" is a link.
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func sarifText(text string) sarifMessage { return sarifMessage{sarifEscaper.Replace(text)} }
