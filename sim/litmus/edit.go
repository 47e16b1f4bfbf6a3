package litmus

import (
	"iter"
	"slices"
	"strings"
)

// All yields the statements of b in the order of their lines, those of inner
// blocks included.
func (b Block) All() iter.Seq[Statement] {
	return func(yield func(Statement) bool) { b.walk(yield) }
}

func (b Block) walk(yield func(Statement) bool) bool {
	for _, s := range b {
		if !yield(s) {
			return false
		}
		for _, inner := range blocksOf(s) {
			if !inner.walk(yield) {
				return false
			}
		}
	}
	return true
}

// At returns the statement that starts on a line, or nil if there is none.
func (f *File) At(line int) Statement {
	for s := range f.Body.All() {
		if s.Position().Line == line {
			return s
		}
	}
	return nil
}

// Source returns a line of the text that f was parsed from, comments and all,
// or "" if there is no such line.
func (f *File) Source(line int) string {
	if line < 1 || line > len(f.source) {
		return ""
	}
	return f.source[line-1]
}

// Text returns all the text that f was parsed from, in UTF-8.
func (f *File) Text() string { return strings.Join(f.source, "\n") + "\n" }

// Rewrite returns a copy of f in which each statement, at any depth, is
// replaced by what edit returns for it. Inner blocks are rewritten before the
// statement that holds them. Statements keep their positions, so several edits
// can all go by the original lines; see [File.Renumber].
func (f *File) Rewrite(edit func(Statement) Block) *File {
	edited := *f
	edited.Body = f.Body.rewrite(edit)
	return &edited
}

// InsertBefore returns a copy of f with statements added before the one on a line.
func (f *File) InsertBefore(line int, added ...Statement) *File {
	return f.rewriteLine(line, func(s Statement) Block { return slices.Concat(added, Block{s}) })
}

// Delete returns a copy of f without the statement on a line, or its block.
func (f *File) Delete(line int) *File {
	return f.rewriteLine(line, func(Statement) Block { return nil })
}

// Renumber returns a copy of f whose positions are those of f.String(). It
// fails if f was built with something that the syntax cannot say.
func (f *File) Renumber() (*File, error) {
	return parseText(f.Name, strings.NewReader(f.String()))
}

func (f *File) rewriteLine(line int, edit func(Statement) Block) *File {
	return f.Rewrite(func(s Statement) Block {
		if s.Position().Line == line {
			return edit(s)
		}
		return Block{s}
	})
}

func (b Block) rewrite(edit func(Statement) Block) Block {
	var edited Block
	for _, s := range b {
		switch outer := s.(type) {
		case Capture:
			outer.Body = outer.Body.rewrite(edit)
			s = outer
		case Thread:
			outer.Body = outer.Body.rewrite(edit)
			s = outer
		case Callback:
			outer.Body = outer.Body.rewrite(edit)
			s = outer
		case Repeat:
			outer.Body = outer.Body.rewrite(edit)
			s = outer
		case If:
			outer.Then, outer.Else = outer.Then.rewrite(edit), outer.Else.rewrite(edit)
			s = outer
		}
		edited = append(edited, edit(s)...)
	}
	return edited
}

func blocksOf(s Statement) []Block {
	switch s := s.(type) {
	case Capture:
		return []Block{s.Body}
	case Thread:
		return []Block{s.Body}
	case Callback:
		return []Block{s.Body}
	case Repeat:
		return []Block{s.Body}
	case If:
		return []Block{s.Then, s.Else}
	}
	return nil
}
