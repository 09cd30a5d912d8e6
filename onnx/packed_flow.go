package onnx

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// This file takes sequences through loops and branches that change their lengths. Those can carry
// only tensors, so each sequence crosses as the two tensors of a [packed].

// A crossing describes the values that cross the boundary of a loop or a
// branch: those that a loop carries from step to step, or that either arm
// gives.
type crossing struct {
	*importer
	outside   int          // The symbols that were made before the loop or the branch.
	sequences []bool       // Whether each value is a sequence.
	items     []types.Type // The type of each sequence's items, or nil if it has never had one.
}

func (im *importer) newCrossing(outside int, values []*ir.Value) *crossing {
	c := &crossing{importer: im, outside: outside, items: make([]types.Type, len(values))}
	for _, v := range values {
		c.sequences = append(c.sequences, isSequence(v))
	}
	c.widen(values)
	return c
}

// widen makes the items' types cover another list of the values, and reports whether any has changed.
func (c *crossing) widen(values []*ir.Value) (changed bool) {
	if len(values) != len(c.sequences) {
		c.Failf("want %d values, got %d", len(c.sequences), len(values))
	}
	for i, v := range values {
		if v == nil || isSequence(v) != c.sequences[i] {
			c.unsupported("whether value %d is a tensor, a sequence or empty must not depend on data", i)
		}
		if !c.sequences[i] {
			continue
		}
		item := c.itemType(c.items[i], v)
		if item == nil {
			continue
		}
		item = types.MapDims(item, func(d types.Dim) types.Dim { return seenOutside(d, c.outside) })
		changed = changed || c.items[i] == nil || !types.Equal(item, c.items[i])
		c.items[i] = item
	}
	return changed
}

// flatten returns the values as tensors. A sequence that is always empty needs none.
func (c *crossing) flatten(values []*ir.Value) (tensors []*ir.Value) {
	for i, v := range values {
		switch {
		case !c.sequences[i]:
			tensors = append(tensors, v)
		case c.items[i] != nil:
			p := c.pack(v, c.items[i].(types.Tensor))
			tensors = append(tensors, c.opaqueRows(p.elements), c.opaqueRows(p.shapes))
		}
	}
	return tensors
}

// opaqueRows replaces a constant number of rows in x's type by a symbol. A
// loop's body is first built for the types that the loop begins with. If a
// sequence were known to be empty then, a body that reads an item from it would
// fail to build.
func (im *importer) opaqueRows(x *ir.Value) *ir.Value {
	rows := x.Shape()[0]
	if _, constant := rows.Const(); !constant {
		return x
	}
	return im.reshape(x, x.Shape().With(0, im.named(rows))...)
}

// restore undoes flatten. Any further tensors follow the values.
func (c *crossing) restore(tensors []*ir.Value) (values []*ir.Value) {
	for i, item := range c.items {
		switch {
		case !c.sequences[i]:
			values = append(values, tensors[0])
			tensors = tensors[1:]
		case item == nil:
			values = append(values, ir.NewTuple())
		default:
			values = append(values, c.packedValue(packed{tensors[0], tensors[1], item.(types.Tensor)}))
			tensors = tensors[2:]
		}
	}
	return append(values, tensors...)
}

// errWidened abandons a loop that has been built for too narrow a type of item.
var errWidened = errors.New("the items of a sequence have changed their type")

// rollSequences is like roll, for a loop that carries sequences. It builds the loop again whenever
// a step turns out to add an item that the types so far do not cover.
func (im *importer) rollSequences(l loop) []*ir.Value {
	c := im.newCrossing(im.module.Symbols, l.carried)
	// The first step shows what an empty sequence will hold, even if later steps read its items.
	// Any error in it that matters comes up again below.
	_, _ = im.try(func() *ir.Value {
		c.widen(l.body(ops.Int(tensor.Int64, 0), l.carried).carried)
		return ir.NewTuple()
	})
	flat := l
	flat.body = func(i *ir.Value, state []*ir.Value) step {
		s := l.body(i, c.restore(state))
		if c.widen(s.carried) {
			im.Failf("%w", errWidened)
		}
		s.carried = c.flatten(s.carried)
		return s
	}
	for {
		results, err := im.attempt(func() []*ir.Value {
			flat.carried = c.flatten(l.carried)
			return c.restore(im.roll(flat))
		})
		if err == nil {
			return results
		}
		if !errors.Is(err, errWidened) {
			im.rethrow(err)
		}
	}
}

// An arm is one side of a branch, with the outputs of its graph.
type arm struct {
	block   *ir.Block
	outputs []*ir.Value
}

// chooseSequences is like choose, for arms whose sequences may differ in length, and returns the
// outputs. Outside is the number of symbols that were made before the arms.
func (im *importer) chooseSequences(condition *ir.Value, then, otherwise arm, outside int) []*ir.Value {
	c := im.newCrossing(outside, then.outputs)
	c.widen(otherwise.outputs)
	flattened := func(a arm) *ir.Block {
		block := im.Block(func() *ir.Value { return ir.NewTuple(c.flatten(a.outputs)...) })
		block.Bindings = slices.Concat(a.block.Bindings, block.Bindings)
		return block
	}
	result := im.choose(condition, flattened(then), flattened(otherwise))
	if result == nil {
		return nil
	}
	return c.restore(im.Fields(result))
}
