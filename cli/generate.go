package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/text"
	"github.com/tenon/tenon/tokenizer"
)

// generateFlags are those of the command generate, beside the ones that load the model.
type generateFlags struct {
	ids      []int
	prompt   string
	chat     bool
	system   string
	context  int
	sampling text.Sampling
	asJSON   bool
}

type generateReport struct {
	IDs  []int   `json:"ids"`
	Text *string `json:"text,omitempty"` // Only if the prompt is text.
	// PromptRate counts the time to the first new token, and Rate the time from that to the last.
	PromptRate float64 `json:"prompt_tokens_per_s"`
	Rate       float64 `json:"tokens_per_s"`
}

func generateCommand() *cobra.Command {
	var model modelFlags
	var f generateFlags
	cmd := command("generate FOLDER", "Continue a text with a language model", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		if err := f.readPrompt(cmd); err != nil {
			return err
		}
		if f.sampling.MaxTokens < 1 {
			return usageError{errors.New("--max-tokens must be positive")}
		}
		options, err := model.options()
		if err != nil {
			return err
		}
		return withGenerator(cmd, args[0], options, func(g *text.Generator) error { return f.generate(cmd, g) })
	})
	model.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.prompt, "prompt", "", "the `text` to continue, or - for standard input")
	flags.BoolVar(&f.chat, "chat", false, "take the prompt for a user's message, laid out by the model's chat template")
	flags.StringVar(&f.system, "system", "", "a system `message` to put before it; implies --chat")
	flags.IntSliceVar(&f.ids, "ids", nil, "the prompt, as the `ids` of its tokens with commas between")
	flags.IntVar(&f.sampling.MaxTokens, "max-tokens", 256, "the most tokens to add")
	flags.IntVar(&f.context, "context", 0, "the most `tokens` in the text, which sizes the cache (default: enough)")
	flags.Float64Var(&f.sampling.Temperature, "temperature", 0, "how much is left to chance; 0 takes the likeliest token (default: as the model advises)")
	flags.IntVar(&f.sampling.TopK, "top-k", 0, "draw from only this many of the likeliest tokens; 0 is all (default: as the model advises)")
	flags.Float64Var(&f.sampling.TopP, "top-p", 0, "draw from only the likeliest tokens that have this probability together (default: as the model advises)")
	flags.Uint64Var(&f.sampling.Seed, "seed", 0, "the seed of the draws (default: a random one)")
	flags.BoolVar(&f.asJSON, "json", false, "print the new ids, their text and the rates as JSON, at the end")
	return cmd
}

// readPrompt checks that there is one prompt, and reads it if it is standard input.
func (f *generateFlags) readPrompt(cmd *cobra.Command) error {
	f.chat = f.chat || f.system != ""
	switch {
	case (f.prompt == "") == (len(f.ids) == 0):
		return usageError{errors.New("give either a text with --prompt, or its tokens with --ids")}
	case f.chat && f.prompt == "":
		return usageError{errors.New("--chat and --system need --prompt")}
	case f.prompt != standardStream:
		return nil
	}
	data, err := io.ReadAll(asText(cmd.InOrStdin()))
	if err == nil && len(data) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", stdinName, err)
	}
	f.prompt = string(data)
	return nil
}

// override returns what the model advises, with whatever the command line gives in its place.
func (f *generateFlags) override(cmd *cobra.Command, advised text.Sampling) text.Sampling {
	given := cmd.Flags().Changed
	advised.MaxTokens = f.sampling.MaxTokens
	if given("top-k") {
		advised.TopK = f.sampling.TopK
	}
	if given("top-p") {
		advised.TopP = f.sampling.TopP
	}
	if given("seed") {
		advised.Seed = f.sampling.Seed
	}
	switch {
	case given("temperature"):
		advised.Temperature = f.sampling.Temperature
	case advised.Temperature == 0 && (given("top-k") || given("top-p")): // They would do nothing without draws.
		advised.Temperature = 1
	}
	return advised
}

// A tokenSource is a generator, or one of its sequences.
type tokenSource interface {
	Generate(ctx context.Context, prompt []int, how text.Sampling) iter.Seq2[int, error]
	Complete(ctx context.Context, prompt string, how text.Sampling) iter.Seq2[string, error]
	Chat(ctx context.Context, messages []text.Message, how text.Sampling) iter.Seq2[string, error]
}

