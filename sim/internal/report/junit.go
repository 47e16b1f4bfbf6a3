package report

import (
	"encoding/xml"
	"io"
	"strings"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Skipped *string       `xml:"skipped"` // Jenkins's schema gives it no attributes.
	Error   *junitOutcome `xml:"error"`
	Failure *junitOutcome `xml:"failure"`
}

type junitOutcome struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite as JUnit XML, with a test case for each file. A
// search that was cut short is an error, so that CI does not show it as a pass.
func WriteJUnit(w io.Writer, s *Suite) error {
	suite := junitSuite{
		Name: "streamsim", Tests: len(s.Files),
		Failures: s.Count(Failed), Errors: s.Count(BadFile) + s.Count(Undecided), Skipped: s.Count(Skipped),
	}
	for _, test := range s.Files {
		c := junitCase{Name: Plain(test.File), Class: "streamsim"}
		switch test.Status {
		case Failed:
			c.Failure = junitOutcomeOf(test)
		case BadFile, Undecided:
			c.Error = junitOutcomeOf(test)
		case Skipped:
			c.Skipped = new(Plain(test.reason()))
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}

func junitOutcomeOf(t Test) *junitOutcome {
	var text strings.Builder
	out := &Printer{Out: &text}
	for _, problem := range t.Problems {
		out.Source(Normal, "", problem.Text)
	}
	for _, f := range t.findings() {
		out.Entry(f.WithKind())
	}
	return &junitOutcome{Type: string(t.Status), Message: Plain(t.reason()), Text: text.String()}
}
