package infer

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
)

// maxCoverSteps bounds the search for a value that no arm takes, which can be exponential.
const maxCoverSteps = 1 << 22

var wildcard = &ir.Pattern{}

// exhaustive reports a value that none of the arms takes. Their patterns must be well typed.
func (c *checker) exhaustive(at ir.Span, arms []ir.Arm) {
	rows := make([][]*ir.Pattern, len(arms))
	for i, arm := range arms {
		rows[i] = []*ir.Pattern{arm.Pattern}
	}
	s := &search{constructors: c.constructors}
	switch missed, found := s.uncovered(rows, 1); {
	case s.steps > maxCoverSteps:
		c.errorf(at, "the match is too complex to check that it takes every value: split it, or write match?")
	case found:
		c.errorf(at, "the match is not exhaustive: no arm takes %s", missed[0])
	}
}

// A search looks for values that patterns miss, by Maranget's algorithm ("Warnings for pattern
// matching", 2007). Each row holds the patterns that remain of one arm.
type search struct {
	constructors map[string]*constructor
	steps        int
}

// A form is one way to build a value: a constructor or, with no name, a tuple.
type form struct {
	name   string
	fields int
}

// uncovered returns a value for each of the columns, as text, such that no row takes them all.
func (s *search) uncovered(rows [][]*ir.Pattern, columns int) (values []string, found bool) {
	if len(rows) == 0 {
		return slices.Repeat([]string{"_"}, columns), true
	}
	takesAll := func(row []*ir.Pattern) bool { return !slices.ContainsFunc(row, refutes) }
	s.steps += len(rows) * (columns + 1)
	if s.steps > maxCoverSteps || slices.ContainsFunc(rows, takesAll) {
		return nil, false
	}
	var forms []form
	var general [][]*ir.Pattern // The rows that take any first value, without it.
	byForm := map[string][][]*ir.Pattern{}
	for _, row := range rows {
		first := row[0]
		if !refutes(first) {
			general = append(general, row[1:])
			continue
		}
		byForm[first.Constructor] = append(byForm[first.Constructor], slices.Concat(first.Fields, row[1:]))
		if forms == nil {
			forms = s.forms(first)
		}
	}
	// If a form is never named, only the general rows can take it, and they decide the matter.
	if i := slices.IndexFunc(forms, func(f form) bool { return byForm[f.name] == nil }); i >= 0 || forms == nil {
		first := "_"
		if i >= 0 {
			first = forms[i].write(slices.Repeat([]string{"_"}, forms[i].fields))
		}
		values, found = s.uncovered(general, columns-1)
		return slices.Insert(values, 0, first), found
	}
	for _, f := range forms {
		rows := byForm[f.name]
		anything := slices.Repeat([]*ir.Pattern{wildcard}, f.fields)
		for _, row := range general {
			rows = append(rows, slices.Concat(anything, row))
		}
		values, found = s.uncovered(rows, f.fields+columns-1)
		if found || s.steps > maxCoverSteps {
			return s.folded(f, values), found
		}
	}
	return nil, false
}

// folded returns values with the first of them, which are the fields of f, written as one.
func (s *search) folded(f form, values []string) []string {
	if len(values) < f.fields {
		return nil
	}
	return slices.Concat([]string{f.write(values[:f.fields])}, values[f.fields:])
}

// forms returns every form of the type that p matches.
func (s *search) forms(p *ir.Pattern) (forms []form) {
	if p.Tuple {
		return []form{{fields: len(p.Fields)}}
	}
	for _, variant := range s.constructors[p.Constructor].of.Variants {
		forms = append(forms, form{variant.Name, len(variant.Fields)})
	}
	s.steps += len(forms)
	return forms
}

func (f form) write(fields []string) string {
	if f.name != "" && f.fields == 0 {
		return f.name
	}
	return f.name + "(" + strings.Join(fields, ", ") + ")"
}

// refutes reports whether p looks at the form of a value.
func refutes(p *ir.Pattern) bool { return p.Tuple || p.Constructor != "" }