func (f *generateFlags) generate(cmd *cobra.Command, g *text.Generator) error {
	var source tokenSource = g
	if f.context != 0 {
		sequence, err := g.NewSequence(f.context)
		if err != nil {
			return err
		}
		source = sequence
	}
	how := f.override(cmd, g.Sampling())
	out := cmd.OutOrStdout()
	switch {
	case f.asJSON:
		return f.report(cmd, g, source, how)
	case f.chat:
		return streamText(out, source.Chat(cmd.Context(), f.messages(), how))
	case f.prompt != "":
		return streamText(out, source.Complete(cmd.Context(), f.prompt, how))
	}
	return streamIDs(out, source.Generate(cmd.Context(), f.ids, how))
}

func (f *generateFlags) messages() []text.Message {
	user := text.Message{Role: "user", Content: f.prompt}
	if f.system == "" {
		return []text.Message{user}
	}
	return []text.Message{{Role: "system", Content: f.system}, user}
}

// report generates from ids, even if the prompt is text, so that it can count and time the tokens.
func (f *generateFlags) report(cmd *cobra.Command, g *text.Generator, source tokenSource, how text.Sampling) error {
	prompt, stops, err := f.promptIDs(g)
	if err != nil {
		return err
	}
	how.Stop = append(how.Stop, stops...)
	report, err := timeTokens(len(prompt), source.Generate(cmd.Context(), prompt, how))
	if err != nil {
		return err
	}
	if f.prompt != "" {
		tok, _ := g.Tokenizer() // It has encoded the prompt.
		if f.chat {
			prompt = nil // A turn is a text of its own.
		}
		stream := tok.NewStream(prompt...)
		var added strings.Builder
		for _, id := range report.IDs {
			added.WriteString(stream.Next(id))
		}
		report.Text = new(added.String() + stream.Flush())
	}
	return jsonLines(cmd.OutOrStdout()).Encode(report)
}

// promptIDs returns the tokens of the prompt, and any that end a turn.
func (f *generateFlags) promptIDs(g *text.Generator) (prompt, stops []int, err error) {
	switch {
	case f.chat:
		template, err := g.ChatTemplate()
		if err != nil {
			return nil, nil, err
		}
		prompt, err = template.Encode(f.messages())
		return prompt, template.Stop(), err
	case f.prompt != "":
		tok, err := g.Tokenizer()
		if err != nil {
			return nil, nil, err
		}
		encoding, err := tok.Encode(f.prompt, tokenizer.WithMaxLength(0), tokenizer.WithoutPadding())
		return encoding.IDs(), nil, err
	}
	return f.ids, nil, nil
}

// streamText writes each fragment as it comes, and ends the line.
func streamText(w io.Writer, fragments iter.Seq2[string, error]) error {
	begun := false
	for fragment, err := range fragments {
		if err == nil {
			_, err = io.WriteString(w, fragment)
			begun = true
		}
		if err != nil {
			if begun {
				fmt.Fprintln(w)
			}
			return err
		}
	}
	_, err := fmt.Fprintln(w)
	return err
}

// streamIDs writes each token as it comes, in one line of the form that --ids takes.
func streamIDs(w io.Writer, tokens iter.Seq2[int, error]) error {
	defer fmt.Fprintln(w)
	separator := ""
	for token, err := range tokens {
		if err != nil {
			return err
		}
		if _, err := fmt.Fprint(w, separator, token); err != nil {
			return err
		}
		separator = ","
	}
	return nil
}

// timeTokens collects the tokens that follow a prompt of the given length.
func timeTokens(prompt int, tokens iter.Seq2[int, error]) (*generateReport, error) {
	report := &generateReport{IDs: []int{}}
	start := time.Now()
	var first, last time.Time
	for token, err := range tokens {
		if err != nil {
			return nil, err
		}
		last = time.Now()
		if len(report.IDs) == 0 {
			first = last
		}
		report.IDs = append(report.IDs, token)
	}
	if len(report.IDs) == 0 { // The first was a stop token.
		first = time.Now()
	}
	report.PromptRate = rate(prompt, first.Sub(start))
	report.Rate = rate(len(report.IDs)-1, last.Sub(first))
	return report, nil
}

// rate returns things per second, or 0 if there is nothing to measure.
func rate(count int, elapsed time.Duration) float64 {
	if count <= 0 || elapsed <= 0 {
		return 0
	}
	return float64(count) / elapsed.Seconds()
}
