package text

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/tokenizer"
)

// batchTokens is the most tokens in a batch, padding included, unless one text has more. That gives each
// product rows enough, and the arena grows with it.
const batchTokens = 2048

// A layout is what a model's inputs demand of a batch.
type layout struct {
	inputs        []tenon.Port
	size, length  int  // Of a batch, if the model fixes them. Otherwise they are 0.
	masked        bool // Whether it takes a mask. Without one, padding would change its answers.
	padID         int
	firstPosition int
}

// columns gives the element of each known input, from a token and its position.
var columns = map[string]func(token tokenizer.Token, position int) int{
	tokensInput:      func(token tokenizer.Token, _ int) int { return token.ID },
	"attention_mask": maskOf,
	"input_mask":     maskOf,
	"token_type_ids": typeOf,
	"segment_ids":    typeOf,
	"position_ids":   func(token tokenizer.Token, position int) int { return position * maskOf(token, position) },
}

func typeOf(token tokenizer.Token, _ int) int { return token.Type }

func maskOf(token tokenizer.Token, _ int) int {
	if token.Origin == tokenizer.Padding {
		return 0
	}
	return 1
}

// isCache reports whether an input is a decoder's cache. A decoder that serves as an encoder gets an empty one.
func isCache(port tenon.Port) bool {
	return strings.HasPrefix(port.Name, "past") && port.Type.Rank() > 1
}

func layoutOf(inputs []tenon.Port) (layout, error) {
	l := layout{inputs: inputs, masked: indexOf(inputs, "attention_mask") >= 0 || indexOf(inputs, "input_mask") >= 0}
	if indexOf(inputs, tokensInput) < 0 {
		return l, fmt.Errorf("it is no model of text: it has no input %q", tokensInput)
	}
	for _, port := range inputs {
		if isCache(port) {
			continue
		}
		if columns[port.Name] == nil || port.Type.Rank() != 2 && !port.AnyRank {
			return l, fmt.Errorf("it is no encoder of a known kind: there is nothing to give it as %v", port)
		}
		if !port.AnyRank {
			size, _ := port.Type.Shape[0].Const()
			length, _ := port.Type.Shape[1].Const()
			l.size = max(l.size, int(size))
			l.length = max(l.length, int(length))
		}
	}
	return l, nil
}

// nextBatch returns how many texts to run together, given the lengths of those that are left, longest first.
func (l *layout) nextBatch(lengths []int) int {
	longest := max(lengths[0], l.length, 1)
	most := min(len(lengths), cmp.Or(l.size, max(1, batchTokens/longest)))
	// Padding is computed like any token. So a much shorter text waits for the next batch, unless sizes are fixed.
	shortest := longest - max(longest/8, 8)
	switch {
	case l.length > 0:
		return most
	case !l.masked:
		shortest = longest
	case l.size > 0:
		return most
	}
	count := 1
	for count < most && lengths[count] >= shortest {
		count++
	}
	return count
}

// values returns the inputs for a batch whose first text is its longest, and their shape.
func (l *layout) values(batch []tokenizer.Encoding) (inputs tenon.Values, size, length int, err error) {
	size = cmp.Or(l.size, len(batch))
	length = max(len(batch[0]), l.length, 1)
	inputs = tenon.Values{}
	for _, port := range l.inputs {
		shape := []int{size, length}
		if isCache(port) {
			shape = emptyCacheShape(port, size)
		}
		t, err := tensor.Zeros(port.Type.DType, shape...)
		if err != nil {
			return nil, 0, 0, err
		}
		if !isCache(port) {
			l.fill(t, columns[port.Name], batch)
		}
		inputs[port.Name] = t
	}
	return inputs, size, length, nil
}

func emptyCacheShape(port tenon.Port, size int) []int {
	shape := []int{size}
	for _, dim := range port.Type.Shape[1:] {
		extent, _ := dim.Const() // The length is not constant, and so is 0.
		shape = append(shape, int(extent))
	}
	return shape
}

func (l *layout) fill(t *tensor.Tensor, column func(tokenizer.Token, int) int, batch []tokenizer.Encoding) {
	length := t.Shape()[1]
	for i := range t.Len() {
		encoding := batch[min(i/length, len(batch)-1)] // A batch of a fixed size is filled up with its last text.
		at := i % length
		token := tokenizer.Token{ID: l.padID, Origin: tokenizer.Padding}
		switch {
		case at < len(encoding):
			token = encoding[at]
		case at == 0:
			token.Origin = tokenizer.Template // A row that is all masked could give NaN.
		}
		t.Set(i, tensor.IntScalar(tensor.Int64, int64(column(token, l.firstPosition+at))).Cast(t.DType()))
	}
}

// An answer is the model's output for one text: one vector, or one for each token.
type answer struct {
	values   []float32
	width    int
	perToken bool
}

func (a answer) row(token int) []float32 { return a.values[token*a.width:][:a.width] }

// run hands over the answer for each encoding, by its index, in no particular order. It runs texts of
// about one length together. If a batch needs more memory than the program may use, it is halved.
func (e *encoder) run(ctx context.Context, encodings []tokenizer.Encoding, use func(index int, a answer) error) error {
	order := make([]int, len(encodings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(encodings[b]), len(encodings[a])) })
	sorted, lengths := make([]tokenizer.Encoding, len(order)), make([]int, len(order))
	for i, index := range order {
		sorted[i], lengths[i] = encodings[index], len(encodings[index])
	}
	for done := 0; done < len(order); {
		count := e.layout.nextBatch(lengths[done:])
		answers, err := e.runBatch(ctx, sorted[done:][:count])
		for errors.Is(err, tenon.ErrOutOfMemory) && count > 1 {
			count /= 2
			answers, err = e.runBatch(ctx, sorted[done:][:count])
		}
		if err != nil {
			return err
		}
		for _, a := range answers {
			if err := use(order[done], a); err != nil {
				return err
			}
			done++
		}
	}
	return nil
}

func (e *encoder) runBatch(ctx context.Context, batch []tokenizer.Encoding) ([]answer, error) {
	inputs, size, length, err := e.layout.values(batch)
	if err != nil {
		return nil, err
	}
	outputs, err := e.program.Run(ctx, inputs)
	if err != nil {
		return nil, err
	}
	output := outputs[e.output]
	shape := output.Shape()
	perToken := len(shape) == 3 && shape[1] == length
	if output.Len() == 0 || len(shape) == 0 || shape[0] != size || len(shape) > 2 && !perToken {
		return nil, fmt.Errorf("for %d texts of %d tokens, the model's %s is %v: neither a vector for each text nor one for each token",
			size, length, e.output, shape)
	}
	all := floatsOf(output)
	stride := len(all) / size
	answers := make([]answer, len(batch))
	for i := range answers {
		a := answer{values: all[i*stride:][:stride], width: stride, perToken: perToken}
		if perToken {
			a.width = shape[2]
			a.values = a.values[:len(batch[i])*a.width]
		}
		answers[i] = a
	}
	return answers, nil
}

// floatsOf returns the elements of a tensor of any dtype. Those of a float32 one are not copied.
func floatsOf(t *tensor.Tensor) []float32 {
	if all, err := tensor.Data[float32](t); err == nil {
		return all
	}
	all := make([]float32, t.Len())
	for i := range all {
		all[i] = float32(t.At(i).Float())
	}
	return all
}
