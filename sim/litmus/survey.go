package litmus

import (
	"fmt"
	"slices"
)

// A survey is the first pass over a file. It finds every scope and every
// declaration, since a name may be used above the line that binds it.
type survey struct {
	file   *File
	scopes []*scope // in the order that they open
	byName [namespaces]map[string]*variable
	vars   [namespaces][]*variable // by slot

	captures bool // so any callback may be captured, and replayed many times
	// chooses says that the order of steps may matter even without a race.
	chooses bool
	// blocksOnRanks says that a free or a copy may block on a rank that has yet to call (A57).
	blocksOnRanks bool

	index   int
	started map[*variable]*scope // the body of each thread's latest declaration
	err     *Error
}

func surveyFile(f *File) *survey {
	s := &survey{file: f, started: map[*variable]*scope{}}
	for ns := range s.byName {
		s.byName[ns] = map[string]*variable{}
	}
	var collectives, mayBlock bool
	for st := range f.Body.All() {
		switch st := st.(type) {
		case AllReduce:
			collectives = true
		case Free:
			mayBlock = mayBlock || st.Stream == ""
		case Buffer:
			mayBlock = mayBlock || st.Memory == Pageable
		case Capture:
			s.captures = true
		case Thread, Callback, Query, RecordStream:
			s.chooses = true
		}
	}
	s.blocksOnRanks = collectives && mayBlock
	main := &scope{times: 1}
	main.agent, main.thread = main, main
	s.block(f.Body, main)

	for _, v := range s.vars[threads] {
		if len(v.declarations) > 1 { // a join may find any of them
			for _, d := range v.declarations {
				s.bodyOf(d.index).joiner = nil
			}
		}
	}
	return s
}

// bodyOf returns the first scope that the given statement opens.
func (s *survey) bodyOf(statement int) *scope {
	i, _ := slices.BinarySearchFunc(s.scopes, statement+1, func(sc *scope, start int) int { return sc.start - start })
	return s.scopes[i]
}

func (s *survey) block(body Block, sc *scope) {
	sc.start = s.index
	s.scopes = append(s.scopes, sc)
	for _, st := range body {
		s.index++
		s.statement(st, occurrence{s.index - 1, sc})
	}
	sc.end = s.index
}

func (s *scope) inner() *scope {
	return &scope{agent: s.agent, thread: s.thread, loop: s.loop, times: s.times, inCallback: s.inCallback}
}

func (s *scope) innerAgent() *scope {
	inner := s.inner()
	inner.agent = inner
	return inner
}

func (s *scope) repeating() *scope {
	if s.loop == nil {
		s.loop = s
	}
	return s
}

func (s *survey) statement(st Statement, at occurrence) {
	declare := func(ns namespace, name string, sh shape) *variable {
		v := s.variable(ns, name)
		v.declare(declaration{at, st.Position().Line, sh})
		return v
	}
	switch st := st.(type) {
	case Stream:
		declare(handles, st.Name, streamShape)
	case Event:
		declare(handles, st.Name, eventShape)
	case Buffer:
		declare(buffers, st.Name, shape(max(st.Len, 1)))
	case Alloc:
		declare(buffers, st.Name, shape(max(st.Len, 1)))
	case Comm:
		declare(comms, st.Name, unknownShape)
	case Read:
		s.checkRegister(st, declare(registers, st.Register, unknownShape))
	case Query:
		s.checkRegister(st, declare(registers, st.Register, unknownShape))
	case Capture:
		s.block(st.Body, at.scope.inner())
		at.index = s.index - 1 // the graph exists once its block has ended
		declare(graphs, st.Graph, unknownShape)
	case Thread:
		body := at.scope.innerAgent()
		body.thread = body
		v := declare(threads, st.Name, unknownShape)
		s.started[v] = body
		s.block(st.Body, body)
	case Join:
		s.join(st, at)
	case Callback:
		body := at.scope.innerAgent()
		body.inCallback = true
		if s.captures {
			body.repeating()
		}
		s.block(st.Body, body)
	case If:
		s.block(st.Then, at.scope.inner())
		s.block(st.Else, at.scope.inner())
	case Repeat:
		body := at.scope.inner()
		body.times = min(body.times*int64(min(max(st.Count, 0), maxRepeat+1)), maxStatements+1)
		if st.Count > 1 {
			body.repeating()
		}
		s.block(st.Body, body)
	}
}

// join notes a join that cannot fail or be skipped: one in the very block
// that started the thread.
func (s *survey) join(st Join, at occurrence) {
	v := s.byName[threads][st.Thread]
	if v == nil || v.last().scope != at.scope || at.scope.inCallback {
		return
	}
	if body := s.started[v]; body.joiner == nil {
		body.joined, body.joiner = at.index, at.scope
	}
}

func (s *survey) checkRegister(st Statement, v *variable) {
	if first := v.declarations[0]; first.scope.thread != v.last().scope.thread {
		s.fail(st, v.name, "expected register %s to be set by one thread only, but line %d sets it in another", quote(v.name), first.line)
	}
}

// variable returns the variable of that name, which it adds if it is new.
func (s *survey) variable(ns namespace, name string) *variable {
	v := s.byName[ns][name]
	if v == nil {
		v = &variable{name: name, slot: len(s.vars[ns])}
		s.byName[ns][name] = v
		s.vars[ns] = append(s.vars[ns], v)
	}
	return v
}

// fail keeps the mistake that is highest in the file. It points at name, if
// the statement's line shows it.
func (s *survey) fail(st Statement, name, format string, args ...any) {
	at := st.Position()
	if s.err != nil && s.err.Line <= at.Line {
		return
	}
	tokens := lex(nil, s.file.Source(at.Line))[1:]
	if i := slices.IndexFunc(tokens, func(t token) bool { return t.kind == word && t.text == name }); i >= 0 {
		at.Column = tokens[i].column
	}
	s.err = &Error{s.file.Name, at, fmt.Sprintf(format, args...)}
}
