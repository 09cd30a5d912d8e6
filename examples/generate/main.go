// Command generate continues a text with a language model, a token at a time. It takes an ONNX file that
// has a key/value cache, as "optimum-cli export onnx --task text-generation-with-past" writes. The model's
// tokenizer.json is in the same folder, or GPT-2's vocab.json and merges.txt are.
//
//	go run ./examples/generate -model distilgpt2/model.onnx "Once upon a time"
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/text"
)

func main() {
	log.SetFlags(0)
	model := flag.String("model", "model.onnx", "the ONNX `file`")
	tokens := flag.Int("tokens", 64, "the most tokens to add")
	temperature := flag.Float64("temperature", 0.7, "how much is left to chance; 0 takes the likeliest token")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, *model, strings.Join(flag.Args(), " "), *tokens, *temperature); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, model, prompt string, limit int, temperature float64) error {
	if prompt == "" {
		return errors.New("there is no text to continue")
	}
	g, err := text.OpenGenerator(filepath.Dir(model), text.WithModel(filepath.Base(model)))
	if err != nil {
		return err
	}
	defer g.Close()

	how := g.Sampling() // It has a random seed, and the stop tokens that the folder names.
	how.MaxTokens = limit
	how.Temperature = temperature
	tok, err := g.Tokenizer()
	if err != nil {
		return err
	}
	if end, ok := tok.ID("<|endoftext|>"); ok { // GPT-2's, in case there is no config.json.
		how.Stop = append(how.Stop, end)
	}

	fmt.Fprint(w, prompt)
	defer fmt.Fprintln(w)
	if limit <= 0 {
		return nil // To Sampling, 0 would be no limit.
	}
	for fragment, err := range g.Complete(ctx, prompt, how) {
		if err != nil {
			return err
		}
		fmt.Fprint(w, fragment)
	}
	return nil
}
