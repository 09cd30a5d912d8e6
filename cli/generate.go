package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/text"
)

// generateFlags are those of the command generate, beside the ones that load the model.
type generateFlags struct {
	ids      []int
	context  int
	sampling text.Sampling
	asJSON   bool
}

type generateReport struct {
	IDs []int `json:"ids"`
	// PromptRate counts the time to the first new token, and Rate the time from that to the last.
	PromptRate float64 `json:"prompt_tokens_per_s"`
	Rate       float64 `json:"tokens_per_s"`
}

func generateCommand() *cobra.Command {
	var model modelFlags
	var f generateFlags
	cmd := command("generate FOLDER", "Continue a text with a language model", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		if len(f.ids) == 0 {
			return usageError{errors.New("give the prompt's tokens with --ids")}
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
	flags.IntSliceVar(&f.ids, "ids", nil, "the prompt, as the `ids` of its tokens with commas between")
	flags.IntVar(&f.sampling.MaxTokens, "max-tokens", 256, "the most tokens to add")
	flags.IntVar(&f.context, "context", 0, "the most `tokens` in the text, which sizes the cache (default: enough)")
	flags.Float64Var(&f.sampling.Temperature, "temperature", 0, "how much is left to chance; 0 takes the likeliest token (default: as the model advises)")
	flags.IntVar(&f.sampling.TopK, "top-k", 0, "draw from only this many of the likeliest tokens; 0 is all (default: as the model advises)")
	flags.Float64Var(&f.sampling.TopP, "top-p", 0, "draw from only the likeliest tokens that have this probability together (default: as the model advises)")
	flags.Uint64Var(&f.sampling.Seed, "seed", 0, "the seed of the draws (default: a random one)")
	flags.BoolVar(&f.asJSON, "json", false, "print the new ids and the rates as JSON, at the end")
	return cmd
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
	tokens := source.Generate(cmd.Context(), f.ids, f.override(cmd, g.Sampling()))
	if !f.asJSON {
		return streamIDs(cmd.OutOrStdout(), tokens)
	}
	report, err := timeTokens(len(f.ids), tokens)
	if err != nil {
		return err
	}
	return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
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
