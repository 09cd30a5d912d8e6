package planning

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A concatenation is given up only to save a share of the peak, and some bytes, since either remedy costs time.
const (
	leastShare  = 8 // As a denominator.
	leastSaving = 256 << 10
)

// Concats keeps a concatenation from being made in place, where that would raise the peak.
//
// In place, all of it is allocated as soon as its first part is computed. If the rest comes much later, as
// with the skip connections of a U-Net, those bytes lie unwritten meanwhile. There are two remedies:
//
//   - If only a convolution reads it, that reads the two parts where they are, and adds the results.
//   - Otherwise the first part gets a buffer of its own, and is copied when the rest is ready.
//
// It estimates the bytes that are live at each binding, at typical dimensions, and applies the remedy that
// lowers the peak most, for as long as one is worth it. It is exact but for the rounding of sums.
func Concats(m *ir.Module, _ env.Env) error {
	main := m.Def(ir.Main)
	if main == nil || !slices.ContainsFunc(main.Fn.Body.Bindings, ops.TensorConcat.Is) {
		return nil
	}
	f := measureFootprint(main.Fn.Body, samples(m)[0])
	chosen := chooseRemedies(f.loads(), f.remedies())
	if len(chosen) == 0 {
		return nil
	}
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if r := chosen[v]; r != nil {
			return r.apply(b, v)
		}
		return nil
	})
}

// A remedy is a way not to make one concatenation in place.
type remedy struct {
	target  *ir.Value // The binding that it rewrites: the concatenation, or the convolution that reads that.
	early   int       // The part that is computed first.
	changes []change
}

// A change adds bytes, which may be negative, to those that are live at the bindings from begin up to end.
type change struct {
	begin, end int
	bytes      int64
}

func (c change) addTo(loads []int64) {
	for at := c.begin; at < c.end; at++ {
		loads[at] += c.bytes
	}
}

// remedies returns one for each concatenation that is allocated before it has to be.
func (f *footprint) remedies() (all []*remedy) {
	uses := match.LazyUses(f.block)
	for _, c := range f.buffers {
		early, late := c.firstParts()
		if late == nil {
			continue
		}
		r := &remedy{target: c.value, early: early.part, changes: []change{{early.begin, late.begin, early.size - c.size}}}
		if reader := f.block.Bindings[c.last]; readsInTwo(reader, c.value) && uses()[c.value] == 1 {
			// The early part is convolved as soon as the other is begun, and is then dead.
			r.target = reader
			r.changes = append(r.changes, change{late.begin, c.last, f.of[reader].size}, change{late.begin, c.last + 1, -early.size})
		} else {
			r.changes = append(r.changes, change{late.begin, c.defined + 1, early.size})
		}
		all = append(all, r)
	}
	return all
}

// readsInTwo reports whether v is a convolution that could read the two parts of a concatenation apart.
func readsInTwo(v, concat *ir.Value) bool {
	conv, ok := ops.KernelConv.Match(v)
	joined, _ := ops.TensorConcat.Match(concat)
	return ok && v.Args[0] == concat && conv.Groups == 1 && conv.Packing == kernel.Unpacked && v.DType() == tensor.Float32 &&
		joined.Axis == concat.Rank()-1 && len(concat.Args[0].Args) == 2
}

// chooseRemedies returns those that are worth applying, by their targets.
func chooseRemedies(loads []int64, remedies []*remedy) map[*ir.Value]*remedy {
	const mostRemedies = 16
	chosen := map[*ir.Value]*remedy{}
	for range mostRemedies {
		peak := slices.Max(loads)
		at := slices.Index(loads, peak)
		enough := peak - max(peak/leastShare, leastSaving)
		var best *remedy
		before := loads
		for _, r := range remedies {
			if relief := r.changes[0]; chosen[r.target] != nil || at < relief.begin || at >= relief.end {
				continue
			}
			after := slices.Clone(before)
			for _, c := range r.changes {
				c.addTo(after)
			}
			if lower := slices.Max(after); lower < enough {
				best, loads = r, after
				enough = lower
			}
		}
		if best == nil {
			break
		}
		chosen[best.target] = best
	}
	return chosen
}

// apply builds what takes the place of the remedy's target.
func (r *remedy) apply(b *ir.Builder, v *ir.Value) *ir.Value {
	if a, ok := ops.TensorConcat.Match(v); ok {
		parts := slices.Collect(v.Operands())
		parts[r.early] = ops.TensorCopy.Of(b, parts[r.early]) // Its kernel writes straight to this copy.
		return ops.Reshaped(b, ops.Joined(b, a.Axis, parts...), v.Shape()...)
	}
	parts, weights := slices.Collect(v.Args[0].Operands()), v.Args[1]
	channels := func(x *ir.Value) types.Dim { return x.Shape()[x.Rank()-1] }
	convolve := func(i int) *ir.Value {
		begin := channels(parts[0]).Mul(types.Int(i))
		own := ops.Sliced(b, weights, weights.Rank()-2, begin, channels(parts[i]))
		return ops.Reshaped(b, match.Reapply(b, v, parts[i], own), v.Shape()...)
	}
	first := convolve(r.early)
	return ops.Add.Of(b, convolve(1-r.early), first)
}
