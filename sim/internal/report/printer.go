package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Style is the code that makes a terminal show text differently.
type Style string

// The styles.
const (
	Normal  Style = ""
	Strong  Style = "1"
	Faint   Style = "2"
	Alarm   Style = "1;31"
	Cure    Style = "32"
	Success Style = "1;32"
	Caution Style = "1;33"
)

// A Printer writes lines for a terminal. All text passes through [Plain], so
// nothing in a program or a trace can move the cursor or start a line of its own.
type Printer struct {
	Out    io.Writer
	Colour bool
	Err    error // the first write that failed
}

// Line prints one line.
func (p *Printer) Line(style Style, format string, args ...any) {
	p.Lead(style, strings.TrimRight(fmt.Sprintf(format, args...), " "), "")
}

// Blank prints an empty line.
func (p *Printer) Blank() { p.Lead(Normal, "", "") }

// Lead prints one line, of which only the head has a style.
func (p *Printer) Lead(style Style, head, rest string) {
	p.write(style, Plain(head), Plain(rest))
}

// Source is [Printer.Lead] for the text of a program or an error, which keeps its tabs and newlines.
func (p *Printer) Source(style Style, head, rest string) {
	p.write(style, Printable(head), Printable(rest))
}

func (p *Printer) write(style Style, head, rest string) {
	if p.Colour && style != Normal {
		head = "\x1b[" + string(style) + "m" + head + "\x1b[0m"
	}
	if p.Err == nil {
		_, p.Err = io.WriteString(p.Out, strings.TrimRight(head+rest, " ")+"\n")
	}
}

// widestColumn keeps one long name from pushing every row of a table off the screen.
const widestColumn = 64

func width(cell string) int { return utf8.RuneCountInString(Plain(cell)) }

func padded(cell string, to int) string { return cell + strings.Repeat(" ", max(to-width(cell), 0)) }

// Table prints rows in aligned columns, indented.
func (p *Printer) Table(rows [][]string) { p.table(Normal, 0, rows) }

func (p *Printer) table(style Style, indent int, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], width(cell)), widestColumn)
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString("  " + padded(cell, widths[i]))
		}
		p.Line(style, "%*s%s", indent, "", line.String())
	}
}

// Entry prints a finding.
func (p *Printer) Entry(e Entry) {
	message := e.MessageLines()
	p.Line(Alarm, "%s", message[0])
	for _, line := range message[1:] {
		p.Line(Normal, "    %s", line)
	}
	labelWidth, whatWidth, placeWidth := len("replay"), 0, 0
	parties := slices.Concat(e.Parties, e.Related)
	for _, party := range parties {
		labelWidth = max(labelWidth, width(party.Role))
		whatWidth = max(whatWidth, width(party.What))
		placeWidth = max(placeWidth, width(party.Place))
	}
	row := func(style Style, label, text string) {
		if text != "" {
			p.Line(style, "  %s %s", padded(label, labelWidth), text)
		}
	}
	for _, party := range parties {
		row(Normal, party.Role, padded(party.What, whatWidth)+"   "+padded(party.Place, placeWidth)+"   "+party.Step)
		p.table(Faint, labelWidth+3, party.Frames)
	}
	row(Normal, "count", e.CountLine())
	for _, note := range e.Notes {
		row(Normal, "note", note)
	}
	row(Normal, "rule", e.RuleLine())
	row(Cure, "fix", e.Fix)
	row(Normal, "replay", cmp.Or(e.Command, e.Replay))
}
