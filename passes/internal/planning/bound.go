package planning

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/liveness"
	"github.com/tenon/tenon/types"
)

// A tensor whose size depends on data is given room for its bound, where that is no great waste: if the
// bound is a small constant, or is never many times the largest tensor that the function has anyway.
const (
	smallBound = 1 << 20 // In bytes.
	mostWaste  = 4
)

// affordableBounds returns the intervals that are worth planning at their bounds.
func affordableBounds(fn *ir.Function, t *liveness.Analysis, samples []Sample) []*liveness.Interval {
	var bounded []*liveness.Interval
	var sizes []types.Dim // Those that do not depend on data.
	for _, p := range fn.Params {
		if tensor, ok := p.Type.(types.Tensor); ok {
			sizes = append(sizes, tensor.Bytes())
		}
	}
	for _, l := range t.Intervals {
		if l.Bound != nil && l.Bound.Bytes.Valid() && t.OwnsStorage(l) {
			bounded = append(bounded, l)
		} else if !l.DependsOnData {
			sizes = append(sizes, l.Tensor.Type.(types.Tensor).Bytes())
		}
	}
	for i := 0; i < len(samples) && len(bounded) > 0; i++ {
		var largest int64
		for _, size := range sizes {
			largest = max(largest, samples[i].Size(size))
		}
		bounded = slices.DeleteFunc(bounded, func(l *liveness.Interval) bool {
			return !l.Bound.Bytes.AtMost(types.Int(smallBound)) && samples[i].Size(l.Bound.Bytes) > mostWaste*largest
		})
	}
	return bounded
}
