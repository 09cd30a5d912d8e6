package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A packed is a sequence whose length depends on data, so that no tuple can stand for it. It is
// held as two tensors. Its items share a dtype and a rank, and may differ in their extents.
type packed struct {
	elements *ir.Value    // A vector of every item's elements, end to end.
	shapes   *ir.Value    // An int64 matrix with a row for each item, which is its shape.
	item     types.Tensor // The type of the items. An extent in which they may differ is Any.
}

func (p packed) length() types.Dim { return p.shapes.Shape()[0] }

// ragged reports whether the items may differ in shape.
func (p packed) ragged() bool { return slices.Contains(p.item.Shape, types.Any) }

// isSequence reports whether v is a sequence, packed or not.
func isSequence(v *ir.Value) bool { return v != nil && v.DType() == 0 }

func (im *importer) isPacked(v *ir.Value) bool {
	_, ok := im.packs[v]
	return ok
}

// packedValue returns the value that stands for p in a scope.
func (im *importer) packedValue(p packed) *ir.Value {
	v := ir.NewTuple(p.elements, p.shapes)
	im.packs[v] = p
	return v
}

// itemType returns a type that covers both t, which may be nil, and every item
// of a sequence. It returns nil if t is nil and the sequence is empty.
func (im *importer) itemType(t types.Type, sequence *ir.Value) types.Type {
	if p, ok := im.packs[sequence]; ok {
		return im.covering(t, p.item)
	}
	for _, item := range sequence.Type.(types.Tuple) {
		t = im.covering(t, item)
	}
	return t
}

func (im *importer) covering(a, b types.Type) types.Type {
	if a == nil {
		return b
	}
	t := join(a, b, func(types.Dim, types.Dim) types.Dim { return types.Any })
	if t == nil {
		im.unsupported("a sequence that depends on data must have one rank and one dtype, but holds %v and %v", a, b)
	}
	return t
}

// pack returns a sequence, which may be packed already, as one whose items have the given type.
func (im *importer) pack(sequence *ir.Value, item types.Tensor) packed {
	if p, ok := im.packs[sequence]; ok {
		p.item = item
		return p
	}
	var elements, shapes []*ir.Value
	for _, x := range im.Fields(sequence) {
		elements = append(elements, im.flat(x))
		shapes = append(shapes, im.shapeRow(x.Shape()))
	}
	if len(elements) == 0 {
		return packed{im.zeros(item.DType, zero), im.zeros(tensor.Int64, zero, types.Int(item.Rank())), item}
	}
	return packed{im.concat(0, elements...), im.concat(0, shapes...), item}
}

// packRows returns the sequence of the rows of x.
func (b builder) packRows(x *ir.Value) packed {
	item := types.Tensor{Shape: x.Shape()[1:], DType: x.DType()}
	return packed{b.flat(x), b.stretch(b.shapeRow(item.Shape), x.Shape()[0], types.Int(item.Rank())), item}
}

// shapeRow returns a shape as a matrix of one row.
func (b builder) shapeRow(shape types.Shape) *ir.Value {
	if len(shape) == 0 {
		return b.zeros(tensor.Int64, one, zero)
	}
	return b.unsqueeze(ops.Extents(b.Builder, tensor.Int64, shape), 0)
}

// elementsBefore returns the number of elements in the items before a position.
func (b builder) elementsBefore(p packed, position types.Dim) types.Dim {
	switch {
	case position == p.length():
		return p.elements.Shape()[0]
	case position.Is(0):
		return zero
	case !p.ragged():
		return position.Mul(p.item.Shape.Len())
	}
	sizes := b.reduce(kernel.Product, b.slice(p.shapes, 0, zero, position), 1)
	return b.Bind(b.total(kernel.Sum, sizes))
}

// itemAt returns the item at a position, which is within the sequence.
func (b builder) itemAt(p packed, position types.Dim) *ir.Value {
	shape := slices.Clone(p.item.Shape)
	for axis, d := range shape {
		if d == types.Any {
			shape[axis] = b.Bind(b.pick(b.pick(p.shapes, 0, position), 0, types.Int(axis)))
		}
	}
	return b.reshape(b.slice(p.elements, 0, b.elementsBefore(p, position), shape.Len()), shape...)
}

// inserted returns p with one more item, at a position from 0 to its length.
func (im *importer) inserted(p packed, position types.Dim, x *ir.Value) packed {
	at := im.elementsBefore(p, position)
	return packed{
		elements: im.spliced(p.elements, at, at, im.flat(x)),
		shapes:   im.spliced(p.shapes, position, position, im.shapeRow(x.Shape())),
		item:     im.covering(p.item, x.Type).(types.Tensor),
	}
}

// erased returns p without the item at a position.
func (b builder) erased(p packed, position types.Dim) packed {
	next := position.Add(one)
	return packed{b.spliced(p.elements, b.elementsBefore(p, position), b.elementsBefore(p, next)), b.spliced(p.shapes, position, next), p.item}
}

// spliced returns x with other rows in place of those from begin up to end.
func (b builder) spliced(x *ir.Value, begin, end types.Dim, rows ...*ir.Value) *ir.Value {
	parts := append([]*ir.Value{b.slice(x, 0, zero, begin)}, rows...)
	if rest := x.Shape()[0].Sub(end); !rest.Is(0) {
		parts = append(parts, b.slice(x, 0, end, rest))
	}
	return b.concat(0, parts...)
}

// joinedItems concatenates the items along one of their axes, or stacks them along a new one.
func (im *importer) joinedItems(p packed, axis int, newAxis bool) *ir.Value {
	if p.ragged() {
		return im.joinedOneByOne(p, axis, newAxis)
	}
	rows := im.reshape(p.elements, slices.Concat(types.Shape{p.length()}, p.item.Shape)...)
	if newAxis {
		return im.move(rows, 0, axis)
	}
	axis = im.Axis(axis, p.item.Rank())
	return im.regroup(im.move(rows, 0, axis), axis, 2, p.length().Mul(p.item.Shape[axis]))
}

// joinedOneByOne is joinedItems as a loop, each step of which checks that its item fits the others.
func (im *importer) joinedOneByOne(p packed, axis int, newAxis bool) *ir.Value {
	part := func(position types.Dim) *ir.Value {
		if newAxis {
			return im.unsqueeze(im.itemAt(p, position), axis)
		}
		return im.itemAt(p, position)
	}
	im.AtMost(one, p.length(), "the sequence is empty")
	return im.roll(loop{
		limit:   ops.Extent(im.Builder, tensor.Int64, p.length().Sub(one)),
		carried: []*ir.Value{part(zero)},
		body: func(i *ir.Value, joined []*ir.Value) step {
			return step{carried: []*ir.Value{im.concat(axis, joined[0], part(im.Bind(i).Add(one)))}}
		},
	})[0]
}
