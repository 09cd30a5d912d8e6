package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

const maxTokens = 256 // A longer text is cut short.

// An embedder is safe for concurrent use, as its program is.
type embedder struct {
	program *tenon.Program
	words   vocabulary
}

// embed returns a vector of length 1 for each text: the direction of the mean of its tokens' states.
func (e *embedder) embed(ctx context.Context, texts []string) ([][]float32, error) {
	var tokens [][]int64
	longest := 0
	for i, text := range texts {
		tokens = append(tokens, e.words.encode(text, maxTokens))
		longest = max(longest, len(tokens[i]))
	}
	inputs, err := e.inputs(tokens, longest)
	if err != nil {
		return nil, err
	}
	out, err := e.program.Run(ctx, inputs)
	if err != nil {
		return nil, err
	}
	first := out[e.program.Outputs()[0].Name]
	shape := first.Shape()
	if len(shape) != 3 || shape[0] != len(texts) || shape[1] != longest {
		return nil, fmt.Errorf("the model gives %v, and not a vector for each token", first)
	}
	states, err := tensor.Data[float32](first)
	if err != nil {
		return nil, err
	}
	width, vectors := shape[2], make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = pool(states[i*longest*width:][:len(tokens[i])*width], width)
	}
	return vectors, nil
}

// inputs pads the texts to one length. The program was compiled once for every length.
func (e *embedder) inputs(tokens [][]int64, length int) (tenon.Values, error) {
	size := len(tokens) * length
	ids, mask := make([]int64, size), make([]int64, size)
	for i, text := range tokens {
		for j, id := range text {
			ids[i*length+j], mask[i*length+j] = id, 1
		}
	}
	known := map[string][]int64{"input_ids": ids, "attention_mask": mask, "token_type_ids": make([]int64, size)}
	inputs := tenon.Values{}
	for _, port := range e.program.Inputs() {
		data, ok := known[port.Name]
		if !ok {
			return nil, fmt.Errorf("the model takes %v, which BERT does not", port)
		}
		t, err := tensor.New(data, len(tokens), length)
		if err != nil {
			return nil, err
		}
		inputs[port.Name] = t
	}
	return inputs, nil
}

// pool returns the sum of some vectors, scaled to a length of 1.
func pool(states []float32, width int) []float32 {
	sum := make([]float32, width)
	for state := range slices.Chunk(states, width) {
		for i, x := range state {
			sum[i] += x
		}
	}
	length := 1e-12 // Not 0, since it divides.
	for _, x := range sum {
		length = math.Hypot(length, float64(x))
	}
	for i := range sum {
		sum[i] /= float32(length)
	}
	return sum
}
