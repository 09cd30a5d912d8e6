package text

// This file knows how exporters name the inputs and outputs of a decoder: Optimum, ONNX Runtime's model
// builder, and the scripts that follow them.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

const (
	tokensInput  = "input_ids"
	logitsOutput = "logits"
	// branchInput belongs to a "merged" export, which holds one graph for a prompt and another for a token that
	// follows a cache.
	branchInput = "use_cache_branch"
)

// pairCaches returns the input that each output of the cache feeds. The names of a pair differ only in their
// beginnings, as "present.0.key" and "past_key_values.0.key" do, or "present_conv.3" and "past_conv.3".
func pairCaches(inputs, outputs []tenon.Port) map[string]string {
	bySlot := map[string]string{}
	for _, port := range inputs {
		if slot, ok := cacheSlot(port.Name, "past"); ok {
			bySlot[slot] = port.Name
		}
	}
	pairs := map[string]string{}
	for _, port := range outputs {
		if slot, ok := cacheSlot(port.Name, "present"); ok && bySlot[slot] != "" {
			pairs[port.Name] = bySlot[slot]
		}
	}
	return pairs
}

// cacheSlot returns what is left of a name without the tense, "past" or "present", that it must begin with.
func cacheSlot(name, tense string) (slot string, ok bool) {
	slot, ok = strings.CutPrefix(name, tense)
	return strings.TrimPrefix(slot, "_key_values"), ok
}

func indexOf(ports []tenon.Port, name string) int {
	return slices.IndexFunc(ports, func(port tenon.Port) bool { return port.Name == name })
}

// A step is one run of a decoder, which reads some tokens after those in its cache.
type step struct {
	past   int // How many are in the cache.
	tokens []int
}

// A feed makes one input of a step, as a row of integers.
type feed struct {
	length  func(s step) int
	element func(s step, i int) int
}

// feeds has every input that a decoder may take, besides its cache.
var feeds = map[string]feed{
	tokensInput:          {step.fresh, func(s step, i int) int { return s.tokens[i] }},
	"attention_mask":     {step.total, func(step, int) int { return 1 }},
	"position_ids":       {step.fresh, step.position},
	"cache_position":     {step.fresh, step.position},
	"token_type_ids":     {step.fresh, func(step, int) int { return 0 }},
	"logits_to_keep":     {step.single, func(step, int) int { return 1 }},
	"num_logits_to_keep": {step.single, func(step, int) int { return 1 }},
}

func (s step) fresh() int         { return len(s.tokens) }
func (s step) total() int         { return s.past + len(s.tokens) }
func (s step) single() int        { return 1 }
func (s step) position(i int) int { return s.past + i }

// checkFeeds returns an error unless a step can be given every one of these inputs.
func checkFeeds(inputs []tenon.Port) error {
	for _, port := range inputs {
		if _, known := feeds[port.Name]; !known {
			return fmt.Errorf("it is no decoder of a known kind: there is nothing to give it as %v", port)
		}
	}
	if indexOf(inputs, tokensInput) < 0 {
		return fmt.Errorf("it is no decoder of a known kind: it has no input %q", tokensInput)
	}
	return nil
}

// shapeFor returns the shape of an input in step s. Its last axis is the row, and any other that the model
// leaves open, such as the batch, has one element.
func (s step) shapeFor(port tenon.Port) []int {
	length := feeds[port.Name].length(s)
	if port.AnyRank {
		return []int{1, length}
	}
	shape := make([]int, port.Type.Rank())
	for axis, dim := range port.Type.Shape {
		extent, fixed := dim.Const()
		switch {
		case axis == len(shape)-1:
			shape[axis] = length
		case fixed:
			shape[axis] = int(extent)
		default:
			shape[axis] = 1
		}
	}
	return shape
}

// An input is the memory of one input, which serves every step.
type input struct {
	port  tenon.Port
	bytes []byte
}

// fill returns the input's value for step s. It is valid until the next call.
func (in *input) fill(s step) (*tensor.Tensor, error) {
	dtype, shape := in.port.Type.DType, s.shapeFor(in.port)
	size, err := tensor.ByteSize(dtype, shape)
	if err != nil {
		return nil, err
	}
	in.bytes = slices.Grow(in.bytes[:0], size)[:size]
	t, err := tensor.FromBytes(dtype, in.bytes, shape...)
	if err != nil {
		return nil, err
	}
	f := feeds[in.port.Name]
	length := f.length(s)
	for i := range t.Len() {
		t.Set(i, tensor.IntScalar(tensor.Int64, int64(f.element(s, i%length))).Cast(dtype))
	}
	return t, nil
}
