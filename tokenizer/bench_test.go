package tokenizer_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tokenizer"
)

// bench/tokenizer_speed.py sets these, and times Hugging Face's library on the same files.
var (
	benchTokenizer = flag.String("tokenizer", "", "the tokenizer.json `file` to time (default: a small one)")
	benchCorpus    = flag.String("corpus", "../README.md", "the `file` whose paragraphs are encoded")
)

func BenchmarkParagraphs(b *testing.B) {
	tok := family(b, "roberta")
	if *benchTokenizer != "" {
		var err error
		tok, err = tokenizer.Load(*benchTokenizer)
		require.NoError(b, err)
	}
	corpus, err := os.ReadFile(*benchCorpus)
	require.NoError(b, err)
	paragraphs := strings.Split(string(corpus), "\n\n")
	b.SetBytes(int64(len(corpus)))
	for b.Loop() {
		_, err := tok.EncodeBatch(paragraphs, tokenizer.WithMaxLength(0), tokenizer.WithoutPadding())
		require.NoError(b, err)
	}
}

// BenchmarkOneRun shows that the speed holds as one unbroken run of a character grows to a megabyte.
func BenchmarkOneRun(b *testing.B) {
	for _, name := range []string{"bert lowercase=True", "roberta", "expression 0", "expression 1", "expression 6", "llama", "t5"} {
		tok := family(b, name)
		for _, unit := range []string{"x", "X", " ", "7", "\u0323\u0301", "東", "🇳", " <mask>", "e\u0301"} {
			for _, size := range []int{1 << 16, 1 << 20} {
				text := strings.Repeat(unit, size/len(unit)) + "."
				b.Run(fmt.Sprintf("%s/%+q/%d", name, unit, size), func(b *testing.B) {
					b.SetBytes(int64(size))
					for b.Loop() {
						_, err := tok.Encode(text)
						require.NoError(b, err)
					}
				})
			}
		}
	}
}
