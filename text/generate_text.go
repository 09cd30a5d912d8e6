package text

// This file puts text around generation, which itself knows only ids.

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/tenon/tenon/tokenizer"
)

// A language is the files that turn a decoder's tokens into text. Each is read when it is first needed, so a caller that
// brings ids needs none of them.
type language struct {
	tokenizer func() (*tokenizer.Tokenizer, error)
	template  func() (*ChatTemplate, error)
}

func newLanguage(f *folder, c *config) *language {
	l := &language{}
	l.tokenizer = sync.OnceValues(func() (*tokenizer.Tokenizer, error) { return f.tokenizer(c) })
	l.template = sync.OnceValues(func() (*ChatTemplate, error) {
		tok, err := l.tokenizer()
		if err != nil {
			return nil, err
		}
		return readChatTemplate(f, c, tok)
	})
	return l
}

// Tokenizer returns the folder's tokenizer. The first call reads it, as the first prompt otherwise does.
func (g *Generator) Tokenizer() (*tokenizer.Tokenizer, error) { return g.language.tokenizer() }

// ChatTemplate returns the folder's template. The first call reads it, as the first chat otherwise does.
func (g *Generator) ChatTemplate() (*ChatTemplate, error) { return g.language.template() }

// Complete is [Generator.Generate] on text. It yields what follows the prompt, in fragments that never split
// a character. Special tokens in the prompt count as such, and those that the model draws are left out.
func (g *Generator) Complete(ctx context.Context, prompt string, how Sampling) iter.Seq2[string, error] {
	return g.language.complete(ctx, g.Generate, prompt, how)
}

// Chat yields the assistant's next turn in a conversation, which the folder's template lays out: see
// [ChatTemplate.Encode]. [ChatTemplate.Stop] ends the turn, as the sampling's stop tokens do.
func (g *Generator) Chat(ctx context.Context, messages []Message, how Sampling) iter.Seq2[string, error] {
	return g.language.chat(ctx, g.Generate, messages, how)
}

// Complete is [Generator.Complete] on this sequence, so that what it has read already is not read again.
func (s *Sequence) Complete(ctx context.Context, prompt string, how Sampling) iter.Seq2[string, error] {
	return s.language.complete(ctx, s.Generate, prompt, how)
}

// Chat is [Generator.Chat] on this sequence. Give it the whole conversation each time: only what is new is read.
func (s *Sequence) Chat(ctx context.Context, messages []Message, how Sampling) iter.Seq2[string, error] {
	return s.language.chat(ctx, s.Generate, messages, how)
}

// generateFunc is the method Generate, of a generator or a sequence.
type generateFunc func(ctx context.Context, prompt []int, how Sampling) iter.Seq2[int, error]

func (l *language) complete(ctx context.Context, generate generateFunc, prompt string, how Sampling) iter.Seq2[string, error] {
	tok, err := l.tokenizer()
	if err != nil {
		return failed(err)
	}
	encoding, err := tok.Encode(prompt, tokenizer.WithMaxLength(0), tokenizer.WithoutPadding())
	if err != nil {
		return failed(asInputError(err))
	}
	ids := encoding.IDs()
	return decoded(tok, ids, generate(ctx, ids, how))
}

func (l *language) chat(ctx context.Context, generate generateFunc, messages []Message, how Sampling) iter.Seq2[string, error] {
	template, err := l.template()
	if err != nil {
		return failed(err)
	}
	ids, err := template.Encode(messages)
	if err != nil {
		return failed(err)
	}
	how.Stop = slices.Concat(how.Stop, template.Stop())
	return decoded(template.tokenizer, nil, generate(ctx, ids, how)) // A turn is a text of its own.
}

func failed(err error) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) { yield("", err) }
}

// decoded yields the text of tokens that follow some others. Whatever text it has comes before an error.
func decoded(tok *tokenizer.Tokenizer, before []int, tokens iter.Seq2[int, error]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		emit := func(text string) bool { return text == "" || yield(text, nil) }
		stream := tok.NewStream(before...)
		for id, err := range tokens {
			if err != nil {
				if emit(stream.Flush()) {
					yield("", err)
				}
				return
			}
			if !emit(stream.Next(id)) {
				return
			}
		}
		emit(stream.Flush())
	}
}
