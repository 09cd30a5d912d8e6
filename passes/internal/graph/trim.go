package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// Trim computes only the rows that are read. Where every reader of a value takes the same slice of
// it, the slice moves to its operands: so a transformer that ends by taking one token runs most of
// its last layer on that token alone. It is exact.
func Trim(m *ir.Module, _ env.Env) error {
	if !match.Applies(m, ops.ViewSlice.Operator) {
		return nil
	}
	t := trimmer{wanted: map[*ir.Value]demand{}, plans: map[*ir.Value][]part{}}
	for _, def := range m.Defs {
		t.survey(def.Fn.Body)
	}
	if !t.saves {
		return nil
	}
	trimmed := map[*ir.Value]*ir.Value{}
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if plan := t.plans[v]; plan != nil {
			trimmed[v] = rebuild(b, v, t.wanted[v].part, plan, trimmed)
		} else if ops.ViewSlice.Is(v) {
			return trimmed[v.Args[0]]
		}
		return nil
	})
}

// A part is a run of elements along an axis. The zero part stands for the whole tensor.
type part struct {
	some          bool
	axis          int
	begin, extent types.Dim
}

func (p part) along(axis int) part { return part{true, axis, p.begin, p.extent} }

// A demand is the part of a value that all its readers take, and the block that they are in.
type demand struct {
	part
	block *ir.Block
}

type trimmer struct {
	wanted map[*ir.Value]demand
	plans  map[*ir.Value][]part // For a value that is to be trimmed, the part of each operand.
	saves  bool                 // Whether any of those is more than a view.
}

// survey finds the demand on each value, and plans those that can be trimmed. It visits readers before
// what they read.
func (t *trimmer) survey(block *ir.Block) {
	for leaf := range block.Result.Leaves() {
		t.wanted[leaf] = demand{}
	}
	for _, v := range slices.Backward(block.Bindings) {
		var parts []part
		if w := t.wanted[v]; w.some && w.block == block && match.IsPure(v) && v.Annotation == nil {
			parts = operandParts(v, w.part)
		}
		if parts != nil {
			t.plans[v] = parts
			t.saves = t.saves || !match.IsView(v)
		} else if p := smallSlice(v); p.some {
			parts = []part{p}
		}
		for i, arg := range v.Args {
			var w demand
			if parts != nil {
				w = demand{parts[i], block}
			}
			for leaf := range arg.Leaves() {
				if earlier, seen := t.wanted[leaf]; !seen {
					t.wanted[leaf] = w
				} else if earlier != w {
					t.wanted[leaf] = demand{}
				}
			}
		}
		for _, inner := range v.Blocks() {
			t.survey(inner)
		}
	}
}

// smallSlice returns the part that v takes, if it is a slice of at most half an axis. A larger slice saves
// too little, since trimming may separate scalar operators from the kernel that they would fuse with.
func smallSlice(v *ir.Value) part {
	a, ok := ops.ViewSlice.Match(v)
	if !ok || a.Step != 1 {
		return part{}
	}
	whole := v.Args[0].Shape()[a.Axis]
	if whole.Is(1) || !a.Extent.AtMost(types.Int(1)) && !a.Extent.Add(a.Extent).AtMost(whole) {
		return part{}
	}
	// Other symbols may not be defined yet where the operands are.
	known := slices.Collect(whole.Symbols())
	for _, name := range slices.AppendSeq(slices.Collect(a.Begin.Symbols()), a.Extent.Symbols()) {
		if !slices.Contains(known, name) {
			return part{}
		}
	}
	return part{true, a.Axis, a.Begin, a.Extent}
}

// operandParts returns what a part of v needs of each operand, or nil if v is better left whole.
func operandParts(v *ir.Value, p part) []part {
	if a, ok := ops.ViewTranspose.Match(v); ok {
		return []part{p.along(a.Axes[p.axis])}
	}
	if ops.ViewReshape.Is(v) {
		return reshapedPart(v.Shape(), v.Args[0].Shape(), p)
	}
	shapes := match.OperandShapes(v)
	axis := kernel.Aligned(p.axis, v.Rank(), shapes)
	ok := match.ScalarOp(v) != 0
	// A kernel that checks indices stays whole, so that a bad one is reported wherever it is.
	if f := v.Family(); f != nil && !f.Traits().MayFail {
		axis, ok = kernel.AxisOf(f, p.axis, v.Rank(), shapes)
	}
	if !ok || axis.Window != nil {
		return nil
	}
	parts := make([]part, len(shapes))
	for i, along := range axis.Operands {
		switch {
		case along == kernel.Whole:
		case shapes[i][along] == v.Shape()[p.axis]:
			parts[i] = p.along(along)
		case !shapes[i][along].Is(1): // It may or may not be broadcast.
			return nil
		}
	}
	return parts
}

// reshapedPart passes p through a reshape, if its axis leads a group on both sides.
func reshapedPart(from, to types.Shape, p part) []part {
	for _, g := range strided.Regroup(from, to) {
		if len(g.From) == 0 || len(g.To) == 0 || g.From[0] != p.axis {
			continue
		}
		unit := from.Permute(g.From[1:]).Len()
		step := to.Permute(g.To[1:]).Len()
		begin, exact := p.begin.Mul(unit).Quotient(step)
		if extent, ok := p.extent.Mul(unit).Quotient(step); ok && exact {
			return []part{{true, g.To[0], begin, extent}}
		}
	}
	return nil
}

// rebuild returns a part of v, from the parts of its operands.
func rebuild(b *ir.Builder, v *ir.Value, own part, plan []part, trimmed map[*ir.Value]*ir.Value) *ir.Value {
	args := slices.Clone(v.Args)
	for i, p := range plan {
		if x := trimmed[args[i]]; x != nil {
			args[i] = x
		} else if p.some {
			args[i] = ops.Sliced(b, args[i], p.axis, p.begin, p.extent)
		}
	}
	if ops.ViewReshape.Is(v) {
		return ops.Reshaped(b, args[0], v.Shape().With(own.axis, own.extent)...)
	}
	return match.Reapply(b, v, args...)
}
