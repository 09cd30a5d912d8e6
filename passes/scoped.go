package passes

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
)

// lowerScoped turns the scoped allocations that manifest-alloc made into the views that they are.
func lowerScoped(m *ir.Module, _ Config) error {
	if !applies(m, memory.Concat.Operator) && !applies(m, memory.PaddedConcat.Operator) {
		return nil
	}
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !inDialect(v) || v.Operator().Primitive {
			return nil
		}
		return b.Expand(v.Expr.(*ir.Apply), v.Args...)
	}, dropWholeView)
}

// dropWholeView removes a view that shows all of a tensor as it is.
func dropWholeView(_ *ir.Builder, v *ir.Value) *ir.Value {
	if memory.View.Is(v) && memory.AllocTensor.Is(v.Args[0]) && viewWindow(v).same(denseWindow(v.Args[0].Shape())) {
		return v.Args[0]
	}
	return nil
}

// viewWindow returns the window that a memory.view opens on its operand.
func viewWindow(v *ir.Value) window {
	return window{memory.DimOf(v.Args[1]), v.Shape(), memory.ShapeOf(v.Args[3])}
}

// rooted returns the tensor beneath any views, and the window that v opens on it.
func rooted(v *ir.Value) (*ir.Value, window) {
	if !memory.View.Is(v) {
		return v, denseWindow(v.Shape())
	}
	w := viewWindow(v)
	for v = v.Args[0]; memory.View.Is(v); v = v.Args[0] {
		w.offset = w.offset.Add(memory.DimOf(v.Args[1]))
	}
	return v, w
}

func rootTensor(v *ir.Value) *ir.Value {
	for memory.View.Is(v) {
		v = v.Args[0]
	}
	return v
}
