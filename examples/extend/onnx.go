package main

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
)

// In an ONNX model, a node of the type Gate in the domain com.example stands for the operator.
func init() {
	onnx.Register("com.example", "Gate", func(b *ir.Builder, n onnx.Node) []*ir.Value {
		attrs := gateAttrs{Slope: n.Float("slope", 1)}
		return []*ir.Value{gate.Call(b, attrs, n.Input(0))}
	})
}
