package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A charsmap is SentencePiece's compiled table of replacements, which T5 and XLM-RoBERTa normalise by. Its
// keys are in a double-array trie, as the darts-clone library writes one: the child of a unit by some
// byte is at the unit's position, xor its offset, xor that byte.
type charsmap struct {
	units        []uint32
	replacements string // Each ends in a zero byte.
}

// newPrecompiled reads a table: the size of the trie in bytes, the trie, and then the replacements.
func newPrecompiled(data []byte) (normalizer, error) {
	if len(data) == 0 {
		return inSequence(nil), nil
	}
	damaged := errors.New("precompiled_charsmap is damaged")
	if len(data) < 4 {
		return nil, damaged
	}
	size := int(binary.LittleEndian.Uint32(data))
	data = data[4:]
	if size < 4 || size > len(data) || !utf8.Valid(data[size:]) {
		return nil, damaged
	}
	m := &charsmap{units: make([]uint32, size/4), replacements: string(data[size:])}
	for i := range m.units {
		m.units[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return m.normalize, nil
}

// lookup returns the replacement of the shortest key that begins a text.
func (m *charsmap) lookup(text string) (string, bool) {
	const (
		isValue = 1 << 31 // The other bits are an offset into the replacements.
		endsKey = 1 << 8  // The unit's child by a zero byte is a value.
	)
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	count := uint32(len(m.units))
	position := offset(m.units[0])
	for i := 0; i < len(text) && text[i] != 0; i++ {
		position ^= uint32(text[i])
		if position >= count || m.units[position]&(isValue|0xFF) != uint32(text[i]) {
			break
		}
		unit := m.units[position]
		position ^= offset(unit)
		if unit&endsKey != 0 && position < count {
			start := min(int(m.units[position]&^isValue), len(m.replacements))
			replacement, _, _ := strings.Cut(m.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return "", false
}

// normalize applies the table as Hugging Face's library does, which is not as SentencePiece does. A grapheme
// cluster of under six bytes is replaced whole if any key begins it. Any other is looked up a character at a time.
func (m *charsmap) normalize(p piece) piece {
	edits := make([]edit, 0, len(p.text))
	changed := false
	replace := func(old string) bool {
		replacement, found := m.lookup(old)
		if found {
			edits = appendReplacement(edits, old, replacement)
			changed = true
		}
		return found
	}
	for clusters := graphemes.FromString(p.text); clusters.Next(); {
		cluster := clusters.Value()
		if len(cluster) < 6 && replace(cluster) {
			continue
		}
		for i, r := range cluster {
			if !replace(cluster[i : i+utf8.RuneLen(r)]) {
				edits = append(edits, edit{r, 1})
			}
		}
	}
	if !changed {
		return p
	}
	w := rewriter{old: p}
	w.applyEdits(0, len(p.text), edits)
	return w.finish()
}

// appendReplacement pairs new characters with old ones. The last edit uses up any old ones that are left.
func appendReplacement(edits []edit, old, replacement string) []edit {
	left := int32(utf8.RuneCountInString(old))
	for _, r := range replacement {
		uses := min(left, 1)
		edits = append(edits, edit{r, uses})
		left -= uses
	}
	if len(edits) > 0 {
		edits[len(edits)-1].uses += left
	}
	return edits
}
