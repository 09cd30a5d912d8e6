// Command extend adds an operator and a pass to Tenon, from outside its packages.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type gateAttrs struct {
	Slope float64
}

// gate splits the last axis in two, and scales the first half by a sigmoid of the second. Defining
// it is all that the parser, inference, the planner and every back end need.
var gate = ir.Define(ir.OpDef[gateAttrs]{
	Name:     "example.gate",
	Doc:      "The first half of the last axis, times sigmoid(slope * the second half).",
	Operands: []string{"data"},
	Defaults: gateAttrs{Slope: 1},
	Relation: func(c *ir.Checker, _ gateAttrs, args []*ir.Value) types.Type {
		x := c.Ranked(args[0], "the data", 1, ir.MaxRank)
		last, two := x.Rank()-1, types.Int(2)
		half := x.Shape[last].FloorDiv(two)
		// If the extent is symbolic, this becomes a check that runs when it is known.
		c.Equal(x.Shape[last], half.Mul(two), "the last axis must be even")
		return types.Tensor{Shape: x.Shape.With(last, half), DType: x.DType}
	},
	Lower: func(b *ir.Builder, a gateAttrs, args []*ir.Value) *ir.Value {
		x := args[0]
		half := x.Shape()[x.Rank()-1].FloorDiv(types.Int(2))
		values, gates := ops.Sliced(b, x, -1, types.Int(0), half), ops.Sliced(b, x, -1, half, half)
		gates = ops.Multiply.Of(b, gates, ops.Float(x.DType(), a.Slope))
		return ops.Multiply.Of(b, values, ops.Sigmoid.Of(b, gates))
	},
})

// cancelNegations rewrites -(-x) as x, which is exact.
var cancelNegations = passes.Pass{Name: "cancel-negations", Run: func(m *ir.Module, _ passes.Config) error {
	negates := func(v *ir.Value) bool { return v.Operator() != nil && v.Operator().Scalar == kernel.Neg }
	return ir.Rewrite(m, func(_ *ir.Builder, v *ir.Value) *ir.Value {
		if negates(v) && negates(v.Args[0]) {
			return v.Args[0].Args[0]
		}
		return nil
	})
}}

const source = `
def @main(%x: Tensor[(n), float32]) {
  negative(negative(example.gate(%x, slope=2f)))
}`

func main() {
	if err := run(os.Stdout, tensor.Vector[float32](2, 4, 0, 100)); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, x *tensor.Tensor) error {
	pipeline := passes.Pipeline()
	at := slices.IndexFunc(pipeline, func(p passes.Pass) bool { return p.Name == "simplify" })
	pipeline = slices.Insert(pipeline, at, cancelNegations)

	// Poison makes a pass that lets a kernel read dead memory give NaN, and not a plausible number.
	program, err := tenon.LoadBytes("gate.relay", []byte(source), tenon.WithPasses(pipeline), tenon.WithPoison())
	if err != nil {
		return err
	}
	defer program.Close()
	out, err := program.Run(context.Background(), tenon.Values{"x": x})
	if err != nil {
		return err
	}
	y, err := tensor.Data[float32](out["output0"])
	fmt.Fprintf(w, "%s gives %v, which is %.3f\n", gate.Name, program.Outputs()[0].Type, y)
	return err
}
