// Package lexicon holds the rules about words in Relay text that its printer and its parser must
// agree on.
package lexicon

import (
	"regexp"
	"strings"
)

var (
	variable = regexp.MustCompile(`^[A-Za-z_]\w*(([./]|::)\w+|:\d\w*)*$`)
	word     = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)
	reserved = regexp.MustCompile(`^(_|def|type|extern|fn|let|if|else|for|match|ref|ref_read|ref_write|free_var|` +
		`True|False|Tensor|(inf|nan)f\d*)$`)
)

// IsVariable reports whether name can follow "%" or "@" without quotes.
func IsVariable(name string) bool { return variable.MatchString(name) }

// IsWord reports whether an operator, an attribute or a record can have that name without quotes.
func IsWord(name string) bool { return word.MatchString(name) && !reserved.MatchString(name) }

// IsConstructor reports whether a word names a constructor even though no type declares it.
func IsConstructor(name string) bool {
	return name != "" && 'A' <= name[0] && name[0] <= 'Z' && !strings.Contains(name, ".")
}

// TakesDims reports whether the operands of an operator may be dimensions and lists of them.
func TakesDims(operator string) bool { return strings.HasPrefix(operator, "memory.") }

// NaNBits returns the quiet NaN that "nan" stands for in a float of 16, 32 or 64 bits.
func NaNBits(width int) uint64 {
	return map[int]uint64{16: 0x7e00, 32: 0x7fc0_0000, 64: 0x7ff8_0000_0000_0000}[width]
}
