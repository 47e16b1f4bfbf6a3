package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/spf13/cobra"

	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/litmus"
)

// An output remembers its first failed write.
type output struct {
	io.Writer
	err error
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.err == nil {
		n, o.err = o.Writer.Write(p)
	}
	return n, o.err
}

// unwrap returns the writer under cmd.OutOrStdout(), so that a child process
// can inherit it as a file.
func unwrap(w io.Writer) io.Writer {
	if o, ok := w.(*output); ok {
		return o.Writer
	}
	return w
}

func isTerminal(w io.Writer) bool {
	f, ok := unwrap(w).(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// wantsColor follows https://no-color.org.
func wantsColor(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

func printError(w io.Writer, err error) {
	prefix := "streamsim: "
	if _, ok := errors.AsType[*litmus.Error](err); ok {
		prefix = "" // editors look for file:line:column at the start of a line
	}
	_, _ = fmt.Fprintln(w, prefix+report.Printable(strings.TrimRight(err.Error(), "\n")))
}

func printerOf(cmd *cobra.Command) *report.Printer {
	return &report.Printer{Out: cmd.OutOrStdout(), Colour: wantsColor(cmd.OutOrStdout())}
}
