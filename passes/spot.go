package passes

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The methods in this file write the memory dialect for manifest-alloc.

// Operands that every allocation shares, as atoms may be.
var atStart, aligned = ir.NewDim(types.Int(0)), ir.NewDim(types.Int(alignment))

// list returns dimensions as an operand, sharing one of the last few if it can.
func (l *lowerer) list(dims types.Shape) *ir.Value {
	for _, list := range l.lists {
		if list != nil && slices.EqualFunc(list.Args, dims, func(v *ir.Value, d types.Dim) bool { return memory.DimOf(v) == d }) {
			return list
		}
	}
	copy(l.lists[1:], l.lists[:])
	l.lists[0] = ir.NewList(dims)
	return l.lists[0]
}

// allocate returns the tensor that a buffer is, allocating it here if this is its first use.
func (l *lowerer) allocate(buf *buffer) *ir.Value {
	if buf.value != nil {
		return buf.value
	}
	shape := l.list(buf.Shape)
	if buf.result > 0 {
		buf.value = memory.Result.Call(l.Builder, memory.ResultAttrs{DType: buf.DType}, ir.NewDim(types.Int(buf.result-1)), shape)
	} else {
		storage := newStorage(l.Builder, buf.device, buf.Bytes())
		buf.value = memory.AllocTensor.Call(l.Builder, memory.TensorAttrs{DType: buf.DType}, storage, atStart, shape)
	}
	buf.value.Name = buf.name
	return buf.value
}

func newStorage(b *ir.Builder, device string, size types.Dim) *ir.Value {
	return memory.AllocStorage.Call(b, memory.StorageAttrs{Device: device}, ir.NewDim(size), aligned)
}

func scratchType(size types.Dim) types.Tensor {
	return types.Tensor{Shape: types.Shape{size}, DType: tensor.Uint8}
}

// tensor returns a tensor for the elements at s.
func (l *lowerer) tensor(s *spot) *ir.Value {
	base := l.allocate(s.buffer)
	switch {
	case s.named != nil:
		return s.named
	case s.same(denseWindow(s.Shape)):
		return base
	case s.field != nil:
		return memory.Field.Call(l.Builder, s.field.FieldAttrs, l.tensor(&spot{buffer: s.buffer, window: s.field.backing}))
	}
	return memory.View.Of(l.Builder, base, ir.NewDim(s.offset), l.list(s.shape), l.list(s.strides))
}

// like returns a new dense spot, on a device, for elements like those at s.
func like(s *spot, device string) *spot {
	return (&buffer{Tensor: types.Tensor{Shape: s.shape, DType: s.DType}, device: device}).whole()
}

// put copies the elements at from to to, unless they are there already, and returns to.
func (l *lowerer) put(from, to *spot) *spot {
	if to.holds(from) {
		return to
	}
	if from = l.on(from, to.device); !slices.Equal(from.shape, to.shape) {
		// Checks have shown the extents to be equal, although they are written differently.
		from = &spot{buffer: from.buffer, window: window{from.offset, to.shape, from.strides}}
	}
	source := l.tensor(from)
	memory.Invoke.Of(l.Builder, copyKernel(l.Builder, source.Type), ir.NewTuple(source), ir.NewTuple(l.tensor(to)))
	return to
}

// dense returns s, or a copy of it if it is not dense.
func (l *lowerer) dense(s *spot) *spot {
	if s.isDense() {
		return s
	}
	return l.put(s, like(s, s.device))
}

// on returns s, or a copy of it if it is not on the device.
func (l *lowerer) on(s *spot, device string) *spot {
	if s.device == device || s.everywhere {
		return s
	}
	moved := like(s, device)
	memory.Copy.Of(l.Builder, l.tensor(l.dense(s)), l.tensor(moved))
	return moved
}
