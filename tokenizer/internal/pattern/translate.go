package pattern

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/tokenizer/internal/chars"
)

// translate rewrites a regular expression from Oniguruma's syntax into that of regexp2, which is .NET's.
//
// The two agree on groups, alternatives and most quantifiers, and those are copied. They differ on classes
// of characters: Oniguruma's nest and intersect, and its \w and \p{L} hold other characters. So each class
// is worked out here, and written as plain ranges.
func translate(expression string) (string, error) {
	s := &scanner{rest: expression}
	var out []byte
	var groups []int // Where in out each open group begins.
	atom := 0        // Where in out the thing begins that a quantifier would repeat.
	for s.rest != "" && s.err == nil {
		start := len(out)
		switch {
		case s.take("("):
			groups = append(groups, start)
			out = append(out, "("+s.groupOptions()...)
		case s.take(")"):
			if len(groups) == 0 {
				return "", errors.New("it closes a group that is not open")
			}
			atom = groups[len(groups)-1]
			groups = groups[:len(groups)-1]
			out = append(out, ')')
		case s.atInterval():
			interval := strings.Replace(s.through("}"), "{,", "{0,", 1)
			out = append(out, interval+"}"...)
			// In Oniguruma, x{1,3}+ repeats the repetition, and x{2}? makes it optional.
			if s.at("+") || s.at("?") && !strings.Contains(interval, ",") {
				out = fmt.Appendf(out[:atom], "(?:%s)", string(out[atom:]))
			}
		case strings.IndexByte("*+?|^$.", s.rest[0]) >= 0:
			if s.at(".") {
				atom = start
			}
			out = append(out, byte(s.next()))
		default:
			atom = start
			out = s.appendAtom(out)
			beginsAlternative := len(groups) == 0 && (start == 0 || out[start-1] == '|')
			isClass := out[len(out)-1] == ']' || strings.HasPrefix(string(out[start:]), exactCase)
			if beginsAlternative && isClass && (s.at("+") || s.at("*")) {
				out = guardRun(out[:start], string(out[start:]))
			}
		}
	}
	return string(out), s.err
}

// guardRun appends a class that is about to be repeated at the beginning of an alternative, as in \s+$. If that has
// failed at one character of a run, it fails at the next, and trying each would take quadratic time. So it is
// only tried where a search begins, or a run does.
func guardRun(out []byte, class string) []byte {
	return fmt.Appendf(out, `(?:\G|(?<!%s))%[1]s`, class)
}

// A scanner reads an expression from left to right, and keeps the first error.
type scanner struct {
	rest  string
	depth int // Of nested classes.
	err   error
}

func (s *scanner) failf(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (s *scanner) at(prefix string) bool { return strings.HasPrefix(s.rest, prefix) }

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) next() rune {
	r, size := utf8.DecodeRuneInString(s.rest)
	if size == 0 {
		s.failf("it ends too soon")
	}
	s.rest = s.rest[size:]
	return r
}

// through reads past a closing delimiter, and returns what came before it.
func (s *scanner) through(closing string) string {
	before, after, found := strings.Cut(s.rest, closing)
	if !found {
		s.failf("it lacks a %q", closing)
	}
	s.rest = after
	return before
}

// atInterval reports whether a quantifier such as {1,3} comes next. Any other brace stands for itself.
func (s *scanner) atInterval() bool {
	if !s.at("{") {
		return false
	}
	bounds, _, closed := strings.Cut(s.rest[1:], "}")
	digits := strings.Replace(bounds, ",", "", 1)
	return closed && digits != "" && strings.Trim(digits, "0123456789") == ""
}

// groupOptions reads what follows the parenthesis of a group such as (?i:x) or (?<=x).
func (s *scanner) groupOptions() string {
	if !s.take("?") {
		return ""
	}
	for _, kind := range []string{":", "=", "!", ">", "<=", "<!"} {
		if s.take(kind) {
			return "?" + kind
		}
	}
	if s.take("<") {
		return "?<" + s.through(">") + ">"
	}
	after := strings.TrimLeft(s.rest, "im-")
	flags := s.rest[:len(s.rest)-len(after)]
	s.rest = after
	flags = strings.ReplaceAll(flags, "m", "s") // Each has its own letter for letting a dot match a newline.
	if s.take(":") {
		return "?" + flags + ":"
	}
	if !s.at(")") {
		s.failf("the group option %q is not supported", s.next())
	}
	return "?" + flags
}

