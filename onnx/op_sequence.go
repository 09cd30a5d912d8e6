package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/static"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var sequenceOperators = operatorTable{title: "Sequences and optionals", converters: map[string]converter{
	"SequenceEmpty": single(func(n *node) *ir.Value {
		n.ignore("dtype")
		return ir.NewTuple()
	}),
	"SequenceConstruct":  single(func(n *node) *ir.Value { return ir.NewTuple(n.all()...) }),
	"SequenceLength":     single(func(n *node) *ir.Value { return ops.Extent(n.Builder, tensor.Int64, n.length(0)) }),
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

// sequence returns the tensors in input i, which must not be packed.
func (n *node) sequence(i int) []*ir.Value {
	if !isSequence(n.arg(i)) {
		n.Failf("input %d must be a sequence", i)
	}
	items := n.Fields(n.arg(i))
	if len(items) > static.MaxLen {
		n.Failf("a sequence has %d tensors, and the limit is %d", len(items), static.MaxLen)
	}
	return items
}

// length returns the length of the sequence that is input i.
func (n *node) length(i int) types.Dim {
	if p, ok := n.packs[n.arg(i)]; ok {
		return p.length()
	}
	return types.Int(len(n.sequence(i)))
}

// packedInput returns input i packed, if it is a sequence that is not known to be empty.
func (n *node) packedInput(i int) (packed, bool) {
	if n.length(i).Is(0) && !n.isPacked(n.arg(i)) {
		return packed{}, false
	}
	return n.pack(n.arg(i), n.itemType(nil, n.arg(i)).(types.Tensor)), true
}

// indexedAtRunTime returns the first input packed, if it is so already, or if it has to be because the
// position that is input i depends on data.
func (n *node) indexedAtRunTime(i int) (packed, bool) {
	position := n.optional(i)
	byData := position != nil && n.static.Constant(position) == nil && n.trace("the position", []*ir.Value{position}) == nil
	if !byData && !n.isPacked(n.arg(0)) {
		return packed{}, false
	}
	return n.packedInput(0)
}

// packedPosition is like position, for a packed sequence.
func (n *node) packedPosition(i int, length, last types.Dim) types.Dim {
	const what = "the position in a sequence"
	if n.optional(i) == nil {
		return n.natural(last, what)
	}
	given := n.cast(n.scalar(n.in(i)), tensor.Int64)
	position := n.extent(n.belowZero(given, n.add(given, n.dimLike(given, length))), what)
	n.AtMost(position, last, what+" is out of range")
	return position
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
	if !n.isPacked(n.arg(0)) && n.static.Constant(n.in(1)) == nil {
		items := n.sequence(0)
		unlike := func(v *ir.Value) bool { return !types.Equal(v.Type, items[0].Type) }
		if len(items) > 0 && !slices.ContainsFunc(items, unlike) {
			return n.lookUp(n.stack(0, items...), n.scalar(n.in(1)), 0)
		}
	}
	if p, ok := n.indexedAtRunTime(1); ok {
		return n.itemAt(p, n.packedPosition(1, p.length(), p.length().Sub(one)))
	}
	items := n.sequence(0)
	return items[n.position(1, len(items), len(items)-1)]
}

func sequenceInsert(n *node) *ir.Value {
	if p, ok := n.indexedAtRunTime(2); ok {
		return n.packedValue(n.inserted(p, n.packedPosition(2, p.length(), p.length()), n.in(1)))
	}
	items := n.sequence(0)
	return ir.NewTuple(slices.Insert(items, n.position(2, len(items), len(items)), n.in(1))...)
}

func sequenceErase(n *node) *ir.Value {
	if p, ok := n.indexedAtRunTime(1); ok {
		return n.packedValue(n.erased(p, n.packedPosition(1, p.length(), p.length().Sub(one))))
	}
	items := n.sequence(0)
	at := n.position(1, len(items), len(items)-1)
	return ir.NewTuple(slices.Delete(items, at, at+1)...)
}

