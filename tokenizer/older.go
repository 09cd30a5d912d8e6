package tokenizer

import (
	"fmt"
	"strings"
	"unicode"
)

// This file reads the vocabularies that models came with before there was tokenizer.json.

// ParseBERT returns the tokenizer of a BERT that has only a vocab.txt, with a token on each line. An uncased
// model needs lowercase, which also strips accents.
func ParseBERT(vocab []byte, lowercase bool) (*Tokenizer, error) {
	vocab, err := asUTF8(vocab)
	if err != nil {
		return nil, err
	}
	ids := map[string]int32{}
	next := int32(0)
	for line := range strings.Lines(string(vocab)) {
		ids[strings.TrimRightFunc(line, unicode.IsSpace)] = next
		next++
	}
	for _, needed := range []string{"[UNK]", "[CLS]", "[SEP]"} {
		if _, ok := ids[needed]; !ok {
			return nil, fmt.Errorf("the vocabulary has no line %s", needed)
		}
	}
	f := file{
		AddedTokens:   specialTokens(ids, "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
		Normalizer:    &normalizerSpec{Type: "BertNormalizer", Lowercase: &lowercase},
		PreTokenizer:  &preTokenizerSpec{Type: "BertPreTokenizer"},
		Model:         &modelSpec{Type: "WordPiece", Vocab: vocabSpec{ids: ids}},
		PostProcessor: &postProcessorSpec{Type: "BertProcessing", Cls: namedID(ids["[CLS]"]), Sep: namedID(ids["[SEP]"])},
		Decoder:       &decoderSpec{Type: "WordPiece"},
	}
	return f.build()
}

// ParseGPT2 returns the tokenizer of a GPT-2 that has only a vocab.json and a merges.txt.
func ParseGPT2(vocab, merges []byte) (*Tokenizer, error) {
	model := &modelSpec{Type: "BPE"}
	if err := unmarshalFile(vocab, &model.Vocab); err != nil {
		return nil, fmt.Errorf("the vocabulary: %w", err)
	}
	merges, err := asUTF8(merges)
	if err != nil {
		return nil, err
	}
	lines := strings.FieldsFunc(string(merges), func(r rune) bool { return r == '\r' || r == '\n' })
	if model.Merges, err = splitMerges(lines); err != nil {
		return nil, err
	}
	f := file{
		AddedTokens:  specialTokens(model.Vocab.ids, "<|endoftext|>"),
		PreTokenizer: &preTokenizerSpec{Type: "ByteLevel", AddPrefixSpace: new(false)},
		Model:        model,
		Decoder:      &decoderSpec{Type: "ByteLevel"},
	}
	return f.build()
}

// specialTokens returns those of the names that a vocabulary has.
func specialTokens(ids map[string]int32, names ...string) []addedToken {
	var tokens []addedToken
	for _, name := range names {
		if _, ok := ids[name]; ok {
			tokens = append(tokens, addedToken{Content: name, Special: true})
		}
	}
	return tokens
}
