package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/static"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var sequenceFamily = family{title: "Sequences and optionals", converters: map[string]converter{
	"SequenceEmpty": single(func(n *node) *ir.Value {
		n.ignore("dtype")
		return ir.NewTuple()
	}),
	"SequenceConstruct":  single(func(n *node) *ir.Value { return ir.NewTuple(n.all()...) }),
	"SequenceLength":     single(func(n *node) *ir.Value { return ops.Int(tensor.Int64, int64(len(n.sequence(0)))) }),
	"SequenceAt":         single(sequenceAt),
	"SequenceInsert":     single(sequenceInsert),
	"SequenceErase":      single(sequenceErase),
	"SequenceMap":        sequenceMap,
	"SplitToSequence":    single(splitToSequence),
	"ConcatFromSequence": single(concatFromSequence),

	"Optional": single(func(n *node) *ir.Value {
		n.ignore("type")
		return n.arg(0)
	}),
	"OptionalHasElement": single(func(n *node) *ir.Value {
		if n.arg(0) == nil {
			return ops.Int(tensor.Bool, 0)
		}
		return ops.Int(tensor.Bool, 1)
	}),
	"OptionalGetElement": single(func(n *node) *ir.Value {
		if n.arg(0) == nil {
			n.Failf("the optional is empty")
		}
		return n.arg(0)
	}),
}}

// sequence returns the tensors in input i.
func (n *node) sequence(i int) []*ir.Value {
	if v := n.arg(i); v == nil || v.DType() != 0 {
		n.Failf("input %d must be a sequence", i)
	}
	items := n.Fields(n.arg(i))
	if len(items) > static.MaxLen {
		n.Failf("a sequence has %d tensors, and the limit is %d", len(items), static.MaxLen)
	}
	return items
}

// position returns input i as a place from 0 to last in a sequence. It is last if left out.
func (n *node) position(i, length, last int) int {
	given := last
	if v := n.optional(i); v != nil {
		given = n.fixedInt(v, "the position in a sequence")
	}
	if given < -length || given > last {
		n.Failf("position %d is out of range for a sequence of %d", given, length)
	}
	if given < 0 {
		return given + length
	}
	return given
}

func sequenceAt(n *node) *ir.Value {
	items := n.sequence(0)
	alike := len(items) > 0 && !slices.ContainsFunc(items, func(v *ir.Value) bool { return !types.Equal(v.Type, items[0].Type) })
	if alike && n.static.Constant(n.in(1)) == nil {
		return n.lookUp(n.stack(0, items...), n.scalar(n.in(1)), 0)
	}
	return items[n.position(1, len(items), len(items)-1)]
}

func sequenceInsert(n *node) *ir.Value {
	items := n.sequence(0)
	return ir.NewTuple(slices.Insert(items, n.position(2, len(items), len(items)), n.in(1))...)
}

func sequenceErase(n *node) *ir.Value {
	items := n.sequence(0)
	at := n.position(1, len(items), len(items)-1)
	return ir.NewTuple(slices.Delete(items, at, at+1)...)
}

func sequenceMap(n *node) []*ir.Value {
	body, length := n.graph("body"), len(n.sequence(0))
	columns := make([][]*ir.Value, len(n.args))
	for i, arg := range n.args {
		if arg != nil && arg.DType() != 0 {
			columns[i] = slices.Repeat([]*ir.Value{arg}, length)
		} else if columns[i] = n.sequence(i); len(columns[i]) != length {
			n.Failf("the sequences have %d and %d tensors", length, len(columns[i]))
		}
	}
	mapped := make([][]*ir.Value, len(body.Outputs))
	for i := range length {
		var args []*ir.Value
		for _, column := range columns {
			args = append(args, column[i])
		}
		for j, v := range n.subgraph(body, args...) {
			if v == nil || v.DType() == 0 {
				n.Failf("the body must give tensors")
			}
			mapped[j] = append(mapped[j], v)
		}
	}
	results := make([]*ir.Value, len(mapped))
	for j, items := range mapped {
		results[j] = ir.NewTuple(items...)
	}
	return results
}

func splitToSequence(n *node) *ir.Value {
	x, sizes := n.in(0), n.optional(1)
	axis, keep := n.axis(0, x.Rank()), n.flag("keepdims", true)
	if sizes != nil && sizes.Rank() > 0 {
		return ir.NewTuple(n.cut(x, axis, n.extents(sizes, "the sizes"))...)
	}
	total, each := x.Shape()[axis], one
	if sizes != nil {
		each = n.extent(sizes, "the size")
		n.AtMost(one, each, "the size must be positive")
	}
	count := n.fixedDim(total.CeilDiv(each), "the length of the sequence")
	if count < 0 || count > static.MaxLen {
		n.Failf("the sequence would have %d tensors, and the limit is %d", count, static.MaxLen)
	}
	items := make([]*ir.Value, count)
	for i := range items {
		begin := each.Mul(types.Int(i))
		if items[i] = n.slice(x, axis, begin, types.Min(each, total.Sub(begin))); sizes == nil && !keep {
			items[i] = n.squeeze(items[i], axis)
		}
	}
	return ir.NewTuple(items...)
}

func concatFromSequence(n *node) *ir.Value {
	if n.require("axis"); n.flag("new_axis", false) {
		return n.stack(n.int("axis", 0), n.sequence(0)...)
	}
	return n.concat(n.int("axis", 0), n.sequence(0)...)
}
