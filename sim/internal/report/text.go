package report

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/streamsim/streamsim/actors/trace"
)

// Plain returns text with Go escapes for all that a terminal would not simply
// print: control characters, direction overrides and invalid UTF-8.
func Plain(text string) string { return escape(text, "") }

// Printable is [Plain] for text that may keep its newlines and tabs.
func Printable(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var plain strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		invalid := c == utf8.RuneError && size == 1
		if invalid || !strconv.IsGraphic(c) && !strings.ContainsRune(kept, c) {
			plain.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			plain.WriteString(text[:size])
		}
		text = text[size:]
	}
	return plain.String()
}

// Count returns "1 step" or "1024 steps", for a number that a reader may type back.
func Count[N int | int64](n N, noun string) string {
	return strconv.FormatInt(int64(n), 10) + " " + plural(n, noun)
}

// Total returns "1 file" or "1,024 files".
func Total[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + plural(n, noun)
}

func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// Unnamed reports whether a name is only the number that the simulator gave.
func Unnamed(name string) bool { return strings.HasPrefix(name, "#") }

// Outcome returns final values as a litmus file's `expect outcomes` has them: "r=0 s=1".
func Outcome(values map[string]int64) string {
	var texts []string
	for _, register := range slices.Sorted(maps.Keys(values)) {
		texts = append(texts, register+"="+strconv.FormatInt(values[register], 10))
	}
	return strings.Join(texts, " ")
}

// Places say how to write source lines. The zero Places writes whole paths.
type Places struct {
	Short bool   // directories are left out
	Under string // paths are relative to this directory, if they lie in it
	File  string // the program's only file, whose lines a sentence calls "line 7"
}

// Here returns the places for a reader in the working directory.
func Here() Places {
	dir, err := os.Getwd()
	if err != nil || filepath.Dir(dir) == dir {
		return Places{}
	}
	return Places{Under: filepath.ToSlash(dir)}
}

// Of returns "file:line", or "" for the zero site.
func (p Places) Of(site trace.Site) string {
	site.File = p.file(site.File)
	return site.String()
}

func (p Places) file(path string) string {
	switch {
	case path == "":
	case p.Short:
		return BaseName(path)
	case p.Under != "":
		return strings.TrimPrefix(path, p.Under+"/")
	}
	return path
}

// inSentence is [Places.Of] for the middle of a sentence.
func (p Places) inSentence(site trace.Site) string {
	if site.File != "" && site.File == p.File {
		return "line " + strconv.Itoa(site.Line)
	}
	return p.Of(site)
}

// Place returns "file:line" without the directories.
func Place(site trace.Site) string { return Places{Short: true}.Of(site) }

// BaseName returns a path without its directories, whichever system wrote it.
func BaseName(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }
