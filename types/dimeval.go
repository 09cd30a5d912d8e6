package types

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// ErrOverflow reports a dimension that does not fit in 64 bits, or is too large to write down.
var ErrOverflow = errors.New("a size overflows")

// Eval returns the value of d, given those of its symbols. It allocates only to fail.
func (d Dim) Eval(symbol func(name string) (int64, bool)) (int64, error) {
	total := d.constant
	for h := d.terms; h != noTerms; h = h.Value().next {
		value := h.Value().coefficient
		ok := true
		for f := h.Value().factors; ok && f != noFactors; f = f.Value().next {
			factor, err := f.Value().eval(symbol)
			if err != nil {
				return 0, err
			}
			value, ok = mul(value, factor)
		}
		if ok {
			total, ok = add(total, value)
		}
		if !ok {
			return 0, ErrOverflow
		}
	}
	return total, nil
}

func (a atom) eval(symbol func(string) (int64, bool)) (int64, error) {
	if a.fn == "" {
		value, ok := symbol(a.name)
		if !ok {
			return 0, fmt.Errorf("dimension %v has no value", a.dim())
		}
		return value, nil
	}
	x, err := a.a.Eval(symbol)
	if err != nil {
		return 0, err
	}
	y, err := a.b.Eval(symbol)
	if err != nil {
		return 0, err
	}
	value, ok := a.fn.apply(Int(x), Int(y)).Const()
	if !ok {
		return 0, ErrOverflow
	}
	return value, nil
}

// Subst replaces each symbol of d for which the function has a replacement.
func (d Dim) Subst(symbol func(name string) (Dim, bool)) Dim {
	if d.terms == noTerms || !d.Valid() {
		return d
	}
	unchanged := d.symbols(func(name string) bool {
		replacement, replaced := symbol(name)
		own, isSymbol := replacement.Symbol()
		return !replaced || isSymbol && own == name
	})
	if unchanged {
		return d
	}
	var sum Dim
	for _, t := range d.list() {
		value := Int(t.coefficient)
		for _, a := range t.atoms() {
			if a.fn != "" {
				value = value.Mul(a.fn.apply(a.a.Subst(symbol), a.b.Subst(symbol)))
			} else if replacement, ok := symbol(a.name); ok {
				value = value.Mul(replacement)
			} else {
				value = value.Mul(a.dim())
			}
		}
		sum = sum.Add(value)
	}
	return sum
}

// Symbols yields the name of each symbol in d, once per mention.
func (d Dim) Symbols() iter.Seq[string] {
	return func(yield func(string) bool) { d.symbols(yield) }
}

func (d Dim) symbols(yield func(string) bool) bool {
	for h := d.terms; h != noTerms; h = h.Value().next {
		for f := h.Value().factors; f != noFactors; f = f.Value().next {
			a := f.Value().atom
			if a.fn == "" && !yield(a.name) || !a.a.symbols(yield) || !a.b.symbols(yield) {
				return false
			}
		}
	}
	return true
}

// String returns d as Relay text.
func (d Dim) String() string {
	if d.terms == noTerms {
		return strconv.FormatInt(d.constant, 10)
	}
	var text strings.Builder
	for i, t := range d.list() {
		number := strconv.FormatInt(t.coefficient, 10)
		if magnitude, negative := strings.CutPrefix(number, "-"); i > 0 && negative {
			text.WriteString(" - ")
			number = magnitude
		} else if i > 0 {
			text.WriteString(" + ")
		}
		var factors []string
		if number != "1" || t.factors == noFactors {
			factors = append(factors, number)
		}
		for _, a := range t.atoms() {
			factors = append(factors, a.String())
		}
		text.WriteString(strings.Join(factors, " * "))
	}
	return text.String()
}

var (
	bareSymbol = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// notSymbol matches the words that mean something else where a dimension may stand.
	notSymbol = regexp.MustCompile(`^(_|def|type|extern|fn|let|if|else|for|match|ref|ref_read|ref_write|free_var|` +
		`True|False|None|nullptr|meta|Tensor|(inf|nan)f[0-9]*)$`)
)

// isNumbered reports whether a name is "?" and any digits, as those of fresh symbols are.
func isNumbered(name string) bool {
	digits, ok := strings.CutPrefix(name, "?")
	return ok && !strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// String writes a symbol that is no identifier in single quotes, which set it apart from a string.
func (a atom) String() string {
	switch {
	case a.fn != "":
		return string(a.fn) + "(" + a.a.String() + ", " + a.b.String() + ")"
	case isNumbered(a.name), bareSymbol.MatchString(a.name) && !notSymbol.MatchString(a.name):
		return a.name
	}
	quoted := strconv.Quote(a.name)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
}
