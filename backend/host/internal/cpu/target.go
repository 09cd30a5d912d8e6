package cpu

import (
	"math"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Target holds the host's answers to the compiler. None depends on the level, so that a compiled
// file runs at all of them.
var Target = backend.Target{
	Check:         check,
	Packing:       choosePacking,
	Prologue:      wantsPrologue,
	Cost:          cost,
	WidensFloat16: true,
}

// baseline holds the answers that suit any device.
var baseline = backend.TargetOf(backend.Description{})

// check accepts what the baseline does, with a prologue too, and in any of the host's packings.
func check(k *kernel.Kernel) error {
	packing := k.Family.Traits().Packing
	if packing == kernel.Pairs || packing == kernel.Quads || winograd.Of(packing) != nil {
		return nil
	}
	return baseline.Check(&kernel.Kernel{Family: k.Family})
}

func choosePacking(p backend.Product) kernel.Packing {
	conv, isConv := p.Family.(kernel.Conv)
	usual := baseline.Packing(p)
	switch {
	case wantsQuads(p):
		return kernel.Quads
	case wantsPairs(p):
		return kernel.Pairs
	case isConv && hasNarrowGroups(conv, p.Weights):
		return kernel.Unpacked
	case isConv && p.Constant && usual == kernel.Panels:
		return chooseWinograd(conv, p)
	}
	return usual
}

// wantsQuads reports whether p multiplies bytes, four at a time. They are packed even if they are
// not constant, since no fast kernel takes them otherwise.
func wantsQuads(p backend.Product) bool {
	depth, word := p.Weights.Shape[p.Weights.Rank()-2], types.Int(kernel.Quads.Def().Rows)
	return p.Data.DType == tensor.Uint8 && p.Weights.DType == tensor.Int8 && p.Value.DType == tensor.Int32 &&
		depth.FloorDiv(word).Mul(word) == depth
}

// wantsPairs reports whether p multiplies bfloat16, two at a time, by weights that fill a panel well.
func wantsPairs(p backend.Product) bool {
	const fewest = 8
	if p.Data.DType != tensor.BFloat16 || p.Weights.DType != tensor.BFloat16 || p.Value.DType == tensor.Float64 || !p.Constant || p.Repeated {
		return false
	}
	matrix, _ := p.Weights.Shape[p.Weights.Rank()-2:].Const()
	return matrix[0] >= fewest && matrix[0]%kernel.Pairs.Def().Rows == 0 && matrix[1] >= fewest
}

// hasNarrowGroups reports whether the groups of a 3 by 3 convolution are too narrow to fill a panel,
// and such that the depthwise loops take several side by side.
func hasNarrowGroups(f kernel.Conv, weights types.Tensor) bool {
	shape, static := weights.Shape.Const()
	return static && len(shape) == 4 && shape[1] == 3 && f.Groups > 1 && weights.DType == tensor.Float32 &&
		slices.Contains([]int{2, 4, 8}, shape[2]) && shape[3] == shape[2]*f.Groups &&
		f.Strides[0] == f.Strides[1] && f.Strides[0] <= 2 && slices.Max(f.Dilations) == 1
}

// chooseWinograd returns one of Winograd's packings if that is the fastest, and otherwise panels.
// It must win by a margin, and then pay for its larger weights, which the few tiles of a small
// image do not.
func chooseWinograd(f kernel.Conv, p backend.Product) kernel.Packing {
	const (
		margin          = 1.25
		price           = 3   // The cycles that each extra weight must save in a run.
		transformCycles = 0.7 // For one point of one channel, either way.
	)
	w, static := p.Weights.Shape.Const()
	if !static || f.Groups != 1 || p.Value.DType != tensor.Float32 || p.Data.DType != tensor.Float32 {
		return kernel.Panels
	}
	window := w[:len(w)-2]
	in, out := float64(w[len(w)-2]), float64(w[len(w)-1])
	for _, packing := range []kernel.Packing{kernel.Winograd, kernel.WinogradLine3, kernel.WinogradLine5, kernel.WinogradLine7} {
		t := winograd.Of(packing)
		packed, ok := t.Packed(window)
		if !ok || !t.Slides(window, f.Strides, f.Dilations, f.Pads) {
			continue
		}
		taps, points := float64(kernel.Dense(window...).Len()), float64(kernel.Dense(packed...).Len())
		pixels, tiles := countTiles(p.Value.Shape, window, 1), countTiles(p.Value.Shape, window, t.Results)
		direct := productCycles(pixels, taps*in, out)
		transformed := points * (productCycles(tiles, in, out) + transformCycles*tiles*(in+out))
		if direct > margin*transformed && direct-transformed > price*(points-taps)*in*out {
			return packing
		}
	}
	return kernel.Panels
}

// usualExtent stands for an extent that is not known yet.
const usualExtent = 24

// countTiles returns how many tiles cover a result, if they have the given side along each axis
// where the window has several taps. An extent that is not known yet is taken to be an ordinary
// one: a single image of middling size.
func countTiles(result types.Shape, window []int, side int) float64 {
	tiles, known := result[0].Const()
	if !known {
		tiles = 1
	}
	count := float64(tiles)
	for i, taps := range window {
		n, known := result[1+i].Const()
		if !known {
			n = usualExtent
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

// cost returns the cycles of a direct product. Narrow terms go several to a word, and a word of
// them takes up to twice as long as a float32, at a level with no instruction for it.
func cost(p backend.Product) float64 {
	size := func(s types.Shape) float64 {
		n, _ := s.Len().Eval(func(string) (int64, bool) { return usualExtent, true })
		return float64(n)
	}
	last := p.Value.Rank() - 1
	terms := p.Weights.Shape[:p.Weights.Rank()-1]
	if _, isConv := p.Family.(kernel.Conv); !isConv {
		terms = terms[len(terms)-1:]
	}
	words := size(terms)
	if p.Weights.DType.Size() == 1 {
		words /= 2
	}
	return productCycles(size(p.Value.Shape[:last]), words, size(p.Value.Shape[last:]))
}

// wantsPrologue allows a little arithmetic before a narrow product. A prologue is computed afresh
// for each block of columns. Within these limits, that costs less than a pass through memory.
func wantsPrologue(p backend.Product, operations []kernel.Op) bool {
	const maxOperations, maxColumns = 4, 320
	isCostly := func(op kernel.Op) bool {
		return !slices.Contains([]kernel.Op{kernel.Add, kernel.Sub, kernel.Mul, kernel.Min, kernel.Max}, op)
	}
	columns, known := p.Value.Shape[p.Value.Rank()-1].Const()
	return p.Family.Traits().Packing == kernel.Panels && known && columns <= maxColumns &&
		len(operations) <= maxOperations && !slices.ContainsFunc(operations, isCostly)
}
