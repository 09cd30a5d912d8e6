package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// Target holds the host's answers to the compiler. None depends on the level, so that a compiled
// file runs at all of them.
var Target = backend.Target{
	Check:         implementations.Check,
	Packing:       implementations.Packing,
	Prologue:      wantsPrologue,
	Cost:          cost,
	WidensFloat16: true,
}

// usualExtent stands for an extent that is not known yet.
const usualExtent = 24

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
		words *= byteCost(p)
	}
	return productCycles(size(p.Value.Shape[:last]), words, size(p.Value.Shape[last:]))
}

// byteCost returns the time that a term in bytes takes, over that of one in float32.
func byteCost(p backend.Product) float64 {
	f, isConv := p.Family.(kernel.Conv)
	if isConv && f.Groups > 1 && p.Weights.Shape[p.Weights.Rank()-2].Is(1) && !takesBytes(p, f) {
		return 2
	}
	return 0.5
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
