package tokenizer_test

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tokenizer"
)

var recordingPath = flag.String("recording", "testdata/recorded.jsonl.gz", "the `file` that testdata/record_tokenizers.py wrote")

// A recording is a tokenizer, and what Hugging Face's library did with it.
type recording struct {
	Name      string
	File      string
	Encodings []struct {
		Texts  []string
		Bare   bool
		Fails  bool
		Tokens []row
	}
	Decodings []struct {
		IDs       []int
		Text, All string
	}
}

// A row is a token's id, its start and end in characters, its word and its type.
type row [5]int

func eachRecording(t testing.TB, visit func(recording)) {
	t.Helper()
	file, err := os.Open(*recordingPath)
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	lines := json.NewDecoder(unzipped)
	require.True(t, lines.More())
	for lines.More() {
		var r recording
		require.NoError(t, lines.Decode(&r))
		visit(r)
	}
}

// family returns the small tokenizer that is built as a well-known one is.
func family(t testing.TB, name string) (found *tokenizer.Tokenizer) {
	t.Helper()
	if families == nil {
		families = map[string]string{}
		eachRecording(t, func(r recording) { families[r.Name] = r.File })
	}
	found, err := tokenizer.Parse([]byte(families[name]))
	require.NoError(t, err, name)
	return found
}

var families map[string]string

func rows(e tokenizer.Encoding, texts []string) []row {
	var all []row
	for _, token := range e {
		text := texts[0]
		if token.Origin == tokenizer.SecondText {
			text = texts[1]
		}
		start, end := utf8.RuneCountInString(text[:token.Start]), utf8.RuneCountInString(text[:token.End])
		all = append(all, row{token.ID, start, end, token.Word, token.Type})
	}
	return all
}

func TestRecorded(t *testing.T) {
	eachRecording(t, func(r recording) {
		t.Run(r.Name, func(t *testing.T) {
			tok, err := tokenizer.Parse([]byte(r.File))
			require.NoError(t, err)
			checkEncodings(t, tok, r)
			checkDecodings(t, tok, r)
		})
	})
}

func checkEncodings(t *testing.T, tok *tokenizer.Tokenizer, r recording) {
	for _, c := range r.Encodings {
		var options []tokenizer.Option
		if c.Bare {
			options = append(options, tokenizer.WithoutTemplate())
		}
		encoding, err := tok.Encode(c.Texts[0], options...)
		if len(c.Texts) == 2 {
			encoding, err = tok.EncodePair(c.Texts[0], c.Texts[1], options...)
		}
		require.Equal(t, c.Fails, err != nil, "%+q: %v", c.Texts, err)
		got := rows(encoding, c.Texts)
		if slices.Equal(c.Tokens, got) {
			continue
		}
		same := 0
		for same < min(len(got), len(c.Tokens)) && got[same] == c.Tokens[same] {
			same++
		}
		from := max(0, same-1)
		t.Fatalf("%+.200q, bare=%v, from token %d:\n got %v\nwant %v", c.Texts, c.Bare, from,
			got[from:min(from+6, len(got))], c.Tokens[from:min(from+6, len(c.Tokens))])
	}
}

func checkDecodings(t *testing.T, tok *tokenizer.Tokenizer, r recording) {
	for _, c := range r.Decodings {
		require.Equal(t, c.Text, tok.Decode(c.IDs), "%v", c.IDs)
		require.Equal(t, c.All, tok.DecodeAll(c.IDs), "%v", c.IDs)
		var streamed strings.Builder
		stream := tok.NewStream()
		for _, id := range c.IDs {
			fragment := stream.Next(id)
			require.True(t, utf8.ValidString(fragment), "%v", c.IDs)
			streamed.WriteString(fragment)
		}
		require.Equal(t, c.Text, streamed.String()+stream.Flush(), "%v", c.IDs)
	}
}
