package ops

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	reduceAttrs struct {
		Axis     []int
		KeepDims bool `attr:"keepdims"`
		Exclude  bool
	}
	argReduceAttrs struct {
		reduceAttrs
		SelectLastIndex bool
	}
	varianceAttrs struct {
		reduceAttrs
		Unbiased bool
	}
	scanAttrs struct {
		optionalAxis
		DType     tensor.DType
		Exclusive bool
	}
)

var (
	_ = reduction("sum", "The sum", kernel.Sum)
	_ = reduction("prod", "The product", kernel.Product)
	_ = reduction("mean", "The mean", kernel.Mean)
	_ = reduction("min", "The least element", kernel.Minimum)
	_ = reduction("max", "The greatest element", kernel.Maximum)
	_ = quantifier("all", "Whether every element is true", kernel.Minimum)
	_ = quantifier("any", "Whether some element is true", kernel.Maximum)
	_ = argReduction("argmin", "least", kernel.ArgMin)
	_ = argReduction("argmax", "greatest", kernel.ArgMax)
	_ = scan("cumsum", "sum", kernel.Sum)
	_ = scan("cumprod", "product", kernel.Product)

	_ = deducing("variance(data, mean)", "The mean square distance from a mean that has kept its axes. unbiased divides by n - 1.",
		varianceAttrs{}, varianceMean, lowerVariance)
	_ = binary("collapse_sum_like(data, collapse_type)",
		"Undoes a broadcast, by summing down to the second operand's shape.", collapsed)
	_ = deducing("nn.cross_entropy(x, y)", "-sum(log(x) * y) / batch, of two matrices.", ir.NoAttrs{},
		sameAsFirst, func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
			return crossEntropy(b, Log.Of(b, args[0]), args[1])
		})
	_ = deducing("nn.cross_entropy_with_logits(x, y)", "-sum(x * y) / batch, of two matrices. It applies no softmax.", ir.NoAttrs{},
		sameAsFirst, func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
			return crossEntropy(b, args[0], args[1])
		})
)

// sameAsFirst deduces an operand that has the type of the first.
func sameAsFirst(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) types.Type { return b.Tensor(args[0]) }

// varianceMean deduces the operand mean of variance, in which the reduced axes have extent 1.
func varianceMean(b *ir.Builder, a varianceAttrs, args []*ir.Value) types.Type {
	a.KeepDims = true
	return a.apply(b, args[0], kernel.Reduce{Op: kernel.Mean}).Type
}

const alongAxes = " along the given axes, or all of them, or with exclude the others."

func reduction(name, what string, op kernel.Reducer) *ir.Op[reduceAttrs] {
	return composite(name+"(data)", what+alongAxes, reduceAttrs{}, func(b *ir.Builder, a reduceAttrs, args []*ir.Value) *ir.Value {
		return a.apply(b, args[0], kernel.Reduce{Op: op})
	})
}

func quantifier(name, what string, op kernel.Reducer) *ir.Op[reduceAttrs] {
	return composite(name+"(data)", what+alongAxes, reduceAttrs{}, func(b *ir.Builder, a reduceAttrs, args []*ir.Value) *ir.Value {
		return Converted(b, a.apply(b, Converted(b, args[0], tensor.Bool), kernel.Reduce{Op: op}), args[0].DType())
	})
}

func argReduction(name, which string, op kernel.Reducer) *ir.Op[argReduceAttrs] {
	return composite(name+"(data)", "The int32 position of the "+which+" element, in the reduced axes flattened.", argReduceAttrs{},
		func(b *ir.Builder, a argReduceAttrs, args []*ir.Value) *ir.Value {
			return Converted(b, a.apply(b, args[0], kernel.Reduce{Op: op, Last: a.SelectLastIndex}), tensor.Int32)
		})
}

func scan(name, what string, op kernel.Reducer) *ir.Op[scanAttrs] {
	return composite(name+"(data)", "The running "+what+" along an axis, or with None of the data flattened.", scanAttrs{},
		func(b *ir.Builder, a scanAttrs, args []*ir.Value) *ir.Value {
			x, axis := a.orFlattened(b, Converted(b, args[0], cmp.Or(a.DType, args[0].DType())))
			return Scanned(b, x, axis, kernel.Scan{Op: op, Exclusive: a.Exclusive})
		})
}

// axes returns those that are reduced.
func (a reduceAttrs) axes(b *ir.Builder, rank int) []int {
	axes := distinctAxes(b, a.Axis, rank)
	if a.Exclude || len(axes) == 0 {
		return otherAxes(axes, rank)
	}
	return axes
}

