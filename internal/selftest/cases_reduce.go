package selftest

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

var (
	ties    = cycle(2, 0, 5, 5, 0, 3, 5, 1, 0, 4, 2)
	nearOne = between(0.9, 1.1)
)

func valueOf(op kernel.Reducer, d tensor.DType) tensor.DType {
	if op == kernel.ArgMin || op == kernel.ArgMax {
		return i64
	}
	return d
}

func reduce(op kernel.Reducer, x operand, axes ...int) spec {
	result := slices.Clone(x.shape)
	terms := 1
	for _, axis := range axes {
		result[axis], terms = 1, terms*x.shape[axis]
	}
	s := call(kernel.Reduce{Op: op, Axes: axes}, valueOf(op, x.dtype), result, x)
	switch {
	case op == kernel.Sum:
		return s.summing(terms)
	case op == kernel.Product && x.dtype.IsFloat():
		return s.holding(0, nearOne, "")
	case op == kernel.Product:
		return s.holding(0, cycle(3, 5, 7, 1), "") // Odd, or it would wrap to 0.
	case op == kernel.Mean && !x.dtype.IsFloat():
		return s.holding(0, between(-1000, 500), "")
	case op == kernel.Mean:
		return s
	}
	return s.exactly()
}

func reduceCases() []spec {
	var specs []spec
	ops := []kernel.Reducer{kernel.Sum, kernel.Product, kernel.Mean, kernel.Minimum, kernel.Maximum, kernel.ArgMin, kernel.ArgMax}
	for i, op := range ops {
		withNaN := reduce(op, of(f32, 3, 37), 1)
		specs = append(specs, withNaN.holding(0, withNaN.operands[0].data.but(nan, 20), "with NaN"),
			reduce(op, of(f32, 2, 9, 35), 1), reduce(op, of(f32, 3, 0), 1), reduce(op, of(i32, 5, 11), i%2))
	}
	for i, d := range dtypes {
		specs = append(specs, reduce(ops[3+i%4], of(d, 5, 7), i%2))
		if d != b8 && d != i32 {
			specs = append(specs, reduce(kernel.Sum, of(d, 5, 7), 1-i%2))
		}
	}
	last := reduce(kernel.ArgMax, of(f32, 3, 300).holding(ties), 1)
	last.family = kernel.Reduce{Op: kernel.ArgMax, Axes: ints{1}, Last: true}
	return slices.Concat(specs, reduce(kernel.Mean, of(f32, 3, 4, 5, 18), 1, 2).biased().inEveryStyle(), []spec{
		last, reduce(kernel.ArgMin, of(f32, 3, 300).holding(ties), 1).cast(i32).noted("with ties"),
		reduce(kernel.Sum, of(f32, 3, 4, 5), 0, 2).residual(), reduce(kernel.Sum, of(f32, 130, 257), 0, 1),
		reduce(kernel.Sum, of(f32, 3, 4)), reduce(kernel.Sum, of(f32, 0, 3), 1),
		reduce(kernel.Sum, of(f16, 4096), 0).holding(0, cycle(1), "of ones").exactly(),
		reduce(kernel.Maximum, of(b8, 3, 3).holding(cycle(0, 0, 0, 0, 1)), 1), reduce(kernel.Maximum, of(i16, 2, 0), 1),
	})
}

func pool(op kernel.Reducer, x operand, w slide, roundUp, countPads bool) spec {
	size, strides, dilations, pads, result := w.along(x.shape, roundUp)
	f := kernel.Pool{Op: op, Size: size, Strides: strides, Dilations: dilations, Pads: pads, CountPads: countPads}
	return call(f, valueOf(op, x.dtype), result, x).summing(kernel.Dense(size...).Len())
}

