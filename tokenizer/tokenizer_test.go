package tokenizer_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tokenizer"
)

const bertVocab = "[PAD]\n[UNK]\n[CLS]\n[SEP]\ncat\n##s\ncafe\n!\n猫\n"

func Example() {
	tok, _ := tokenizer.ParseBERT([]byte(bertVocab), true)
	const text = "CATS! Café"
	encoding, _ := tok.Encode(text)
	for _, token := range encoding {
		spelling, _ := tok.Spelling(token.ID)
		fmt.Printf("%d %s %q\n", token.ID, spelling, text[token.Start:token.End])
	}
	fmt.Println(tok.Decode(encoding.IDs()))
	// Output:
	// 2 [CLS] ""
	// 4 cat "CAT"
	// 5 ##s "S"
	// 7 ! "!"
	// 6 cafe "Café"
	// 3 [SEP] ""
	// cats! cafe
}

func bert(t *testing.T) *tokenizer.Tokenizer {
	t.Helper()
	tok, err := tokenizer.ParseBERT([]byte("\ufeff"+strings.ReplaceAll(bertVocab, "\n", "\r\n")), true)
	require.NoError(t, err)
	return tok
}

func ids(t *testing.T, tok *tokenizer.Tokenizer, text string, options ...tokenizer.Option) []int {
	t.Helper()
	encoding, err := tok.Encode(text, options...)
	require.NoError(t, err)
	return encoding.IDs()
}

func allIDs(encodings []tokenizer.Encoding) (all [][]int) {
	for _, e := range encodings {
		all = append(all, e.IDs())
	}
	return all
}

func TestOptionsReplaceTheFilesSettings(t *testing.T) {
	tok := bert(t)
	assert.Equal(t, []int{2, 4, 5, 3}, ids(t, tok, "cats cats", tokenizer.WithMaxLength(4)))
	assert.Equal(t, []int{4, 5, 4}, ids(t, tok, "cats cats", tokenizer.WithMaxLength(3), tokenizer.WithoutTemplate()))
	_, err := tok.Encode("cat", tokenizer.WithMaxLength(1))
	require.ErrorContains(t, err, "no room")

	batch, err := tok.EncodeBatch([]string{"", "cats"}, tokenizer.WithPadding(0))
	require.NoError(t, err)
	assert.Equal(t, [][]int{{2, 3, 0, 0}, {2, 4, 5, 3}}, allIDs(batch))
	assert.Equal(t, tokenizer.Padding, batch[0][2].Origin)
	batch, err = tok.EncodeBatch([]string{"", "cats"}, tokenizer.WithPadding(0), tokenizer.WithoutPadding())
	require.NoError(t, err)
	assert.Equal(t, [][]int{{2, 3}, {2, 4, 5, 3}}, allIDs(batch))
}

func TestWindowsCoverALongText(t *testing.T) {
	tok := bert(t)
	windows, err := tok.EncodeWindows("cats café! 猫 cat", 1, tokenizer.WithMaxLength(5))
	require.NoError(t, err)
	assert.Equal(t, [][]int{{2, 4, 5, 6, 3}, {2, 6, 7, 8, 3}, {2, 8, 4, 3}}, allIDs(windows))
	_, err = tok.EncodeWindows("cats café! 猫 cat", 3, tokenizer.WithMaxLength(5))
	assert.ErrorContains(t, err, "cannot overlap")
}

// Unigram's own vocabulary has "</s>", at the best score, so skipping the added token is not enough.
func TestLiteralRangesStayText(t *testing.T) {
	for _, name := range []string{"roberta", "llama", "xlm-roberta", "bert lowercase=True"} {
		tok := family(t, name)
		end, _ := tok.ID("</s>")
		got := ids(t, tok, "a</s>b</s>", tokenizer.WithoutTemplate(), tokenizer.WithLiteral(tokenizer.Range{Start: 1, End: 2}))
		assert.NotContains(t, got[:len(got)-1], end, name)
		assert.Equal(t, end, got[len(got)-1], name)
		if name != "bert lowercase=True" {
			assert.Equal(t, "a</s>b", strings.TrimSpace(tok.Decode(got)), name)
		}
	}
}

