package advice

import (
	"fmt"
	"strings"

	"github.com/streamsim/streamsim/sim/internal/report"
)

// String lists the waits, a line each, under a line that sums them up.
func (s Savings) String() string {
	var text strings.Builder
	switch {
	case len(s.Needless) == 0:
		text.WriteString("no wait or sync was found to be needless")
	case s.After < s.Before:
		share := 100 * float64(s.Before-s.After) / float64(s.Before)
		fmt.Fprintf(&text, "%s, saving %v of %v in virtual time (%.0f%%)", s.headline(), s.Before-s.After, s.Before, share)
	default:
		text.WriteString(s.headline() + ", though no virtual time is saved")
	}
	var rows [][]string
	for _, wait := range s.Needless {
		row := []string{report.Place(wait.Site), wait.What}
		if wait.Saves > 0 {
			row = append(row, fmt.Sprint("alone saves ", wait.Saves))
		}
		rows = append(rows, row)
	}
	for _, wait := range s.Undecided {
		rows = append(rows, []string{report.Place(wait.Site), wait.What, "undecided, so keep it: the search without it was cut short"})
	}
	text.WriteString("\n")
	(&report.Printer{Out: &text}).Table(rows)
	return strings.TrimSuffix(text.String(), "\n")
}

func (s Savings) headline() string {
	if len(s.Needless) == 1 {
		return "1 wait can be removed"
	}
	return report.Count(len(s.Needless), "wait") + " can be removed together"
}
