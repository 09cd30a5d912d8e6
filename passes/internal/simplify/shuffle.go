package simplify

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// mergeShuffles makes one transpose of a chain of transposes and reshapes that would otherwise be
// copied more than once, as when an image is cut into patches in several steps. It is exact.
func mergeShuffles(b *ir.Builder, v *ir.Value) *ir.Value {
	if !ops.ViewReshape.Is(v) || !ops.ViewTranspose.Is(v.Args[0]) {
		return nil
	}
	var chain []*ir.Value
	x := v
	transposes := 0
	for ; len(chain) < match.MaxViewChain && (ops.ViewReshape.Is(x) || ops.ViewTranspose.Is(x)); x = x.Args[0] {
		chain = append(chain, x)
		if ops.ViewTranspose.Is(x) {
			transposes++
		}
	}
	if transposes < 2 || len(chain) == match.MaxViewChain || !strided.IsCopyingReshape(v) || !slices.ContainsFunc(chain[1:], strided.IsCopyingReshape) {
		return nil
	}
	s := newShuffle(x.Shape())
	for _, view := range slices.Backward(chain) {
		if a, ok := ops.ViewTranspose.Match(view); ok {
			s.axes = strided.Permute(s.axes, a.Axes)
		} else if !s.reshape(view.Shape()) {
			return nil
		}
	}
	if len(s.factors) > ir.MaxRank {
		return nil
	}
	var extents types.Shape
	for _, f := range s.factors {
		extents = append(extents, f.extent)
	}
	var order []int
	for _, f := range slices.Concat(s.axes...) {
		order = append(order, slices.Index(s.factors, f))
	}
	return ops.Reshaped(b, ops.Permuted(b, ops.Reshaped(b, x, extents...), order...), v.Shape()...)
}

// A factor is a part of an axis that no step of a shuffle splits.
type factor struct{ extent types.Dim }

// A shuffle follows the factors of a tensor through transposes and reshapes.
type shuffle struct {
	factors []*factor   // In the order that they began in.
	axes    [][]*factor // Those that make up each axis now.
}

func newShuffle(shape types.Shape) *shuffle {
	s := &shuffle{axes: make([][]*factor, len(shape))}
	for _, axis := range strided.LongAxes(shape) {
		f := &factor{shape[axis]}
		s.factors = append(s.factors, f)
		s.axes[axis] = []*factor{f}
	}
	return s
}

// reshape deals the factors out to new axes. It fails if one of those ends unevenly within a factor.
func (s *shuffle) reshape(shape types.Shape) bool {
	queue := slices.Concat(s.axes...)
	s.axes = make([][]*factor, len(shape))
	for axis, left := range shape {
		for !left.Is(1) {
			if len(queue) == 0 {
				return false
			}
			f := queue[0]
			if rest, ok := left.Quotient(f.extent); ok && !rest.Is(0) {
				left = rest
				queue = queue[1:]
			} else if inner, ok := f.extent.Quotient(left); ok {
				queue[0] = &factor{inner}
				s.factors = slices.Insert(s.factors, slices.Index(s.factors, f)+1, queue[0])
				f.extent = left
				left = types.Int(1)
			} else {
				return false
			}
			s.axes[axis] = append(s.axes[axis], f)
		}
	}
	return len(queue) == 0
}
