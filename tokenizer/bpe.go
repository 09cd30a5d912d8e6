package tokenizer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// bpe is byte-pair encoding. A word starts as a symbol for each character. The model has a ranked list
// of merges, each of which makes one symbol of two neighbours. The best-ranked merge that applies is
// made, leftmost first, until none applies. A queue keeps that to O(n log n) for a word of n characters.
type bpe struct {
	ids    map[string]int32
	merges map[[2]int32]merge // By the ids of the two symbols.

	prefix, suffix string      // For a character that does not begin its word, and for one that ends it.
	wholeWords     bool        // A word that is in the vocabulary is one token, whatever the merges would make.
	bytes          *byteTokens // Nil, unless a character that the vocabulary lacks is spelled in bytes.
	unknown        *unknown    // Nil if such a character is otherwise dropped.
	fuseUnknown    bool        // A run of such characters is one token.

	chunkEnds map[rune]bool // See firstChunk.
}

type merge struct{ rank, id int32 }

// A mergesSpec is written as a list of pairs or, in older files, of strings with a space between the two.
type mergesSpec [][2]string

func (m *mergesSpec) UnmarshalJSON(data []byte) error {
	firstMerge := bytes.TrimSpace(data[1:])
	if !bytes.HasPrefix(firstMerge, []byte(`"`)) {
		return unmarshal(data, (*[][2]string)(m))
	}
	var lines []string
	err := unmarshal(data, &lines)
	if err == nil {
		*m, err = splitMerges(lines)
	}
	return err
}

func splitMerges(lines []string) (mergesSpec, error) {
	merges := make(mergesSpec, 0, len(lines))
	for _, line := range lines {
		if strings.HasPrefix(line, "#version") {
			continue
		}
		left, right, ok := strings.Cut(line, " ")
		if !ok {
			return nil, fmt.Errorf("the merge %q is not two tokens with a space between them", line)
		}
		merges = append(merges, [2]string{left, right})
	}
	return merges, nil
}

func newBPE(s *modelSpec, v *vocabulary) (model, error) {
	m := &bpe{
		ids:         v.ids,
		merges:      make(map[[2]int32]merge, len(s.Merges)),
		prefix:      or(s.Prefix, ""),
		suffix:      s.Suffix,
		wholeWords:  s.IgnoreMerges,
		fuseUnknown: s.FuseUnknown,
	}
	if m.prefix == "" && m.suffix == "" {
		m.chunkEnds = chunkEnds(v)
	}
	if s.ByteFallback {
		m.bytes = v.byteTokens()
	}
	if s.Unknown != nil {
		m.unknown = new(v.unknown(*s.Unknown))
	}
	for rank, pair := range s.Merges {
		var ids [3]int32
		for i, token := range [3]string{pair[0], pair[1], pair[0] + strings.TrimPrefix(pair[1], m.prefix)} {
			id, ok := v.ids[token]
			if !ok {
				return nil, fmt.Errorf("the merge of %q and %q needs %q, which the vocabulary lacks", pair[0], pair[1], token)
			}
			ids[i] = id
		}
		m.merges[[2]int32{ids[0], ids[1]}] = merge{int32(rank), ids[2]}
	}
	return m, nil
}

// A symbol is in a doubly linked list, by index. One that has been merged into its left neighbour has no length.
type symbol struct {
	id             int32
	length         int32 // In bytes of the word.
	previous, next int32
}

func (m *bpe) split(word string, s *scratch) ([]part, error) {
	if m.wholeWords {
		if id, ok := m.ids[word]; ok {
			return s.whole(word, id), nil
		}
	}
	s.parts = s.parts[:0]
	start := 0
	for word != "" {
		length := m.firstChunk(word)
		symbols, err := m.merged(word[:length], s)
		if err != nil {
			return nil, err
		}
		for _, sym := range symbols {
			s.parts = append(s.parts, part{sym.id, start, start + int(sym.length)})
			start += int(sym.length)
		}
		word = word[length:]
	}
	return s.parts, nil
}

// spaceMark is how SentencePiece's vocabularies write a space.
const spaceMark = "▁"

// chunkEnds returns the characters that are tokens, and that no token has before a spaceMark.
func chunkEnds(v *vocabulary) map[rune]bool {
	if _, ok := v.ids[spaceMark]; !ok {
		return nil
	}
	ends := map[rune]bool{}
	for token := range v.ids {
		if r, size := utf8.DecodeRuneInString(token); size > 0 && size == len(token) {
			ends[r] = true
		}
	}
	for token := range v.ids {
		for at := strings.LastIndex(token, spaceMark); at > 0; at = strings.LastIndex(token[:at], spaceMark) {
			before, _ := utf8.DecodeLastRuneInString(token[:at])
			delete(ends, before)
		}
	}
	return ends
}

