package fusion

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
)

// A tail is a family with the scalar operators that follow from it and from no later one.
type tail struct {
	position int // Of the family, in its function.
	outside  int // How many readers its values have that are not in it.
}

// tailEnds finds the scalar operators that read the tails of two families, and marks the earlier tail's
// value as unfusable. In relu(conv1 + bias) + conv2, the last sum can share a kernel only with conv2. The
// mark leaves the bias and the relu to the kernel of conv1.
func tailEnds(body *ir.Block) map[*ir.Value]*cluster {
	readers := map[*ir.Value]*cluster{}
	bindings := slices.Collect(body.Walk())
	if !slices.ContainsFunc(bindings, func(v *ir.Value) bool { return match.ScalarOp(v) != 0 }) {
		return readers
	}
	uses := match.LazyUses(body)()
	tails := map[*ir.Value]*tail{}
	for i, v := range bindings {
		if family := v.Family(); family != nil && family.Traits().Epilogue {
			tails[v] = &tail{i, uses[v]}
		} else if match.ScalarOp(v) != 0 {
			extendTail(v, uses, tails, readers)
		}
	}
	return readers
}

// extendTail adds the scalar operator v to the latest tail that it reads.
func extendTail(v *ir.Value, uses map[*ir.Value]int, tails map[*ir.Value]*tail, readers map[*ir.Value]*cluster) {
	var latest *tail
	met := slices.DeleteFunc(slices.Clone(v.Args), func(arg *ir.Value) bool {
		return tails[arg] == nil || !slices.Equal(arg.Shape(), v.Shape())
	})
	for _, arg := range met {
		if latest == nil || tails[arg].position > latest.position {
			latest = tails[arg]
		}
	}
	if latest == nil {
		return
	}
	isWhole := latest.outside == 1
	for _, arg := range met {
		if t := tails[arg]; t == latest {
			t.outside--
		} else if isWhole && t.outside == 1 {
			readers[narrowest(arg, uses, tails)] = unfusable
		}
	}
	tails[v] = latest
	latest.outside += uses[v]
}

// narrowest returns the bytes that a value of a tail is dequantised from, within that tail, or else the
// value itself. They take a quarter of its memory.
func narrowest(v *ir.Value, uses map[*ir.Value]int, tails map[*ir.Value]*tail) *ir.Value {
	x := v
	for _, op := range []kernel.Op{kernel.Mul, kernel.Sub, kernel.Cast} {
		if match.ScalarOp(x) == op && uses[x] == 1 && tails[x.Args[0]] == tails[v] {
			x = x.Args[0]
		}
	}
	if x.DType() == tensor.Uint8 {
		return x
	}
	return v
}