func (a reduceAttrs) apply(b *ir.Builder, x *ir.Value, r kernel.Reduce) *ir.Value {
	r.Axes = a.axes(b, b.Tensor(x).Rank())
	return Reduced(b, x, r, a.KeepDims)
}

// Reduced combines x along r.Axes, which may be in any order, or empty, and which stay with
// extent 1 if keep is set. A position is an int64, and counts through the axes flattened.
func Reduced(b *ir.Builder, x *ir.Value, r kernel.Reduce, keep bool) *ir.Value {
	shape := slices.Clone(b.Tensor(x).Shape)
	axes := distinctAxes(b, r.Axes, len(shape))
	slices.Sort(axes)
	for _, axis := range axes {
		shape[axis] = types.Int(1)
	}
	if !keep {
		shape = shape.Permute(otherAxes(axes, len(shape)))
	}
	switch positions := r.Op == kernel.ArgMin || r.Op == kernel.ArgMax; {
	case positions && len(axes) != 1:
		x, _ = asRows(b, x, axes)
		axes = []int{x.Rank() - 1}
	case len(axes) == 0:
		return x
	}
	r.Axes = axes
	return Reshaped(b, KernelReduce.Call(b, r, x), shape...)
}

// asRows returns x with some axes merged into its last, and a function that undoes that.
func asRows(b *ir.Builder, x *ir.Value, axes []int) (rows *ir.Value, restore func(*ir.Value) *ir.Value) {
	rank := b.Tensor(x).Rank()
	axes = distinctAxes(b, axes, rank)
	order := append(otherAxes(axes, rank), axes...)
	inverse := placesIn(order, axesBetween(0, rank))
	shape := x.Shape().Permute(order)
	outer := rank - len(axes)
	rows = Reshaped(b, Permuted(b, x, order...), append(shape[:outer:outer], shape[outer:].Len())...)
	return rows, func(y *ir.Value) *ir.Value { return Permuted(b, Reshaped(b, y, shape...), inverse...) }
}

// Scanned returns the running sum or product of x along an axis.
func Scanned(b *ir.Builder, x *ir.Value, axis int, s kernel.Scan) *ir.Value {
	rows, restore := asRows(b, x, []int{axis})
	return restore(KernelScan.Call(b, s, rows))
}

func lowerVariance(b *ir.Builder, a varianceAttrs, args []*ir.Value) *ir.Value {
	x := b.Tensor(args[0])
	d := numbers.require(&b.Checker, args...)
	stretch(&b.Checker, args[1].Shape(), x.Shape)
	wide := d
	if d.IsFloat() {
		wide = workingDType(d)
	}
	distance := Subtract.Of(b, Converted(b, args[0], wide), Converted(b, args[1], wide))
	n := x.Shape.Permute(a.axes(b, x.Rank())).Len()
	if a.Unbiased {
		n = n.Sub(types.Int(1))
	}
	total := a.apply(b, Multiply.Of(b, distance, distance), kernel.Reduce{Op: kernel.Sum})
	return Converted(b, Divide.Of(b, total, Extent(b, wide, n)), d)
}

func collapsed(b *ir.Builder, x, other *ir.Value) *ir.Value {
	stretch(&b.Checker, other.Shape(), x.Shape())
	var axes []int
	for axis, n := range append(unitShape(x.Rank()-other.Rank()), other.Shape()...) {
		switch {
		case n == x.Shape()[axis]:
		case n.Is(1):
			axes = append(axes, axis)
		default:
			// Whether this axis is summed is known only at run time: split it into the part that
			// stays and the part that goes, one of which has extent 1.
			shape := x.Shape()
			split := slices.Insert(shape.With(axis, n), axis, shape[axis].FloorDiv(n))
			x = Reduced(b, Reshaped(b, x, split...), kernel.Reduce{Op: kernel.Sum, Axes: []int{axis}}, false)
		}
	}
	return Reshaped(b, Reduced(b, x, kernel.Reduce{Op: kernel.Sum, Axes: axes}, true), other.Shape()...)
}

func crossEntropy(b *ir.Builder, logs, y *ir.Value) *ir.Value {
	shape := b.Ranked(logs, "x", 2, 2).Shape
	sameShape(b, shape, b.Tensor(y).Shape, "x and y")
	total := Reduced(b, Multiply.Of(b, logs, y), kernel.Reduce{Op: kernel.Sum, Axes: []int{0, 1}}, false)
	return Divide.Of(b, Negative.Of(b, total), Extent(b, floats.require(&b.Checker, y), shape[0]))
}