func TestStreamKeepsCharactersWhole(t *testing.T) {
	tok := family(t, "roberta")
	var fragments []string
	stream := tok.NewStream()
	for _, id := range ids(t, tok, "𝄞", tokenizer.WithoutTemplate()) {
		fragments = append(fragments, stream.Next(id))
	}
	assert.Equal(t, []string{" ", "", "", "", "𝄞"}, fragments)
}

func TestStreamContinuesAPrompt(t *testing.T) {
	for _, name := range []string{"llama", "xlm-roberta"} {
		tok := family(t, name)
		prompt, whole := ids(t, tok, "𝄞", tokenizer.WithoutTemplate()), ids(t, tok, "𝄞 cat", tokenizer.WithoutTemplate())
		stream := tok.NewStream(prompt...)
		var text strings.Builder
		for _, id := range whole[len(prompt):] {
			text.WriteString(stream.Next(id))
		}
		assert.Equal(t, " cat", text.String()+stream.Flush(), name)
	}
}

func TestGPT2Files(t *testing.T) {
	vocab := "\ufeff" + `{"a": 0, "b": 1, "Ġ": 2, "ab": 3, "Ġab": 4, "Ċ": 5, "Ã": 6, "©": 7, "Ã©": 8, "ba": 9, "<|endoftext|>": 10}`
	tok, err := tokenizer.ParseGPT2([]byte(vocab), []byte("#version: 0.2\r\na b\r\nb a\r\n\r\nĠ ab\r\nÃ ©\r\n"))
	require.NoError(t, err)
	for text, want := range map[string][]int{"bab": {1, 3}, "a   ab  ": {0, 2, 2, 4, 2, 2}, "é\n\nab<|endoftext|>": {8, 5, 5, 3, 10}} {
		assert.Equal(t, want, ids(t, tok, text))
		assert.Equal(t, text, tok.DecodeAll(want))
	}
}

// The files of GPT-2, BERT and T5 are older than the model's "type", and than Metaspace's "prepend_scheme".
func TestOlderFiles(t *testing.T) {
	for file, want := range map[string][]int{
		`{"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}}`:                                      {2, 0},
		`{"model": {"vocab": {"a": 0, "##ba": 1}, "unk_token": "a", "continuing_subword_prefix": "##"}}`:          {0, 1},
		`{"model": {"vocab": [["▁a", -1], ["ba", -2e0]]}, "pre_tokenizer": ` + olderMetaspace + `true}}`:          {0, 1},
		`{"model": {"vocab": [["▁", -1], ["aba", -2]]}, "pre_tokenizer": ` + olderMetaspace + `false}}`:           {1},
		"\ufeff{\r\n" + `"model": {"type": "WordLevel", "vocab": {"?": 0, "aba": 7}, "unk_token": "?"}}` + "\r\n": {7},
	} {
		tok, err := tokenizer.Parse([]byte(file))
		require.NoError(t, err, file)
		assert.Equal(t, want, ids(t, tok, "aba"), file)
	}
}

const olderMetaspace = `{"type": "Metaspace", "replacement": "▁", "add_prefix_space": `

