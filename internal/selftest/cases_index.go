package selftest

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// indices holds every valid index of an axis of n elements, the negative ones if d has them.
func indices(d tensor.DType, n int, shape ...int) operand {
	if d.IsUnsigned() {
		return of(d, shape...).holding(between(0, float64(n)))
	}
	return of(d, shape...).holding(between(float64(-n), float64(n)))
}

func resample(x operand, axis, m, taps int) spec {
	result := slices.Clone(x.shape)
	result[axis] = m
	positions := of(i64, m, taps).holding(between(-2, float64(x.shape[axis]+2)))
	if x.dtype == u8 {
		return call(kernel.Resample{Axis: axis}, f32, result, x, positions, of(f32, m, taps)).summing(taps * 255 * 255)
	}
	return call(kernel.Resample{Axis: axis}, x.dtype, result, x, positions, of(x.dtype, m, taps)).summing(taps)
}

func resampleCases() []spec {
	specs := append(resample(of(f32, 2, 5, 19), 1, 9, 2).biased().inEveryStyle(),
		resample(of(f32, 2, 5, 3, 35), 1, 10, 4).residual(), resample(of(f32, 3, 20), 1, 37, 2),
		resample(of(f32, 6, 3), 0, 2, 1), resample(of(f32, 6, 3), 0, 0, 2))
	specs = append(specs, resample(of(u8, 2, 5, 16), 1, 9, 2).biased().inEveryStyle()...)
	specs = append(specs, resample(of(u8, 9, 700, 4), 0, 3, 5), resample(of(u8, 3, 20), 1, 7, 2), resample(of(u8, 9, 3), 0, 2, 3),
		resample(of(u8, 9, 16), 0, 2, 0))
	for _, d := range otherFloats {
		specs = append(specs, resample(of(d, 2, 5, 3), 1, 7, 2))
	}
	return specs
}

func gather(mode kernel.IndexMode, axis int, x, indices operand, result ...int) spec {
	return call(kernel.Gather{Axis: axis, Mode: mode}, x.dtype, result, x, indices).exactly()
}

func gatherCases() []spec {
	lookup := gather(kernel.Strict, 0, of(f32, 11, 37), indices(i64, 11, 5, 1), 5, 37)
	elements := gather(kernel.Strict, 1, of(f32, 3, 7, 4), indices(i32, 7, 3, 9, 4), 3, 9, 4)
	specs := append(elements.inEveryStyle(), lookup, elements, lookup.biased().residual().laid(padded),
		gather(kernel.Clamp, 1, of(f32, 3, 7), indices(i64, 20, 1, 19), 3, 19),
		gather(kernel.Wrap, 1, of(f32, 1, 7), indices(i32, 20, 3, 19), 3, 19),
		gather(kernel.Strict, 0, of(f32, 4, 3), indices(i64, 4, 0, 1), 0, 3),
		lookup.holding(1, cycle(0, 1, 11, 2, 3), "past the end"), lookup.holding(1, cycle(0, 1, 2, 3, -12), "before the start"),
		lookup.holding(1, cycle(0, 1, 1<<40, 2, 3), "past 32 bits"),
		gather(kernel.Clamp, 0, of(f32, 0), of(i64, 2).holding(cycle(0)), 2))
	for i, d := range []tensor.DType{i8, i16, u8, u16, u32, u64} {
		specs = append(specs, gather(kernel.Strict, 0, of([]tensor.DType{b8, f16, i64, f64, u8, i32}[i], 9, 3), indices(d, 9, 5, 3), 5, 3))
	}
	return specs
}

func scatter(op kernel.Reducer, d tensor.DType) spec {
	return call(kernel.Scatter{Axis: 1, Op: op}, d, ints{3, 5, 4}, of(d, 3, 5, 4), indices(i64, 5, 2, 9, 4), of(d, 2, 9, 4))
}

func scatterCases() []spec {
	replace := scatter(kernel.Replace, f32).exactly()
	rows := kernel.Scatter{Op: kernel.Replace}
	return append(replace.inEveryStyle(), replace,
		scatter(kernel.Sum, f32), scatter(kernel.Product, f32), scatter(kernel.Minimum, f32), scatter(kernel.Maximum, f16),
		scatter(kernel.Sum, i8), scatter(kernel.Product, i64), scatter(kernel.Replace, b8), scatter(kernel.Sum, f64),
		call(rows, f32, ints{7, 19}, of(f32, 7, 19), indices(i32, 7, 12, 1), of(f32, 12, 19)).exactly(),
		call(rows, f32, ints{7}, of(f32, 7), indices(u8, 7, 0), of(f32, 0)).exactly(),
		replace.holding(1, cycle(0, 1).but(5, 40), "past the end"), replace.holding(1, cycle(0, 1).but(-6, 3), "before the start"),
		call(rows, f32, ints{0}, of(f32, 0), of(i64, 1).holding(cycle(0)), of(f32, 1)))
}
