package actors

import (
	"fmt"
	"regexp"

	"github.com/streamsim/streamsim/actors/trace"
)

// Errorf is fmt.Errorf for an error that may become a finding. An argument that
// is a *Block or a trace.Site stays data there, for each front end to word.
// Every verb must take one argument, in turn.
func Errorf(format string, args ...any) error {
	return &formatted{fmt.Errorf(format, args...), format, args}
}

type formatted struct {
	error
	format string
	args   []any
}

func (e *formatted) Unwrap() error { return e.error }

var verb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)

// phrasesOf returns an error's text as the message of a finding.
func phrasesOf(err error) []trace.Phrase {
	e, ok := err.(*formatted) //nolint:errorlint // An error that wraps one has words of its own.
	if !ok {
		return trace.Text(err.Error())
	}
	var phrases []trace.Phrase
	args, done := e.args, 0
	for _, span := range verb.FindAllStringIndex(e.format, -1) {
		before, form := e.format[done:span[0]], e.format[span[0]:span[1]]
		done = span[1]
		if form == "%%" {
			phrases = append(phrases, trace.Phrase{Text: before + "%"})
			continue
		}
		switch arg := args[0].(type) {
		case *Block:
			phrases = append(phrases, trace.Phrase{Text: before, Memory: arg.Memory()})
		case trace.Site:
			phrases = append(phrases, trace.Phrase{Text: before, Site: arg})
		case *formatted:
			phrases = append(append(phrases, trace.Phrase{Text: before}), phrasesOf(arg)...)
		default:
			phrases = append(phrases, trace.Phrase{Text: before + fmt.Errorf(form, arg).Error()})
		}
		args = args[1:]
	}
	return append(phrases, trace.Phrase{Text: e.format[done:]})
}
