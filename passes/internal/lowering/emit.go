package lowering

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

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
		storage := dialect.NewStorage(l.Builder, buf.device, buf.Bytes())
		buf.value = memory.AllocTensor.Call(l.Builder, memory.TensorAttrs{DType: buf.DType}, storage, dialect.ZeroOffset, shape)
	}
	buf.value.Name = buf.name
	return buf.value
}

// tensor returns a tensor for the elements at s.
func (l *lowerer) tensor(s *location) *ir.Value {
	base := l.allocate(s.buffer)
	switch {
	case s.named != nil:
		return s.named
	case s.Same(strided.Dense(s.buffer.Shape)):
		return base
	case s.field != nil:
		backing := l.tensor(&location{buffer: s.buffer, Layout: s.field.backing})
		return l.Emit(memory.Field.With(s.field.FieldAttrs), types.Tensor{Shape: s.Shape, DType: s.DType}, backing)
	}
	return memory.View.Of(l.Builder, base, ir.NewDim(s.Offset), l.list(s.Shape), l.list(s.Strides))
}

// like returns the whole of a new buffer on a device, with the shape and the dtype of s.
func like(s *location, device string) *location {
	return (&buffer{Tensor: types.Tensor{Shape: s.Shape, DType: s.DType}, device: device}).whole()
}

// put copies elements from one location to another, unless they are there already. It returns the second.
func (l *lowerer) put(from, to *location) *location {
	if to.holds(from) {
		return to
	}
	from = l.on(from, to.device)
	if !slices.Equal(from.Shape, to.Shape) {
		// Checks have shown the extents to be equal, although they are written differently.
		from = &location{buffer: from.buffer, Layout: strided.Layout{Offset: from.Offset, Shape: to.Shape, Strides: from.Strides}}
	}
	source := l.tensor(from)
	memory.Invoke.Of(l.Builder, fused.CopyKernel(l.Builder, source.Type), ir.NewTuple(source), ir.NewTuple(l.tensor(to)))
	return to
}

// dense returns s, or a copy of it if it is not dense.
func (l *lowerer) dense(s *location) *location {
	if s.IsDense() {
		return s
	}
	return l.put(s, like(s, s.device))
}

// on returns s, or a copy of it if it is not on the device.
func (l *lowerer) on(s *location, device string) *location {
	if s.device == device || s.everywhere {
		return s
	}
	moved := like(s, device)
	memory.Copy.Of(l.Builder, l.tensor(l.dense(s)), l.tensor(moved))
	return moved
}
