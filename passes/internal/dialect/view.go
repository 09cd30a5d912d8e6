package dialect

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/strided"
)

// DeviceOf returns the device that a tensor was allocated on, or "" for the program's own.
func DeviceOf(tensor *ir.Value) string {
	if !memory.AllocTensor.Is(tensor) {
		return ""
	}
	a, _ := memory.AllocStorage.Match(tensor.Args[0])
	return a.Device
}

// SameLayout reports whether two tensors or views have their elements at the same places in their roots.
func SameLayout(a, b *ir.Value) bool {
	_, v := RootAndLayout(a)
	_, w := RootAndLayout(b)
	return v.Same(w)
}

// ViewLayout returns the layout of a memory.view within its operand.
func ViewLayout(v *ir.Value) strided.Layout {
	return strided.Layout{Offset: memory.DimOf(v.Args[1]), Shape: v.Shape(), Strides: memory.ShapeOf(v.Args[3])}
}

// RootAndLayout returns the root of v, and the layout of v within it.
func RootAndLayout(v *ir.Value) (*ir.Value, strided.Layout) {
	if !memory.View.Is(v) {
		return v, strided.Dense(v.Shape())
	}
	w := ViewLayout(v)
	for v = v.Args[0]; memory.View.Is(v); v = v.Args[0] {
		w.Offset = w.Offset.Add(memory.DimOf(v.Args[1]))
	}
	return v, w
}

// RootTensor returns the tensor beneath all the views of v.
func RootTensor(v *ir.Value) *ir.Value {
	for memory.View.Is(v) {
		v = v.Args[0]
	}
	return v
}
