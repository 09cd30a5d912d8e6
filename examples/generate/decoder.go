package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// A decoder reads one text. Its cache holds the keys and values of every token so far, which go
// into each run as "past_key_values.0.key" and so on, and come out longer as "present.0.key".
type decoder struct {
	program *tenon.Program
	cache   tenon.Values // By the name of the input.
	length  int
}

func newDecoder(program *tenon.Program) (*decoder, error) {
	d := &decoder{program: program, cache: tenon.Values{}}
	for _, port := range program.Inputs() {
		if !strings.HasPrefix(port.Name, "past") {
			continue
		}
		if port.Type.Rank() != 4 {
			return nil, fmt.Errorf("%v is not of shape (batch, heads, length, width)", port)
		}
		heads, _ := port.Type.Shape[1].Const()
		width, _ := port.Type.Shape[3].Const()
		empty, err := tensor.Zeros(port.Type.DType, 1, int(heads), 0, int(width))
		if err != nil {
			return nil, err
		}
		d.cache[port.Name] = empty
	}
	if len(d.cache) == 0 {
		return nil, errors.New(`the model has no cache: no input's name begins with "past"`)
	}
	return d, nil
}

// step reads more tokens, and returns the logits of the one to follow them.
func (d *decoder) step(ctx context.Context, ids []int64) ([]float64, error) {
	inputs, err := d.inputs(ids)
	if err != nil {
		return nil, err
	}
	out, err := d.program.Run(ctx, inputs)
	if err != nil {
		return nil, fmt.Errorf("after %d tokens: %w", d.length, err)
	}
	d.length += len(ids)
	for name := range d.cache {
		_, layer, _ := strings.Cut(name, ".")
		d.cache[name] = out["present."+layer]
	}

	all := out["logits"]
	if all == nil || len(all.Shape()) != 3 {
		return nil, errors.New(`the model gives no "logits" of shape (batch, length, tokens)`)
	}
	last := make([]float64, all.Shape()[2])
	for i := range last {
		last[i] = all.At(all.Len() - len(last) + i).Float()
	}
	return last, nil
}

// inputs returns those that the model takes, since exporters differ.
func (d *decoder) inputs(ids []int64) (tenon.Values, error) {
	positions := make([]int64, len(ids))
	for i := range positions {
		positions[i] = int64(d.length + i)
	}
	rows := map[string][]int64{
		"input_ids":      ids,
		"position_ids":   positions,
		"attention_mask": slices.Repeat([]int64{1}, d.length+len(ids)),
	}
	inputs := tenon.Values{}
	for _, port := range d.program.Inputs() {
		var err error
		switch row := rows[port.Name]; {
		case row != nil:
			inputs[port.Name], err = tensor.New(row, 1, len(row))
		case port.Name == "use_cache_branch":
			inputs[port.Name] = tensor.Vector(d.length > 0)
		case d.cache[port.Name] != nil:
			inputs[port.Name] = d.cache[port.Name]
		default:
			err = fmt.Errorf("there is nothing to give the model as %v", port)
		}
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}