func sequenceMap(n *node) []*ir.Value {
	if slices.ContainsFunc(n.args, n.isPacked) {
		return mapPacked(n)
	}
	body := n.graph("body")
	length := len(n.sequence(0))
	columns := make([][]*ir.Value, len(n.args))
	for i, arg := range n.args {
		if arg != nil && arg.DType() != 0 {
			columns[i] = slices.Repeat([]*ir.Value{arg}, length)
			continue
		}
		columns[i] = n.sequence(i)
		if len(columns[i]) != length {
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

// mapPacked is SequenceMap as a loop, which appends to a sequence for each output.
func mapPacked(n *node) []*ir.Value {
	body := n.graph("body")
	length := n.length(0)
	sequences := map[int]packed{}
	for i, arg := range n.args {
		if !isSequence(arg) {
			continue
		}
		n.Equal(n.length(i), length, "the sequences differ in length")
		p, ok := n.packedInput(i)
		if !ok {
			return slices.Repeat([]*ir.Value{ir.NewTuple()}, len(body.Outputs))
		}
		sequences[i] = p
	}
	return n.rollSequences(loop{
		limit:   ops.Extent(n.Builder, tensor.Int64, length),
		carried: slices.Repeat([]*ir.Value{ir.NewTuple()}, len(body.Outputs)),
		body: func(i *ir.Value, mapped []*ir.Value) step {
			args := slices.Clone(n.args)
			position := n.Bind(i)
			for j := range args {
				if p, ok := sequences[j]; ok {
					args[j] = n.itemAt(p, position)
				}
			}
			var s step
			for j, v := range n.subgraph(body, args...) {
				s.carried = append(s.carried, n.appended(mapped[j], v))
			}
			return s
		},
	})
}

// appended returns a sequence, packed or not, with x at its end.
func (im *importer) appended(sequence, x *ir.Value) *ir.Value {
	if x == nil || isSequence(x) {
		im.Failf("the body must give tensors")
	}
	if p, ok := im.packs[sequence]; ok {
		return im.packedValue(im.inserted(p, p.length(), x))
	}
	return ir.NewTuple(append(im.Fields(sequence), x)...)
}

func splitToSequence(n *node) *ir.Value {
	x := n.in(0)
	sizes := n.optional(1)
	axis := n.axis(0, x.Rank())
	keep := n.flag("keepdims", true)
	if sizes != nil && sizes.Rank() > 0 {
		return ir.NewTuple(n.splitBySizes(x, axis, n.extents(sizes, "the sizes"))...)
	}
	total := x.Shape()[axis]
	each := one
	if sizes != nil {
		each = n.extent(sizes, "the size")
		n.AtMost(one, each, "the size must be positive")
	}
	const what = "the length of the sequence"
	if _, fixed := total.Const(); !fixed && each.Is(1) && n.trace(what, nil, total) == nil {
		rows := n.move(x, axis, 0)
		if keep || sizes != nil {
			rows = n.unsqueeze(rows, axis+1)
		}
		return n.packedValue(n.packRows(rows))
	}
	count := n.fixedDim(total.CeilDiv(each), what)
	if count < 0 || count > static.MaxLen {
		n.Failf("the sequence would have %d tensors, and the limit is %d", count, static.MaxLen)
	}
	items := make([]*ir.Value, count)
	for i := range items {
		begin := each.Mul(types.Int(i))
		items[i] = n.slice(x, axis, begin, types.Min(each, total.Sub(begin)))
		if sizes == nil && !keep {
			items[i] = n.squeeze(items[i], axis)
		}
	}
	return ir.NewTuple(items...)
}

func concatFromSequence(n *node) *ir.Value {
	n.require("axis")
	axis := n.int("axis", 0)
	newAxis := n.flag("new_axis", false)
	if p, ok := n.packs[n.arg(0)]; ok {
		return n.joinedItems(p, axis, newAxis)
	}
	if newAxis {
		return n.stack(axis, n.sequence(0)...)
	}
	return n.joined(axis, n.sequence(0))
}
