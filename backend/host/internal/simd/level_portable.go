package simd

import (
	"math"

	"github.com/tenon/tenon/kernel"
)

func init() { registerLevel("portable", 0, portableVariants) }

func portableVariants() []*Level {
	return []*Level{portable.With(
		portableMicrokernel(Floats, gemm),
		portableMicrokernel(Pairs, gemmPairs),
		portableMicrokernel(Quads, gemmQuads),
	)}
}

// portableMicrokernel returns the record of a loop in Go. Such a loop keeps at most 2 by 4 sums in
// registers. It states a larger tile, because drivers would cut too finely for one so small.
func portableMicrokernel(f Format, loop func(*GemmArgs)) *Microkernel {
	return &Microkernel{Format: f, TileRows: 6, Strip: func(int) int { return kernel.PanelWidth }, Loop: loop}
}

// portable holds the level's other loops.
var portable = Level{
	Map: withQuantised(portableMaps()),
	Row: [...]func(*RowArgs){
		RowSum:     totalling(0, func(total, x float64) float64 { return total + x }),
		RowMax:     totalling(math.Inf(-1), func(total, x float64) float64 { return max(total, x) }),
		RowMin:     totalling(math.Inf(1), func(total, x float64) float64 { return min(total, x) }),
		RowSquares: rowSquares,
		RowPeak:    totalling(math.Inf(-1), func(total, x float64) float64 { return max(total, x) }),
		RowDot:     rowDot,
		RowExp:     rowExp,
		RowScale:   rowScale,
	},
	Window: [...]func(*WindowArgs){
		WindowDot:        func(a *WindowArgs) { combineWindows(a, WindowDot) },
		WindowBlendBytes: blendBytes,
		WindowBlend:      func(a *WindowArgs) { combineWindows(a, WindowBlend) },
		WindowSum:        func(a *WindowArgs) { combineWindows(a, WindowSum) },
		WindowMax:        func(a *WindowArgs) { combineWindows(a, WindowMax) },
		WindowMin:        func(a *WindowArgs) { combineWindows(a, WindowMin) },
	},
	Planar: portablePlanars(),
	Winograd: map[int]WinogradLoops{
		2: {smallTiles.transformIn, smallTiles.transformOut},
		4: {largeTiles.transformIn, largeTiles.transformOut},
	},
}