// firstChunk returns the length of a beginning of a word that no merge can join to the rest. Llama 2 and
// Gemma take a whole text for one word. Cutting it at its spaces gives the same tokens, and lets them be remembered.
func (m *bpe) firstChunk(word string) int {
	if len(m.chunkEnds) == 0 {
		return len(word)
	}
	for at := 1; ; at++ {
		skipped := strings.Index(word[at:], spaceMark)
		if skipped < 0 {
			return len(word)
		}
		at += skipped
		if before, _ := utf8.DecodeLastRuneInString(word[:at]); m.chunkEnds[before] {
			return at
		}
	}
}

// merged returns the symbols that a word ends as. The scratch remembers those of short words.
func (m *bpe) merged(word string, s *scratch) ([]symbol, error) {
	const longestRemembered, mostRemembered = 64, 1 << 14
	if symbols, ok := s.remembered[word]; ok {
		return symbols, nil
	}
	if err := m.spell(word, s); err != nil {
		return nil, err
	}
	m.mergeAll(s)
	symbols := slices.DeleteFunc(s.symbols, func(sym symbol) bool { return sym.length == 0 })
	if len(word) <= longestRemembered {
		if s.remembered == nil || len(s.remembered) == mostRemembered {
			s.remembered = map[string][]symbol{}
		}
		s.remembered[strings.Clone(word)] = slices.Clone(symbols)
	}
	return symbols, nil
}

// spell sets the symbols that a word starts as.
func (m *bpe) spell(word string, s *scratch) error {
	s.symbols = s.symbols[:0]
	add := func(id int32, length int) {
		at := int32(len(s.symbols))
		s.symbols = append(s.symbols, symbol{id: id, length: int32(length), previous: at - 1, next: at + 1})
	}
	unknownBytes := 0 // Of the characters that await an unknown token.
	addUnknown := func() {
		if unknownBytes > 0 {
			add(m.unknown.id, unknownBytes)
		}
		unknownBytes = 0
	}
	for i, r := range word {
		size := utf8.RuneLen(r)
		token := word[i : i+size]
		if i > 0 {
			token = m.prefix + token
		}
		if i+size == len(word) {
			token += m.suffix
		}
		id, known := m.ids[token]
		switch {
		case known:
			addUnknown()
			add(id, size)
		case m.bytes.canSpell(token):
			for j := range len(token) {
				add(m.bytes[token[j]], 1)
			}
		case m.unknown != nil:
			if m.unknown.err != nil {
				return m.unknown.err
			}
			if !m.fuseUnknown {
				addUnknown()
			}
			unknownBytes += size
		}
	}
	addUnknown()
	return nil
}

func (m *bpe) mergeAll(s *scratch) {
	symbols := s.symbols
	count := int32(len(symbols))
	offer := func(at int32) {
		if at < 0 || symbols[at].next == count {
			return
		}
		pair := [2]int32{symbols[at].id, symbols[symbols[at].next].id}
		if found, ok := m.merges[pair]; ok {
			s.queue.push(candidate{order: uint64(found.rank)<<32 | uint64(at), pair: pair, id: found.id})
		}
	}
	for at := range count {
		offer(at)
	}
	for len(s.queue) > 0 {
		best := s.queue.pop()
		at := int32(uint32(best.order))
		left := &symbols[at]
		if left.length == 0 || left.next == count || best.pair != [2]int32{left.id, symbols[left.next].id} {
			continue // One of the two has been merged with something else since.
		}
		right := &symbols[left.next]
		left.id = best.id
		left.length += right.length
		left.next = right.next
		right.length = 0
		if left.next < count {
			symbols[left.next].previous = at
		}
		offer(left.previous)
		offer(at)
	}
}

// A candidate is a merge that applied to two symbols when it was queued.
type candidate struct {
	order uint64 // The merge's rank, above the index of the left symbol.
	pair  [2]int32
	id    int32
}

// A mergeQueue is a binary heap, with the least order first. Package heap would allocate for each candidate.
type mergeQueue []candidate

func (q *mergeQueue) push(c candidate) {
	*q = append(*q, c)
	heap := *q
	at := len(heap) - 1
	for at > 0 && c.order < heap[(at-1)/2].order {
		heap[at] = heap[(at-1)/2]
		at = (at - 1) / 2
	}
	heap[at] = c
}

func (q *mergeQueue) pop() candidate {
	heap := *q
	first, last := heap[0], heap[len(heap)-1]
	*q = heap[:len(heap)-1]
	at := 0
	for child := 1; child < len(*q); child = 2*at + 1 {
		if heap[child+1].order < heap[child].order {
			child++
		}
		if last.order <= heap[child].order {
			break
		}
		heap[at] = heap[child]
		at = child
	}
	heap[at] = last
	return first
}
