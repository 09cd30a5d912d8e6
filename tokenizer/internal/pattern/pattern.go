// Package pattern finds the parts of a text that a tokenizer splits at, or replaces.
package pattern

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// A Pattern calls found with the byte offsets of each of its matches in a text, from left to right.
// Matches do not overlap. The text must be valid UTF-8.
type Pattern func(text string, found func(start, end int))

// Literal matches a string.
func Literal(literal string) Pattern {
	return func(text string, found func(start, end int)) {
		if literal == "" {
			for i := range text + " " { // Before each character, and at the end.
				found(i, i)
			}
			return
		}
		for done := 0; ; {
			skipped := strings.Index(text[done:], literal)
			if skipped < 0 {
				return
			}
			start := done + skipped
			done = start + len(literal)
			found(start, done)
		}
	}
}

// Chars matches, one at a time, the characters that pass a test.
func Chars(test func(rune) bool) Pattern {
	return func(text string, found func(start, end int)) {
		for i, r := range text {
			if test(r) {
				found(i, i+utf8.RuneLen(r))
			}
		}
	}
}

// Regex matches a regular expression in the syntax of Oniguruma, the engine that tokenizers are written for.
func Regex(expression string) (Pattern, error) {
	translated, err := translate(expression)
	if err != nil {
		return nil, fmt.Errorf("the regular expression %q: %w", expression, err)
	}
	compiled, err := regexp2.Compile(translated, regexp2.Multiline, regexp2.OptionMaxBacktrackingStackSize(-1))
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), " in `") // The rest quotes the translation, which is long.
		return nil, fmt.Errorf("the regular expression %q: %s", expression, reason)
	}
	return func(text string, found func(start, end int)) { find(compiled, text, found) }, nil
}

func find(compiled *regexp2.Regexp, text string, found func(start, end int)) {
	// The engine counts characters. Its matches ascend, so one cursor turns them all into byte offsets.
	runes := []rune(text)
	var index, offset int
	advance := func(to int) int {
		for ; index < to; index++ {
			offset += utf8.RuneLen(runes[index])
		}
		return offset
	}
	previousEnd := -1
	err := compiled.FindRunesMatches(runes, 0, func(match regexp2.MatchView) bool {
		first, length, _ := match.GroupRange(0)
		if length == 0 && first == previousEnd {
			return true // Oniguruma finds no empty match where another has just ended.
		}
		previousEnd = first + length
		start := advance(first)
		found(start, advance(previousEnd))
		return true
	})
	if err != nil {
		panic(err) // Only a limit on time or on the stack can fail a search, and there is neither.
	}
}
