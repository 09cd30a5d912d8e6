package passes

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// allOnHost reports whether the host runs every operator of m.
func allOnHost(m *ir.Module, config Config) bool {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if ops.DeviceCopy.Is(v) {
				return false
			}
		}
	}
	return config.kind() == "host"
}

// suitsWinograd reports whether a convolution with constant weights may use [kernel.Winograd], and
// would be clearly faster for it. The margin pays for weights that are four times the size.
func suitsWinograd(conv *ir.Value, a kernel.Conv) bool {
	const margin = 1.25
	w, static := conv.Args[1].Shape().Const()
	ones := []int{1, 1}
	if !static || a.Groups != 1 || !slices.Equal(a.Strides, ones) || !slices.Equal(a.Dilations, ones) || w[0] != 3 || w[1] != 3 ||
		conv.DType() != tensor.Float32 || conv.Args[1].DType() != tensor.Float32 {
		return false
	}
	// An extent that is not known yet is taken to be an ordinary one: a single image of middling size.
	extent := func(d types.Dim, usual int64) float64 {
		if n, ok := d.Const(); ok {
			return float64(n)
		}
		return float64(usual)
	}
	shape, in, out := conv.Shape(), float64(w[2]), float64(w[3])
	images, four := extent(shape[0], 1), types.Int(4)
	pixels := images * extent(shape[1], 16) * extent(shape[2], 16)
	tiles := images * extent(shape[1].CeilDiv(four), 4) * extent(shape[2].CeilDiv(four), 4)
	const transformCycles = 24 // For one channel of one tile, either way.
	return productCycles(pixels, 9*in, out) > margin*(36*productCycles(tiles, in, out)+transformCycles*tiles*(in+out))
}

// productCycles estimates the time that one core takes over a product of float32 matrices, whose
// second comes from main memory. The rates are round figures, so that no level changes the choice.
func productCycles(rows, depth, columns float64) float64 {
	const multipliesPerCycle, weightsPerCycle = 16, 1.5
	const overhead = 6 // For each element of the result, as a number of multiplications.
	columns = max(columns, kernel.PanelWidth)
	return max(rows*columns*(depth+overhead)/multipliesPerCycle, depth*columns/weightsPerCycle)
}
