package selftest

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

func nonzeroCases() []spec {
	count := func(shape ...int) spec { return call(kernel.Count{}, i64, nil, of(b8, shape...)) }
	nonzero := func(room int, shape ...int) spec {
		return call(kernel.Nonzero{}, i64, ints{len(shape), room}, of(b8, shape...))
	}
	return slices.Concat(count(3, 70).inEveryStyle(), nonzero(120, 3, 70).inEveryStyle(), []spec{
		count(9000), count(0, 2), count(),
		nonzero(4600, 9000), nonzero(2400, 40, 2, 61), nonzero(7, 300, 1), nonzero(2, 0), nonzero(0, 5),
	})
}

// suppress returns a call on two images and three classes. Its corners are whole, so that many overlaps tie.
func suppress(f kernel.Suppress, boxes, room int) spec {
	corners := of(f32, 2, boxes, 4).holding(cycle(0, 0, 4, 4, 1, 0, 5, 4, 9, 9, 6, 5, 2, 2, 2, 8, 0, 1, 4, 5, 7, 6, 9, 9, 0, 0, 4, 2))
	operands := []operand{corners, of(f32, 2, 3, boxes), of(f32).holding(cycle(0.5))}
	if f.Thresholded {
		operands = append(operands, of(f32).holding(cycle(0)))
	}
	return call(f, i64, ints{2, 3, room}, operands...)
}

func suppressCases() []spec {
	all, some := kernel.Suppress{}, kernel.Suppress{Thresholded: true}
	return append(suppress(some, 7, 7).inEveryStyle(),
		suppress(all, 7, 2), suppress(all, 0, 2), suppress(kernel.Suppress{Centred: true}, 7, 9),
		suppress(all, 7, 7).holding(1, cycle(1, 0, nan, -inf, 0, inf, 1, 1), "with ties"),
		suppress(all, 7, 7).holding(0, between(0, 9).but(nan, 5, 30), "with boxes of NaN"),
		suppress(some, 1100, 12).holding(0, between(0, 9), "anywhere"))
}

// regions returns a call on five regions, of which some reach outside the image and some are upside down.
func regions(pooling kernel.RegionPooling, samples int, thin bool, channels int) spec {
	f := kernel.Regions{Pooling: pooling, Rows: 2, Columns: 3, Samples: samples, Thin: thin}
	corners := of(f32, 5, 4).holding(cycle(1, 0.5, 8.25, 6, -4, -3, 14, 9.5, 6.5, 5, 2, 1.25, 3, 3, 3.25, 3.5, 20, 2, 31, 4))
	return call(f, f32, ints{5, 2, 3, channels}, of(f32, 2, 7, 10, channels), corners, of(i64, 5).holding(cycle(0, 1, 5, -1, 1)))
}

func regionCases() []spec {
	mean := regions(kernel.MeanOfSamples, 2, true, 19)
	large := call(kernel.Regions{Pooling: kernel.MeanOfSamples, Rows: 1, Columns: 1}, f32, ints{1, 1, 1, 2},
		of(f32, 1, 30, 30, 2), of(f32, 1, 4).holding(cycle(0, 1, 29, 28)), of(i64, 1))
	return append(mean.inEveryStyle(), mean.biased(), large, regions(kernel.MeanOfSamples, 0, false, 3),
		regions(kernel.MeanOfSamples, 0, true, 3).holding(1, between(0, 7).but(nan, 2), "with a corner of NaN"),
		regions(kernel.GreatestTerm, 3, true, 9), regions(kernel.GreatestTerm, 0, false, 9).holding(0, between(-2, -1), "of negatives"),
		regions(kernel.GreatestPixel, 0, false, 9).exactly())
}
