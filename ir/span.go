package ir

import (
	"fmt"
	"strings"
)

// A Source is a file that a module came from.
type Source struct {
	Path string
	Text string // Empty unless the file is text.
}

// A Span is the place in a source that a value came from. The zero Span is nowhere.
type Span struct {
	Source       *Source
	Line, Column int32  // From 1, in characters. Both are 0 in a file that is not text.
	Node         string // What to call the place in such a file, as `node "conv1" (Conv)`.
}

// String returns "path:line:column", or "path: node".
func (s Span) String() string {
	switch {
	case s.Source == nil:
		return s.Node
	case s.Line > 0:
		return fmt.Sprintf("%s:%d:%d", s.Source.Path, s.Line, s.Column)
	case s.Node != "":
		return s.Source.Path + ": " + s.Node
	}
	return s.Source.Path
}

// Errorf returns an [*Error] at s.
func (s Span) Errorf(format string, args ...any) error {
	return &Error{s, fmt.Errorf(format, args...)}
}

// An Error is a fault at a place in a source. Several are reported through [errors.Join].
type Error struct {
	Span Span
	Err  error
}

// Error gives the place and the cause and then, for text, the line with a caret under it.
func (e *Error) Error() string {
	if place := e.Span.String(); place != "" {
		return place + ": " + e.Err.Error() + e.Span.excerpt()
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// excerptReach is how many characters of a long line are shown on each side of the caret.
const excerptReach = 80

func (s Span) excerpt() string {
	if s.Source == nil || s.Line < 1 {
		return ""
	}
	var line []rune
	number := s.Line
	for text := range strings.Lines(s.Source.Text) {
		number--
		if number == 0 {
			line = []rune(strings.TrimRight(text, "\r\n"))
			break
		}
	}
	if len(line) == 0 {
		return ""
	}
	column := min(max(int(s.Column)-1, 0), len(line))
	before, after := string(line[:column]), string(line[column:])
	if column > excerptReach {
		before = "..." + string(line[column-excerptReach:column])
	}
	if len(line) > column+excerptReach {
		after = string(line[column:column+excerptReach]) + "..."
	}
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, before)
	return "\n" + before + after + "\n" + indent + "^"
}
