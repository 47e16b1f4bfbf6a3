package settings

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// Reporting is the options that every front end has.
type Reporting struct {
	Suppressions string // the path of a file in ThreadSanitizer's format
	Log          string // the path of a file that findings are added to
	Halt         bool   // the first finding stops a debugger, and ends the program
}

// ReportingFromEnvironment returns those options, for a front end that has no use for the others.
// More options may follow those.
func ReportingFromEnvironment(more ...string) (Reporting, error) {
	o, err := Parse(os.Getenv(OptionsVar) + "," + strings.Join(more, ","))
	if err != nil {
		return Reporting{}, fmt.Errorf("%s: %w", OptionsVar, err)
	}
	return o.Reporting, o.AddToLog("")
}

// AddToLog adds text to the log, if there is one. It is one write, so processes can share the file.
func (r Reporting) AddToLog(text string) error {
	if r.Log == "" {
		return nil
	}
	file, err := os.OpenFile(r.Log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("the log: %w", err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
