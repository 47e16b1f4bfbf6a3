package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"github.com/streamsim/streamsim/actors/trace"
)

// A Report says what went wrong in a run. Its file has one line of JSON for each
// event, since any number of processes add to it, and any of them may be killed.
type Report struct {
	Findings int     `json:"findings,omitempty"`
	Found    []Found `json:"found,omitempty"`    // only in the file of [RunVar]
	TimedOut bool    `json:"timedOut,omitempty"` // the schedule has made a wait time out
	Trouble  string  `json:"trouble,omitempty"`
	// Unscheduled is why a process has given up being scheduled. runtime/framework.cpp writes it.
	Unscheduled string `json:"unscheduled,omitempty"`
}

// Found is a finding, in its words, and its fix.
type Found struct {
	Finding trace.Finding `json:"finding"`
	Fix     string        `json:"fix,omitempty"`
}

// AppendTo adds the report to a file, which it makes if need be.
func (r Report) AppendTo(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}

// ReadReport returns all the findings of a file, and its first trouble.
func ReadReport(path string) (total Report, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return total, err
	}
	for line := range bytes.Lines(data) {
		var r Report
		if err := json.Unmarshal(line, &r); err != nil {
			return total, err
		}
		total = Report{
			total.Findings + r.Findings, append(total.Found, r.Found...), total.TimedOut || r.TimedOut,
			cmp.Or(total.Trouble, r.Trouble), cmp.Or(total.Unscheduled, r.Unscheduled),
		}
	}
	return total, nil
}
