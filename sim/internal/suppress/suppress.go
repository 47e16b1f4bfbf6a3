// Package suppress hides the findings that a file in ThreadSanitizer's format names, and counts them.
package suppress

import (
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/streamsim/streamsim/actors"
	"github.com/streamsim/streamsim/actors/trace"
	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/textfile"
)

// A scope is what the lines of one type can hide, and where their patterns look.
type scope struct {
	kinds []trace.Kind
	texts func(f *trace.Finding) []string
}

// ThreadSanitizer counts a use after free as a race. We report nothing like its thread and signal.
var (
	races  = []trace.Kind{trace.Race, trace.UseAfterFree}
	scopes = map[string]scope{
		"race":            {races, everywhere},
		"race_top":        {races, atTheTop},
		"called_from_lib": {races, callingModules},
		"deadlock":        {[]trace.Kind{trace.Deadlock}, everywhere},
		"mutex":           {[]trace.Kind{trace.Misuse}, aroundLocks},
		"thread":          {},
		"signal":          {},
		"misuse":          {[]trace.Kind{trace.Misuse}, everywhere},
		"leak":            {[]trace.Kind{trace.Leak}, everywhere},
		"uninitialized":   {[]trace.Kind{trace.Uninitialized}, everywhere},
	}
)

func everywhere(f *trace.Finding) []string {
	texts := []string{f.Memory.Name}
	for _, p := range f.Parties {
		texts = append(texts, p.Name, p.Site.File)
		for _, frame := range framesOf(p) {
			texts = append(texts, frame.Function, frame.File, frame.Module)
		}
	}
	return texts
}

func atTheTop(f *trace.Finding) (texts []string) {
	for _, top := range tops(f) {
		texts = append(texts, top.Function, top.File, top.Module)
	}
	return texts
}

func callingModules(f *trace.Finding) (texts []string) {
	for _, top := range tops(f) {
		texts = append(texts, top.Module)
	}
	return texts
}

func aroundLocks(f *trace.Finding) []string {
	if slices.ContainsFunc(f.Parties, func(p trace.Party) bool { return p.Op == trace.OpLock || p.Op == trace.OpUnlock }) {
		return everywhere(f)
	}
	return nil
}

// framesOf leaves out those of our own runtime, which nearly every call has, and no report shows.
func framesOf(p trace.Party) []trace.Frame {
	return slices.DeleteFunc(append(p.InsideStack.Frames(), p.Stack.Frames()...), func(frame trace.Frame) bool {
		return strings.Contains(frame.File, "/include/streamsim/") || strings.HasPrefix(frame.Module, "libstreamsim")
	})
}

// tops returns the innermost frame of each party.
func tops(f *trace.Finding) (frames []trace.Frame) {
	for _, p := range f.Parties {
		frames = append(frames, append(framesOf(p), trace.Frame{File: p.Site.File})[0])
	}
	return frames
}

// A rule is one line of a file.
type rule struct {
	scope
	text    string
	pattern *regexp.Regexp
}

func (r rule) matches(f *trace.Finding) bool {
	return slices.Contains(r.kinds, f.Kind) &&
		slices.ContainsFunc(r.texts(f), func(text string) bool { return text != "" && r.pattern.MatchString(text) })
}

// A List is the suppressions of a file. The nil List hides nothing.
type List []rule

const maxFileBytes = 16 << 20

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Load reads a file. An empty path gives the nil List.
func Load(path string) (List, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("suppressions: %w", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(textfile.Reader(file), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("suppressions: %w", err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("suppressions: %s is larger than %d MiB", path, maxFileBytes>>20)
	}
	var list List
	for i, line := range strings.Split(lineEnds.Replace(string(text)), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		r, err := parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		list = append(list, r)
	}
	return list, nil
}

func parse(line string) (rule, error) {
	kind, template, _ := strings.Cut(line, ":")
	s, known := scopes[kind]
	template = strings.TrimSpace(template)
	if !known || template == "" {
		return rule{}, fmt.Errorf("a suppression is TYPE:PATTERN, and the types are %s", strings.Join(slices.Sorted(maps.Keys(scopes)), ", "))
	}
	template, fromStart := strings.CutPrefix(template, "^")
	template, toEnd := strings.CutSuffix(template, "$")
	expression := strings.ReplaceAll(regexp.QuoteMeta(template), `\*`, `.*`)
	if fromStart {
		expression = "^" + expression
	}
	if toEnd {
		expression += "$"
	}
	pattern, err := regexp.Compile("(?s)" + expression)
	return rule{s, line, pattern}, err
}

// Hides reports whether a line of the list matches f.
func (l List) Hides(f *trace.Finding) bool { return l.first(f) >= 0 }

// Lines returns the rules as they were written.
func (l List) Lines() (lines []string) {
	for _, r := range l {
		lines = append(lines, r.text)
	}
	return lines
}

func (l List) first(f *trace.Finding) int {
	return slices.IndexFunc(l, func(r rule) bool { return r.matches(f) })
}

// A Tally counts the distinct findings that each line of a list hides. It is for one goroutine at a time.
type Tally struct {
	List   List
	hidden map[int]map[actors.FindingKey]bool // by line
}

// Hide is [List.Hides], and counts f.
func (t *Tally) Hide(f *trace.Finding) bool {
	line := t.List.first(f)
	if line < 0 {
		return false
	}
	if t.hidden == nil {
		t.hidden = map[int]map[actors.FindingKey]bool{}
	}
	if t.hidden[line] == nil {
		t.hidden[line] = map[actors.FindingKey]bool{}
	}
	t.hidden[line][actors.KeyOf(f)] = true
	return true
}

// Counts returns those of the lines that have hidden something, in the order of the file.
func (t *Tally) Counts() (counts []report.Suppressed) {
	for _, line := range slices.Sorted(maps.Keys(t.hidden)) {
		counts = append(counts, report.Suppressed{By: t.List[line].text, Findings: len(t.hidden[line])})
	}
	return counts
}
