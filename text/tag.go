package text

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/tokenizer"
)

// A Tagger finds labelled spans in a text, such as the names of people and places. Its model classifies each
// token. It is safe for concurrent use.
type Tagger struct {
	encoder    *encoder
	wholeWords bool
}

// A Span is a stretch of a text that has one label.
type Span struct {
	Label string // Without a prefix such as "B-".
	Text  string
	// Start and End are the byte offsets of Text in the text that was tagged.
	Start, End int
	Score      float32 // The mean of its tokens' probabilities.
}

// OpenTagger loads the model in a folder, whose config.json names the labels.
func OpenTagger(folder string, options ...Option) (*Tagger, error) {
	c, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	e, err := openWithHead(folder, options)
	if err != nil {
		return nil, err
	}
	return &Tagger{e, c.wholeWords}, nil
}

// Close frees the model.
func (t *Tagger) Close() error { return t.encoder.program.Close() }

// A taggedToken is a token of a text, with its likeliest label.
type taggedToken struct {
	tokenizer.Token
	label string
	score float32
}

// Tag returns the spans of each text, in order. Neighbouring tokens with one label make one span, unless a
// label such as "B-PER" begins another. Tokens with the label "O" are in none. That is the strategy that
// transformers calls "simple"; [WithWholeWords] has the other.
//
// A text that is longer than the model takes is read in windows that overlap, so none of it is left out.
func (t *Tagger) Tag(ctx context.Context, texts ...string) ([][]Span, error) {
	overlap := t.encoder.longest / 4
	var windows []tokenizer.Encoding
	counts := make([]int, len(texts)) // Of each text's windows.
	for i, text := range texts {
		own, err := t.encoder.tokenizer.EncodeWindows(text, overlap, t.encoder.limits()...)
		if err != nil {
			return nil, asInputError(fmt.Errorf("text %d: %w", i, err))
		}
		windows = append(windows, own...)
		counts[i] = len(own)
	}
	tagged := make([][]taggedToken, len(windows))
	err := t.encoder.run(ctx, windows, func(i int, a answer) (err error) {
		tagged[i], err = t.label(windows[i], a)
		return err
	})
	if err != nil {
		return nil, err
	}
	spans := make([][]Span, len(texts))
	for i, text := range texts {
		tokens := joinWindows(tagged[:counts[i]], overlap)
		tagged = tagged[counts[i]:]
		if t.wholeWords {
			tokens = joinWords(tokens)
		}
		spans[i] = groupSpans(text, tokens)
	}
	return spans, nil
}

func (t *Tagger) label(window tokenizer.Encoding, a answer) ([]taggedToken, error) {
	if !a.perToken {
		return nil, errors.New("the model scores the whole text, and not each token: open it with OpenClassifier")
	}
	var tokens []taggedToken
	for i, token := range window {
		if token.Origin != tokenizer.FirstText {
			continue
		}
		scores := a.row(i)
		softmax(scores)
		best := slices.Index(scores, slices.Max(scores))
		if best < 0 {
			return nil, errors.New("the model's logits are not numbers")
		}
		tokens = append(tokens, taggedToken{token, t.encoder.settings.label(best), scores[best]})
	}
	return tokens, t.encoder.settings.checkLabels(a.width)
}

// joinWindows takes each token that two windows share from the one in which it is further from the edge.
func joinWindows(windows [][]taggedToken, overlap int) []taggedToken {
	tokens := windows[0]
	for _, window := range windows[1:] {
		tokens = append(tokens[:len(tokens)-overlap+overlap/2], window[overlap/2:]...)
	}
	return tokens
}

// joinWords makes one token of each word, with the label and the score of its first.
func joinWords(tokens []taggedToken) []taggedToken {
	var words []taggedToken
	for _, token := range tokens {
		if last := len(words) - 1; last >= 0 && words[last].Word == token.Word {
			words[last].End = token.End
		} else {
			words = append(words, token)
		}
	}
	return words
}

// splitLabel returns what a label says of its token's place in a span, and the rest. By convention, B is the
// beginning, I the inside, E or L the end, and S or U a span of one token. A label with no prefix is inside.
func splitLabel(label string) (begins, ends bool, name string) {
	prefix, name, _ := strings.Cut(label, "-")
	if len(prefix) != 1 || name == "" || !strings.ContainsAny(prefix, "BIELSU") {
		return false, false, label
	}
	return strings.ContainsAny(prefix, "BSU"), strings.ContainsAny(prefix, "ELSU"), name
}

func groupSpans(text string, tokens []taggedToken) []Span {
	var spans []Span
	for len(tokens) > 0 {
		_, ended, label := splitLabel(tokens[0].label)
		count, total := 1, tokens[0].score
		for ; count < len(tokens) && !ended; count++ {
			begins, ends, name := splitLabel(tokens[count].label)
			if begins || name != label {
				break
			}
			total += tokens[count].score
			ended = ends
		}
		// Some tokenizers count the space before a word as part of it.
		end := max(tokens[0].End, tokens[count-1].End)
		within := strings.TrimLeftFunc(text[tokens[0].Start:end], unicode.IsSpace)
		if label != "O" && within != "" {
			spans = append(spans, Span{Label: label, Text: within, Start: end - len(within), End: end, Score: total / float32(count)})
		}
		tokens = tokens[count:]
	}
	return spans
}
