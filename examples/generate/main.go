// Command generate continues a text with GPT-2 or DistilGPT2, a token at a time. It takes an ONNX
// file that has a key/value cache, as "optimum-cli export onnx --task text-generation-with-past"
// writes, with the model's vocab.json and merges.txt in the same folder.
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
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon"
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
	tokens, err := readTokenizer(filepath.Dir(model))
	if err != nil {
		return err
	}
	program, err := tenon.Load(model) // Once, for every length of the text and of the cache.
	if err != nil {
		return err
	}
	defer program.Close()
	d, err := newDecoder(program)
	if err != nil {
		return err
	}
	ids, err := tokens.encode(prompt)
	if err != nil {
		return err
	}

	fmt.Fprint(w, prompt)
	defer fmt.Fprintln(w)
	// The first step reads the whole prompt, and each later one only the token before it.
	for range limit {
		logits, err := d.step(ctx, ids)
		if err != nil {
			return err
		}
		ids = []int64{sample(logits, temperature)}
		text := tokens.decode(ids[0])
		if text == endOfText {
			break
		}
		fmt.Fprint(w, text)
	}
	return nil
}

// sample draws from softmax(logits / temperature), by taking the greatest after adding Gumbel noise.
func sample(logits []float64, temperature float64) (token int64) {
	best := math.Inf(-1)
	for i, logit := range logits {
		if score := logit - temperature*math.Log(rand.ExpFloat64()); score > best {
			token, best = int64(i), score
		}
	}
	return token
}