func TestBadFilesAreNamed(t *testing.T) {
	with := func(component string) string { return `{"model": {"vocab": {"a": 0}},` + component + `}` }
	splitAt := func(regex string) string {
		return with(fmt.Sprintf(`"pre_tokenizer": {"type": "Split", "pattern": {"Regex": %q}}`, regex))
	}
	for file, want := range map[string]string{
		"":                                 "line 1: unexpected end",
		"{\n\n  \"model\",":                "line 3: invalid character",
		"{\"caf\xe9\": 0}":                 "not UTF-8",
		`[]`:                               "array is out of place",
		`{"a": 0}`:                         `no "model"`,
		`{"model": {"type": "Trigram"}}`:   `model: the type "Trigram" is not supported`,
		`{"model": {"type": "BPE"}}`:       `no "vocab"`,
		`{"model": {"vocab": {"a": -1}}}`:  `id of "a", -1, is out of range`,
		`{"model": {"vocab": {"a": "b"}}}`: "vocab: a JSON string",
		`{"model": {"vocab": [["a"]]}}`:    "not a token and its score",
		`{"model": {"vocab": [["a", 0]], "unk_id": 1}}`:                                   "unk_id, 1,",
		`{"model": {"vocab": {"a": 0}, "merges": ["a a"]}}`:                               `needs "aa"`,
		with(`"normalizer": {"type": "Sequence", "normalizers": [{"type": "Rot13"}]}`):    `normalizer: the type "Rot13"`,
		with(`"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/wAAAA=="}`): "is damaged",
		with(`"pre_tokenizer": {"type": "Jieba"}`):                                        `pre_tokenizer: the type "Jieba"`,
		with(`"pre_tokenizer": {"type": "Punctuation", "behavior": "Eaten"}`):             `"Eaten"`,
		with(`"post_processor": {"type": "Sandwich"}`):                                    `post_processor: the type "Sandwich"`,
		with(`"decoder": {"type": "Morse"}`):                                              `decoder: the type "Morse"`,
		with(`"truncation": {"max_length": "long"}`):                                      "truncation.max_length cannot be a JSON string",
		with(`"padding": {"strategy": {"Fixed": 99999999999}}`):                           "padding: it is to more than",
		splitAt(`\p{Klingon}`):                                                            `property "Klingon"`,
		splitAt(`[a`):                                                                     "ends too soon",
		splitAt(`(a`):                                                                     `expression "(a"`,
		splitAt(`a\K`):                                                                    `\K is not supported`,
	} {
		path := filepath.Join(t.TempDir(), "tokenizer.json")
		require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
		_, err := tokenizer.Load(path)
		require.ErrorContains(t, err, want, file)
		require.ErrorContains(t, err, path)
		assert.Equal(t, strings.Contains(want, "the type"), errors.Is(err, errors.ErrUnsupported), file)
	}
}

func TestBadTextIsRefused(t *testing.T) {
	_, err := bert(t).EncodeBatch([]string{"cat", "\ufffdcaf\xe9"})
	require.EqualError(t, err, "text 1: the text is not UTF-8: it has the byte 0xe9 at offset 6")
	assert.Equal(t, "cat", bert(t).Decode([]int{-1, 4, 1 << 40}))
}

func TestConcurrentUse(t *testing.T) {
	const text = "The cat's  café, 東京 1234\n"
	for _, name := range []string{"expression 0", "t5"} {
		tok := family(t, name)
		want := ids(t, tok, text)
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				got, err := tok.Encode(text)
				if assert.NoError(t, err) {
					assert.Equal(t, want, got.IDs())
					assert.Equal(t, tok.Decode(want), tok.Decode(got.IDs()))
				}
			})
		}
		group.Wait()
	}
}

func FuzzTokenizer(f *testing.F) {
	f.Add(`{"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}, "added_tokens": [{"content": " ", "rstrip": true}],
		"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "[^a&&\\w]{1,2}+|\\b"}}, "post_processor": {"type": "RobertaProcessing"},
		"decoder": {"type": "Strip", "content": "a", "stop": 1}, "truncation": {"max_length": 5}}`, "ab  ba é")
	f.Add(`{"model": {"vocab": [["a", -1], ["?", 0]], "unk_id": 1}, "pre_tokenizer": {"type": "Metaspace", "replacement": "a"},
		"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Precompiled", "precompiled_charsmap": "BAAAAAAAAAA="}]}}`, "ﬁ e\u0301")
	f.Fuzz(func(t *testing.T, file, text string) {
		tok, err := tokenizer.Parse([]byte(file))
		if err != nil {
			return
		}
		encoding, _ := tok.Encode(text)
		for _, token := range encoding {
			require.True(t, 0 <= token.Start && token.Start <= token.End && token.End <= len(text), "%+v", token)
		}
		tok.DecodeAll(encoding.IDs())
	})
}