// appendAtom translates one character, class or escape.
func (s *scanner) appendAtom(out []byte) []byte {
	if s.at("[^") {
		s.take("[")
		// The negation is kept, since (?i) adds the other cases of the members before it applies.
		if members := s.class().Complement(); len(members) > 0 {
			return append(appendRanges(append(out, "[^"...), members), ']')
		}
		return appendSet(out, chars.Set{}.Complement())
	}
	if s.take("[") {
		return appendSet(out, s.class())
	}
	if s.take(`\w`) {
		return appendExactSet(out, chars.Named("bare-word")) // Outside brackets, it also has the likes of ² and ½.
	}
	if s.take(`\W`) {
		return appendExactSet(out, chars.Named("bare-word").Complement())
	}
	if s.at(`\b`) || s.at(`\B`) {
		form := `(?:(?<=%s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))` // A word character is on one side only.
		if s.at(`\B`) {
			form = "(?!" + form + ")"
		}
		s.rest = s.rest[2:]
		return fmt.Appendf(out, form, appendSet(nil, chars.Named("bare-word")))
	}
	if set, ok := s.shorthand(); ok {
		return appendExactSet(out, set)
	}
	if s.at(`\`) && len(s.rest) > 1 && strings.IndexByte("ARXzZ123456789", s.rest[1]) >= 0 {
		return append(out, byte(s.next()), byte(s.next())) // An anchor, or a reference to a group.
	}
	return appendChar(out, s.char())
}

// class reads a class whose opening bracket has been read.
func (s *scanner) class() chars.Set {
	const deepest = 32
	s.depth++
	defer func() { s.depth-- }()
	if s.depth > deepest {
		s.failf("its classes nest more than %d deep", deepest)
	}
	negated := s.take("^")
	set := s.classItems()
	for s.take("&&") {
		set = set.Intersect(s.classItems())
	}
	s.take("]")
	if negated {
		return set.Complement()
	}
	return set
}

// classItems reads up to the end of a class, or to an intersection. A closing bracket that comes first is a member.
func (s *scanner) classItems() chars.Set {
	items := []chars.Set{s.classItem()}
	for s.err == nil && !s.at("]") && !s.at("&&") {
		items = append(items, s.classItem())
	}
	return chars.Union(items...)
}

func (s *scanner) classItem() chars.Set {
	if s.take("[:") {
		return s.posixClass(s.through(":]"))
	}
	if s.take("[") {
		return s.class()
	}
	if set, ok := s.shorthand(); ok {
		return set
	}
	first := s.char()
	last := first
	if !s.at("-]") && s.take("-") {
		last = s.char()
	}
	if last < first {
		s.failf("the range %q-%q is empty", first, last)
	}
	return chars.Set{{First: first, Last: last}}
}

func (s *scanner) posixClass(name string) chars.Set {
	switch name {
	case "alnum":
		return chars.Union(s.property("Alphabetic"), s.property("Nd"))
	case "punct":
		return chars.Union(s.property("P"), s.property("S"))
	case "word":
		return s.property("Word")
	}
	return s.property(name)
}

// shorthand reads an escape that stands for a class, such as \s or \p{L}, if one comes next.
func (s *scanner) shorthand() (chars.Set, bool) {
	if !s.at(`\`) || len(s.rest) < 2 {
		return nil, false
	}
	letter := rune(s.rest[1])
	name, ok := map[rune]string{'s': "White_Space", 'd': "Nd", 'w': "Word", 'h': "ASCII_Hex_Digit", 'p': ""}[unicode.ToLower(letter)]
	if !ok {
		return nil, false
	}
	s.rest = s.rest[2:]
	if name == "" {
		if !s.take("{") {
			s.failf(`\%c must be followed by a name in braces`, letter)
		}
		name = s.through("}")
	}
	if unicode.IsUpper(letter) {
		return s.property(name).Complement(), true
	}
	return s.property(name), true
}

func (s *scanner) property(name string) chars.Set {
	name, negated := strings.CutPrefix(name, "^")
	set, ok := chars.Property(name)
	if !ok {
		s.failf("the property %q is not known", name)
	}
	if negated {
		return set.Complement()
	}
	return set
}

// char reads one character, which may be escaped.
func (s *scanner) char() rune {
	if !s.take(`\`) {
		return s.next()
	}
	if s.take("x{") {
		return s.codePoint(s.through("}"))
	}
	r := s.next()
	if width, ok := map[rune]int{'x': 2, 'u': 4}[r]; ok {
		digits := s.rest[:min(width, len(s.rest))]
		s.rest = s.rest[len(digits):]
		return s.codePoint(digits)
	}
	if i := strings.IndexRune("abefnrtv0", r); i >= 0 {
		return rune("\a\b\x1b\f\n\r\t\v\x00"[i])
	}
	if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		s.failf(`the escape \%c is not supported`, r)
	}
	return r
}

func (s *scanner) codePoint(digits string) rune {
	code, err := strconv.ParseUint(digits, 16, 32)
	if err != nil || code > unicode.MaxRune {
		s.failf("%q is not a code point", digits)
		return 0
	}
	return rune(code)
}

func appendSet(out []byte, set chars.Set) []byte {
	if len(set) == 0 {
		return append(out, "(?!)"...)
	}
	return append(appendRanges(append(out, '['), set), ']')
}

const exactCase = "(?-i:"

// appendExactSet is for a shorthand outside brackets, to which (?i) adds nothing.
func appendExactSet(out []byte, set chars.Set) []byte {
	return append(appendSet(append(out, exactCase...), set), ')')
}

func appendRanges(out []byte, set chars.Set) []byte {
	for _, r := range set {
		out = append(appendChar(out, r.First), '-')
		out = appendChar(out, r.Last)
	}
	return out
}

func appendChar(out []byte, r rune) []byte {
	return fmt.Appendf(out, `\x{%x}`, r)
}
