package weights

import (
	"math"

	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// AllOnHost reports whether the host runs every operator of m.
func AllOnHost(m *ir.Module, config env.Env) bool {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if ops.DeviceCopy.Is(v) {
				return false
			}
		}
	}
	return config.Kind() == "host"
}

// convPacking returns the packing in which the host should run a convolution with constant weights.
// Winograd's must win by a margin, and then pay for their larger weights, which the few tiles of a
// small image do not.
func convPacking(conv *ir.Value, a kernel.Conv) kernel.Packing {
	const margin = 1.25
	const price = 3 // The cycles that each extra weight must save in a run.
	w, static := conv.Args[1].Shape().Const()
	if !static || a.Groups != 1 || conv.DType() != tensor.Float32 || conv.Args[0].DType() != tensor.Float32 {
		return kernel.Panels
	}
	window, in, out := w[:len(w)-2], float64(w[len(w)-2]), float64(w[len(w)-1])
	for _, packing := range []kernel.Packing{kernel.Winograd, kernel.WinogradLine3, kernel.WinogradLine5, kernel.WinogradLine7} {
		t := winograd.Of(packing)
		packed, ok := t.Packed(window)
		if !ok || !t.Slides(window, a.Strides, a.Dilations, a.Pads) {
			continue
		}
		taps, points := float64(kernel.Dense(window...).Len()), float64(kernel.Dense(packed...).Len())
		pixels, tiles := countTiles(conv.Shape(), window, 1), countTiles(conv.Shape(), window, t.Results)
		const transformCycles = 0.7 // For one point of one channel, either way.
		direct, transformed := productCycles(pixels, taps*in, out), points*(productCycles(tiles, in, out)+transformCycles*tiles*(in+out))
		if direct > margin*transformed && direct-transformed > price*(points-taps)*in*out {
			return packing
		}
	}
	return kernel.Panels
}

// countTiles returns how many tiles cover a result, if they have the given side along each axis
// where the window has several taps. An extent that is not known yet is taken to be an ordinary
// one: a single image of middling size.
func countTiles(result types.Shape, window []int, side int) float64 {
	const usual = 24
	tiles, known := result[0].Const()
	if !known {
		tiles = 1
	}
	count := float64(tiles)
	for i, taps := range window {
		n, known := result[1+i].Const()
		if !known {
			n = usual
		}
		if taps > 1 {
			count *= math.Ceil(float64(n) / float64(side))
		} else {
			count *= float64(n)
		}
	}
	return count
}

// productCycles estimates the time that one core takes over a product of float32 matrices, whose
// second comes from main memory. The rates are round figures, so that no level changes the choice.
func productCycles(rows, depth, columns float64) float64 {
	const multipliesPerCycle, weightsPerCycle = 16, 1.5
	const overhead = 6 // For each element of the result, as a number of multiplications.
	columns = max(columns, kernel.PanelWidth)
	return max(rows*columns*(depth+overhead)/multipliesPerCycle, depth*columns/weightsPerCycle)
}
