package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/streamsim/streamsim/actors/trace"
)

// Version is the JSON format that this package writes, and the newest that it reads.
const Version = 1

const maxResultBytes = 256 << 20

// WriteJSON writes a [Result] or a [Suite].
func WriteJSON[T Result | Suite](w io.Writer, value *T) error { return writeIndented(w, value) }

func writeIndented(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// ReadShard reads the result of one shard.
func ReadShard(in io.Reader) (*Result, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxResultBytes+1))
	if err != nil {
		return nil, err
	}
	switch {
	case len(data) > maxResultBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxResultBytes>>20)
	case len(bytes.TrimSpace(data)) == 0:
		return nil, errors.New("it is empty: did that shard finish?")
	}

	// A newer version may give the other keys other types.
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("it is not the JSON of one check: %w", err)
	}
	if header.Version > Version {
		return nil, fmt.Errorf("its format, version %d, needs a newer streamsim", header.Version)
	}
	var r Result
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("it is not the JSON of one check: %w", err)
	}
	if err := r.validate(); err != nil {
		return nil, err
	}
	for i := range r.Findings {
		r.Findings[i].restore(r.File)
	}
	return &r, nil
}

// restore fills in what a saved entry lacks.
func (e *Entry) restore(file string) {
	e.RuleText = cmp.Or(e.RuleText, ruleTexts[e.Rule])
	for i, row := range e.Parties {
		if row.Line != 0 {
			e.Parties[i].Place = Here().Of(trace.Site{File: cmp.Or(row.File, file), Line: row.Line})
		}
	}
}

func (r *Result) validate() error {
	const maxCount = 1 << 48 // far from overflowing when summed
	outside := func(n int64) bool { return n < 0 || n > maxCount }
	switch p := r.Shard; {
	case r.Version < 1:
		return errors.New("it is not the JSON of a check: it has no version")
	case p == nil:
		return errors.New("it is not a shard: that check ran without --shard")
	case p.Index < 0 || p.Index >= p.Count || p.Search == "":
		return fmt.Errorf("it is damaged: it claims to be shard %d/%d of search %q", p.Index, p.Count, p.Search)
	case outside(r.Executions) || outside(r.Sampled) || outside(r.Steps):
		return errors.New("it is damaged: a count is out of range")
	case r.Findings == nil || r.Outcomes == nil:
		return errors.New("it is damaged: it has no list of findings, or none of outcomes")
	case r.Verdict != r.verdict():
		return fmt.Errorf("it is damaged: its verdict %q does not follow from its findings", r.Verdict)
	case slices.ContainsFunc(r.Findings, func(f Entry) bool { return f.Kind == "" || f.Kind == OK || f.Kind == Incomplete }):
		return errors.New("it is damaged: a finding has no kind")
	}
	return nil
}
