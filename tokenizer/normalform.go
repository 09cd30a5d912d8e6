package tokenizer

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tenon/tenon/tokenizer/internal/chars"
)

// A normalForm is one of Unicode's four, such as NFC. Normalising decomposes each character, sorts each run
// of combining marks by their combining class and then, for NFC and NFKC, composes what it can.
//
// Package norm supplies the data, but cannot do the whole job: it does not say where its output came from,
// it puts a joiner into a run of more than 30 marks, and it knows characters that Hugging Face's library
// leaves alone. So it is only asked which stretches are normal already, and about one or two characters at a time.
type normalForm struct {
	form       norm.Form
	decomposed norm.Form // NFD or NFKD.
	known      chars.Set // The characters that decompose, or that have a combining class.
}

func newNormalForm(name string) *normalForm {
	forms := map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}
	return &normalForm{
		form:       forms[name],
		decomposed: forms[strings.Replace(name, "C", "D", 1)],
		known:      chars.Named("normalized"),
	}
}

// A classed is an edit with the combining class of its character, which is 0 for all but marks.
type classed struct {
	edit
	class uint8
}

func (f *normalForm) normalize(p piece) piece {
	w := rewriter{old: p}
	var cluster []classed
	var edits []edit
	for start := 0; ; {
		start += f.form.QuickSpanString(p.text[start:])
		if start == len(p.text) {
			return w.finish()
		}
		end := f.clusterEnd(p.text, start)
		cluster = f.decompose(cluster[:0], p.text[start:end])
		sortMarks(cluster)
		if f.form != f.decomposed {
			cluster = f.compose(cluster)
		}
		edits = edits[:0]
		for _, c := range cluster {
			edits = append(edits, c.edit)
		}
		w.applyEdits(start, end, edits)
		start = end
	}
}

// clusterEnd returns the offset of the next character that nothing before it can affect.
func (f *normalForm) clusterEnd(text string, start int) int {
	for i, r := range text[start:] {
		if i == 0 {
			continue
		}
		first := text[start+i:]
		if decomposition := f.decomposed.PropertiesString(first).Decomposition(); decomposition != nil {
			first = string(decomposition)
		}
		if r < utf8.RuneSelf || norm.NFC.PropertiesString(first).BoundaryBefore() {
			return start + i
		}
	}
	return len(text)
}

func (f *normalForm) decompose(to []classed, text string) []classed {
	for _, r := range text {
		if !f.known.Has(r) {
			to = append(to, classed{edit: edit{r, 1}})
			continue
		}
		parts := f.decomposed.String(string(r))
		uses := int32(1)
		for i, part := range parts {
			to = append(to, classed{edit{part, uses}, norm.NFD.PropertiesString(parts[i:]).CCC()})
			uses = 0
		}
	}
	return to
}

func sortMarks(cluster []classed) {
	for start := 0; start < len(cluster); start++ {
		end := start
		for end < len(cluster) && cluster[end].class != 0 {
			end++
		}
		slices.SortStableFunc(cluster[start:end], func(a, b classed) int { return cmp.Compare(a.class, b.class) })
		start = end
	}
}

// compose joins each character to the last one of class 0, the starter, where the two have a composite and
// no mark of its own class or higher stands between them. It works in place.
func (f *normalForm) compose(cluster []classed) []classed {
	out := cluster[:0]
	starter := -1
	for _, c := range cluster {
		last := len(out) - 1
		if starter >= 0 && (last == starter || out[last].class < c.class) {
			if composite, ok := f.composite(out[starter].char, c.char); ok {
				out[starter].char = composite
				out[starter].uses += c.uses
				continue
			}
		}
		if c.class == 0 {
			starter = len(out)
		}
		out = append(out, c)
	}
	return out
}

func (f *normalForm) composite(a, b rune) (rune, bool) {
	pair := string([]rune{a, b})
	composed := norm.NFC.String(pair)
	r, size := utf8.DecodeRuneInString(composed)
	// Package norm compares only the low 16 bits of each, and so makes Á of U+10041 and an accent. Decomposing
	// the result exposes that.
	return r, size == len(composed) && f.known.Has(r) && norm.NFD.String(composed) == norm.NFD.String(pair)
}
