package onnx

import (
	"slices"

	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
)

// TakesAny reports whether any of the weights is named after an input or an initializer of the graph.
func (m *Model) TakesAny(weights map[string]*tensor.Tensor) bool {
	return slices.ContainsFunc(m.graph.Inputs, func(v pb.Value) bool { return weights[v.Name] != nil }) ||
		slices.ContainsFunc(m.graph.Initializers, func(t *pb.Tensor) bool { return weights[t.Name] != nil })
}
