package cpu

import (
	"math"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/internal/dispatch"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var winogradPackings = []kernel.Packing{kernel.Winograd, kernel.WinogradSmall, kernel.WinogradLine3, kernel.WinogradLine5, kernel.WinogradLine7}

func init() {
	for _, name := range winogradPackings {
		t := winograd.Of(name)
		registerPacking(packingDef{
			Name: name,
			Pack: func(b *binder, _ kernel.Pack) { b.packWinograd(t) },
			Conv: func(b *binder, f kernel.Conv) { b.winograd(f, t) },
			Scratch: func(_ *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
				return winogradScratch(t, operands[1], result)
			},
			Wants:    func(p backend.Product) bool { return bestWinograd(p) == name },
			Priority: dispatch.ForAlgorithm,
		})
	}
}

// bestWinograd returns the packing whose algorithm saves most on a convolution, or [kernel.Unpacked] if none saves anything.
func bestWinograd(p backend.Product) kernel.Packing {
	best := kernel.Unpacked
	most := 0.0
	for _, name := range winogradPackings {
		if saving := winogradSaving(winograd.Of(name), p); saving > most {
			best, most = name, saving
		}
	}
	return best
}

// winogradSaving returns the cycles that the algorithm t saves over panels, or 0. It must win by a
// margin, and then pay for its larger weights, which the few tiles of a small image do not.
func winogradSaving(t *winograd.Transform, p backend.Product) float64 {
	const (
		margin          = 1.25
		price           = 3   // The cycles that each extra weight must save in a run.
		transformCycles = 0.7 // For one point of one channel, either way.
	)
	f := p.Family.(kernel.Conv)
	if !p.Constant || f.Groups != 1 || p.Value.DType != tensor.Float32 || p.Data.DType != tensor.Float32 || !wantsPanels(p) {
		return 0
	}
	w, static := p.Weights.Shape.Const()
	if !static {
		return 0
	}
	window := w[:len(w)-2]
	packed, fits := t.Packed(window)
	if !fits || !t.Slides(window, f.Strides, f.Dilations, f.Pads) {
		return 0
	}
	in, out := float64(w[len(w)-2]), float64(w[len(w)-1])
	taps, points := float64(kernel.Dense(window...).Len()), float64(kernel.Dense(packed...).Len())
	if out <= narrowColumns || suitsPlanes(int(taps), int(in), int(out)) {
		return 0
	}
	pixels, tiles := countTiles(p.Value.Shape, window, 1), countTiles(p.Value.Shape, window, t.Results)
	direct := productCycles(pixels, taps*in, out)
	transformed := points * (productCycles(tiles, in, out) + transformCycles*tiles*(in+out))
	if direct <= margin*transformed {
		return 0
	}
	return direct - transformed - price*(points-taps)*in*out
}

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

// packWinograd takes a few channels of one panel at a time. Seen as one long row each, the taps
// are blended into the points.
func (b *binder) packWinograd(t *winograd.Transform) {
	x := &b.operands[0]
	out := b.result
	matrix := narrowed(t.Whole(t.Weights))
	last := x.Rank() - 1
	depth := x.Shape[last-1]
	taps := len(matrix[0])
	p := newPacker(x.Matrix(view.Axes(last), last), taps*depth, depth)
	dst := out.Matrix(view.Axes(last + 1)[1:], last+1)
	chunk := stageFloats / kernel.PanelWidth / taps
	down := ceilDiv(depth, chunk)
	b.loop(out.Shape[1]*down, 50*chunk*kernel.PanelWidth, func(w *worker, unit int) {
		panel := unit / down
		row := unit % down * chunk
		rows := min(chunk, depth-row)
		asPanel := func(addr view.Addr) view.Plane { return view.Plane{Addr: addr, Row: panelRow, Col: 4} }
		p.copyPanel(w, func(tap int) view.Plane { return asPanel(w.stage.Plus(tap * rows * panelRow)) }, 0, row, rows, panel)
		for point, weights := range matrix {
			w.blend(simd.Rows{Addr: w.tile}, simd.Rows{Addr: w.stage}, rows*panelRow, weights, 1, rows*kernel.PanelWidth)
			to := dst.From((panel*len(matrix)+point)*depth+row, 0)
			w.level.Copy(&w.mapping, to, asPanel(w.tile), rows, kernel.PanelWidth, 4)
		}
	})
}
