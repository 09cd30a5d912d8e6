package lowering

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// A buffer is a dense tensor of the lowered program.
type buffer struct {
	types.Tensor
	name   string
	device string    // "" for the program's own.
	result int       // One more than the index of the caller's buffer that it is, or 0.
	value  *ir.Value // Nil until it is allocated, which is when it is first needed.
	// everywhere marks a constant, which a kernel on any device may read.
	everywhere bool
}

// A location is where in a buffer a value's elements are.
type location struct {
	*buffer
	strided.Layout
	field *field    // Set if it is a part of a concatenation.
	named *ir.Value // Set if the lowered program has a tensor for it already.
}

// A field says which slice of a concatenation a location is. The backing is the concatenation's layout.
type field struct {
	backing strided.Layout
	memory.FieldAttrs
}

// whole returns the location of all of b, in row-major order.
func (b *buffer) whole() *location { return &location{buffer: b, Layout: strided.Dense(b.Shape)} }

// holds reports whether other is the same elements of the same buffer.
func (s *location) holds(other *location) bool {
	return other != nil && s.buffer == other.buffer && s.Same(other.Layout)
}
