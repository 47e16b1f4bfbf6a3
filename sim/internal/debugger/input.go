package debugger

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/streamsim/streamsim/sim/internal/report"
	"github.com/streamsim/streamsim/sim/internal/textfile"
)

const prompt = "(streamsim) "

// Script carries out the commands that in holds, one a line, and stops at the first that fails.
func (s *Session) Script(in io.Reader) error {
	s.summary()
	lines := bufio.NewScanner(textfile.Reader(in))
	for number := 1; !s.done && s.out.Err == nil && lines.Scan(); number++ {
		if err := s.Do(lines.Text()); err != nil {
			return fmt.Errorf("command %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("cannot read the commands: %w", err)
	}
	return s.out.Err
}

// Interact takes commands from a terminal, with history and completion, until quit or Ctrl-D.
func (s *Session) Interact(keyboard, screen *os.File) error {
	editor := s.editor(struct {
		io.Reader
		io.Writer
	}{keyboard, screen})
	// The terminal is raw only during input, so that Ctrl-C can end a long command.
	return s.converse(func() (string, error) {
		cooked, err := term.MakeRaw(int(keyboard.Fd()))
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(int(keyboard.Fd()), cooked) }()
		if width, height, err := term.GetSize(int(screen.Fd())); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // it fails only as the next write will
		}
		return editor.ReadLine()
	})
}

// Prompt is like [Session.Interact] for a terminal that cannot edit a line.
func (s *Session) Prompt(in io.Reader) error {
	lines := bufio.NewScanner(in)
	return s.converse(func() (string, error) {
		if _, err := io.WriteString(s.out.Out, prompt); err != nil {
			return "", err
		}
		if !lines.Scan() {
			return "", cmp.Or(lines.Err(), io.EOF)
		}
		return lines.Text(), nil
	})
}

func (s *Session) converse(readLine func() (string, error)) error {
	s.summary()
	s.out.Line(report.Faint, "continue goes to the first finding, and help lists the commands")
	again := ""
	for !s.done && s.out.Err == nil {
		line, err := readLine()
		if errors.Is(err, io.EOF) {
			s.out.Line(report.Normal, "")
			break
		} else if err != nil {
			return err
		}
		if strings.TrimSpace(line) == "" {
			line = again
		}
		word, _ := split(line)
		if c, _ := lookup(word); c.repeats {
			again = line
		} else {
			again = ""
		}
		if err := s.Do(line); err != nil {
			s.out.Line(report.Alarm, "%v", err)
		}
	}
	return s.out.Err
}

func (s *Session) editor(terminal io.ReadWriter) *term.Terminal {
	editor := term.NewTerminal(terminal, prompt)
	editor.AutoCompleteCallback = func(line string, cursor int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		choices := s.completions(line[:cursor])
		if len(choices) == 0 {
			return line, cursor, true
		}
		start := commonStart(choices[0], choices[len(choices)-1])
		if len(start) == cursor && len(choices) > 1 {
			word := strings.LastIndex(start, " ") + 1
			var words []string
			for _, choice := range choices[:min(len(choices), maxRows)] {
				words = append(words, strings.TrimSpace(choice[word:]))
			}
			_, _ = fmt.Fprintln(editor, strings.Join(words, "  ")) // it fails only as the next write will
		}
		return start + line[cursor:], len(start), true
	}
	return editor
}

func commonStart(a, b string) string {
	for !strings.HasPrefix(b, a) {
		_, size := utf8.DecodeLastRuneInString(a)
		a = a[:len(a)-size]
	}
	return a
}