func poolCases() []spec {
	var specs []spec
	for _, op := range []kernel.Reducer{kernel.Maximum, kernel.Sum, kernel.Mean, kernel.ArgMax} {
		specs = append(specs, pool(op, of(f32, 2, 8, 9, 19), halving3, true, false),
			call(kernel.Pool{Op: op}, valueOf(op, f32), ints{2, 3, 4, 5}, of(f32, 2, 7, 3, 5)))
	}
	return slices.Concat(specs, pool(kernel.Maximum, of(f32, 1, 5, 6, 17), same3, false, false).biased().inEveryStyle(), []spec{
		pool(kernel.Mean, of(f32, 1, 8, 9, 3), halving3, true, true),
		pool(kernel.Mean, of(f32, 2, 20, 67), slide{3, 2, 2, 2, 0}, false, false).residual(),
		pool(kernel.Maximum, of(f32, 1, 4, 4, 17).holding(filler(noise).but(nan, 3, 100)), slide{2, 2, 1, 0, 0}, false, false).noted("with NaN"),
		pool(kernel.ArgMax, of(f32, 1, 4, 5, 4, 2).holding(ties), halving3, false, false),
		pool(kernel.Maximum, of(f32, 0, 4, 4, 2), same3, false, false),
		call(kernel.Pool{Op: kernel.Mean}, f32, ints{2, 1, 1, 70}, of(f32, 2, 7, 7, 70)),
		pool(kernel.Maximum, of(i8, 1, 4, 5, 3), halving3, false, false), pool(kernel.Maximum, of(u8, 1, 9, 3), same3, false, false),
		pool(kernel.Sum, of(i32, 1, 9, 3), same3, false, false), pool(kernel.Mean, of(f16, 1, 4, 5, 3), same3, false, true),
		pool(kernel.Maximum, of(bf16, 1, 9, 3), same3, false, false), pool(kernel.Mean, of(f64, 1, 9, 3), same3, false, false),
	})
}

func norm(kind kernel.NormKind, x operand) spec {
	if kind == kernel.Softmax || kind == kernel.LogSoftmax {
		s := call(kernel.Norm{Kind: kind}, x.dtype, x.shape, x)
		s.scale = 0.1
		return s
	}
	return call(kernel.Norm{Kind: kind, Epsilon: 1e-3}, x.dtype, x.shape, x)
}

func normCases() []spec {
	var specs []spec
	for i, kind := range []kernel.NormKind{kernel.Softmax, kernel.LogSoftmax, kernel.LayerNorm, kernel.RMSNorm} {
		specs = append(specs, norm(kind, of(f32, 2, 3, 37)), norm(kind, of(f32, 2, 1100)), norm(kind, of(f32, 3, 1)),
			norm(kind, of(otherFloats[i%3], 3, 19)))
	}
	// A variance found as mean(x*x) - mean(x)^2 is useless here. The mean itself has an error.
	offset := norm(kernel.LayerNorm, of(f32, 2, 64).holding(between(999, 1001))).noted("far from zero")
	offset.scale = 100
	affine := norm(kernel.LayerNorm, of(f32, 2, 3, 35)).then(kernel.Mul, 35).biased()
	return slices.Concat(specs, affine.inEveryStyle(), []spec{
		affine.residual(), offset, norm(kernel.Softmax, of(f32, 3, 0)), norm(kernel.RMSNorm, of(f32, 4, 16)).cast(f16),
		norm(kernel.Softmax, of(f32, 3, 20).holding(between(1000, 1004))).noted("large"),
		norm(kernel.Softmax, of(f32, 3, 3).holding(cycle(-inf, 1, 2, -inf, -inf, -inf, 0, nan, 1))).noted("masked"),
	})
}

func sortOf(descending bool, x operand, kept int) spec {
	result := slices.Clone(x.shape)
	result[len(result)-1] = kept
	return call(kernel.Sort{Descending: descending}, i64, result, x)
}

func scan(op kernel.Reducer, exclusive bool, x operand) spec {
	return call(kernel.Scan{Op: op, Exclusive: exclusive}, x.dtype, x.shape, x).summing(x.shape[len(x.shape)-1])
}

// rowCases has the sorts and the scans.
func rowCases() []spec {
	odd := cycle(1, nan, -inf, 0, 1, inf, nan, -2)
	return slices.Concat(sortOf(false, of(f32, 2, 3, 9), 9).inEveryStyle(), scan(kernel.Sum, false, of(f32, 2, 3, 9)).inEveryStyle(), []spec{
		sortOf(false, of(f32, 2, 300), 300), sortOf(true, of(f32, 2, 1100), 5), sortOf(true, of(f32, 3, 4), 0),
		sortOf(false, of(f32, 2, 19).holding(odd), 19), sortOf(true, of(f16, 2, 19).holding(odd), 19),
		sortOf(true, of(i32, 2, 40).holding(ties), 17), sortOf(false, of(u64, 9), 9), sortOf(false, of(i8, 9), 1),
		sortOf(true, of(b8, 9), 9), sortOf(false, of(f64, 9), 9),
		scan(kernel.Sum, false, of(f32, 2, 1100)), scan(kernel.Sum, true, of(f32, 3, 37)), scan(kernel.Sum, true, of(f32, 2, 0)),
		scan(kernel.Product, false, of(f64, 3, 37).holding(nearOne)), scan(kernel.Product, true, of(i32, 3, 9)),
		scan(kernel.Sum, false, of(i64, 3, 9)), scan(kernel.Sum, true, of(u8, 3, 9)), scan(kernel.Sum, false, of(bf16, 600).holding(cycle(1))),
	})
}
