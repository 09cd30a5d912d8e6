// Package chars classifies characters as Hugging Face's tokenizers library does.
//
// Package unicode will not do. It follows one version of Unicode, which changes with Go's, while that
// library follows several at once: its punctuation is older than its letters. So probe.py asks the
// library about every character, and writes the tables here. Each is parsed when it is first wanted.
package chars

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Each line of setsFile is a name, and then code points and ranges of them, in hexadecimal. A capitalised
// name is a property that a regular expression may use. The others serve one component each.
//
//go:embed sets.txt
var setsFile string

// Each line of lowercaseFile is a capital letter and its small one, in hexadecimal.
//
//go:embed lowercase.txt
var lowercaseFile string

// Property returns the characters that \p{name} matches, or false if there is no such property.
func Property(name string) (Set, bool) {
	name = canonical(name)
	switch name {
	case "Any":
		return Set{}.Complement(), true
	case "White_Space":
		return fromTable(unicode.White_Space), true
	case "LC":
		return Union(Named("Lu"), Named("Ll"), Named("Lt")), true
	}
	var parts []Set
	for line := range strings.Lines(setsFile) {
		label, ranges, _ := strings.Cut(line, " ")
		inCategory := len(label) == 2 && label[:1] == name // As Lu is in L.
		if label == name || inCategory {
			parts = append(parts, parse(ranges))
		}
	}
	if len(parts) > 0 {
		return Union(parts...), true
	}
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Scripts, unicode.Properties} {
		if table, ok := tables[name]; ok {
			return fromTable(table), true
		}
	}
	return nil, false
}

// canonical returns the usual spelling of a property's name, in which case and underscores do not matter.
func canonical(name string) string {
	loose := strings.NewReplacer("_", "", " ", "", "-", "")
	same := func(other string) bool { return strings.EqualFold(loose.Replace(other), loose.Replace(name)) }
	for alias, usual := range map[string]string{
		"Alpha": "Alphabetic", "Lower": "Lowercase", "Upper": "Uppercase", "Space": "White_Space", "Hani": "Han",
	} {
		if same(alias) {
			return usual
		}
	}
	for alias, usual := range unicode.CategoryAliases {
		if same(alias) {
			return usual
		}
	}
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts, unicode.Properties} {
		for usual := range tables {
			if same(usual) {
				return usual
			}
		}
	}
	return name
}

// Named returns the set on one line of sets.txt, which must be there.
func Named(name string) Set {
	for line := range strings.Lines(setsFile) {
		if ranges, ok := strings.CutPrefix(line, name+" "); ok {
			return parse(ranges)
		}
	}
	panic("chars: no set is named " + name)
}

func parse(ranges string) Set {
	var set Set
	for field := range strings.FieldsSeq(ranges) {
		first, last, isRange := strings.Cut(field, "-")
		if !isRange {
			last = first
		}
		set = append(set, Range{hex(first), hex(last)})
	}
	return set
}

func hex(digits string) rune {
	code, err := strconv.ParseInt(digits, 16, 32)
	if err != nil {
		panic("chars: " + err.Error())
	}
	return rune(code)
}

var newerLowercase = sync.OnceValue(func() map[rune]rune {
	pairs := map[rune]rune{}
	for line := range strings.Lines(lowercaseFile) {
		fields := strings.Fields(line)
		pairs[hex(fields[0])] = hex(fields[1])
	}
	return pairs
})

// AppendLower appends the lowercase form of a character, which does not depend on its neighbours.
func AppendLower(to []rune, r rune) []rune {
	if r <= unicode.MaxASCII {
		return append(to, unicode.ToLower(r))
	}
	if r == 'İ' {
		return append(to, 'i', '\u0307') // The dot stays, as a combining mark.
	}
	if small, ok := newerLowercase()[r]; ok {
		return append(to, small)
	}
	return append(to, unicode.ToLower(r))
}
