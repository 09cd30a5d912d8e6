package text

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/types"
)

// withLastRowOnly returns the usual passes, after one that makes a decoder give only the logits of its last
// token. They are the first result of @main.
//
// A decoder gives a row of logits for each token that it reads, and a row may take a tenth of a token's work
// and half a megabyte. The new pass only slices the result. The pass trim then moves that slice back through the
// product that gives the logits, and through most of the last layer.
func withLastRowOnly() []passes.Pass {
	lastRow := func(m *ir.Module, _ passes.Config) error {
		main := m.Def(ir.Main).Fn
		tail, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
			b.Span = main.Body.Span
			results := slices.Clone(b.Fields(main.Body.Result))
			results[0] = lastRowOf(b, results[0])
			return ir.NewTuple(results...)
		})
		if err != nil {
			return err
		}
		main.Result = nil // The declared type no longer holds.
		main.Body.Bindings = append(main.Body.Bindings, tail.Bindings...)
		main.Body.Result = tail.Result
		return passes.Infer(m)
	}
	return slices.Insert(passes.Pipeline(), 0, passes.Pass{Name: "last-row", Run: lastRow})
}

// lastRowOf slices logits of the shape (batch, tokens, vocabulary). Any others are left whole.
func lastRowOf(b *ir.Builder, logits *ir.Value) *ir.Value {
	if logits.Rank() != 3 {
		return logits
	}
	one := types.Int(1)
	return ops.Sliced(b, logits, 1, logits.Shape()[1].Sub(one), one)
}
