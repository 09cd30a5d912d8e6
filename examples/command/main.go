// Command command is the tenon command with one more operator, which Relay text calls example.cube
// and an ONNX model calls Cube, in the domain com.example. Every subcommand knows it:
//
//	go run . run cube.relay
package main

import (
	"github.com/tenon/tenon/cli"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/ops"
)

var cube = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "example.cube",
	Doc:      "The third power of each element.",
	Operands: []string{"data"},
	Lower: func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
		x := args[0]
		return ops.Multiply.Of(b, ops.Multiply.Of(b, x, x), x)
	},
})

func init() {
	onnx.Register("com.example", "Cube", func(b *ir.Builder, n onnx.Node) []*ir.Value {
		return []*ir.Value{cube.Of(b, n.Input(0))}
	})
}

func main() { cli.Main() }
