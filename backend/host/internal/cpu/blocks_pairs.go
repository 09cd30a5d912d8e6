package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

const (
	// fewestPairedRows is the number of rows from which converting the weights pays.
	fewestPairedRows = 32
	// pairedRows is the most rows in a unit of work.
	pairedRows = 256
	// The weights are converted a strip of columns and a slab of terms at a time, for the first-level cache.
	pairedStrip, pairedSlab = 2 * kernel.PanelWidth, 512
	// mostKeptTerms is the length of the longest rows that are converted whole. Those need the most scratch.
	mostKeptTerms = 2048
)

// A pairedLayout says how a thread's scratch holds the converted data and the sums of a unit, which together
// fit in the second-level cache. In both, an extra line keeps the rows out of each other's sets.
type pairedLayout struct {
	// keeps says that there is room for all the terms, which then serve the thread's next units too. Otherwise
	// each unit converts them again, a slab at a time, and is wider to make up for that.
	keeps            bool
	cols             int // The most in a unit.
	dataRow, sumsRow int
}

func newPairedLayout(terms, cols int) pairedLayout {
	l := pairedLayout{keeps: terms <= mostKeptTerms, cols: 128}
	if !l.keeps {
		l.cols, terms = 512, pairedSlab
	}
	l.dataRow = roundUp(2*terms, cacheLine) + cacheLine
	l.sumsRow = 4*roundUp(min(cols, l.cols), pairedStrip) + cacheLine
	return l
}

func pairedScratch(f kernel.BlockMatMul, operands []types.Shape, result types.Shape) types.Dim {
	blocks, known := operands[1][1].Const()
	l := newPairedLayout(int(blocks)*f.BlockSize, f.Columns)
	if !known {
		l = newPairedLayout(mostKeptTerms, f.Columns)
	}
	rows := types.Min(result[:len(result)-1].Len(), types.Int(pairedRows))
	return rows.Mul(types.Int(l.dataRow + l.sumsRow))
}

// A pairedProduct multiplies many rows of rounded data by block-quantised weights, by way of bfloat16: see
// [simd.Level.BlockPairs]. Each converted weight serves all the rows of a unit, so units are as tall as
// the cache and the number of threads allow.
type pairedProduct struct {
	*Task
	frame
	data     view.Matrix
	weights  *blockWeights
	epilogue *expr.Program

	layout pairedLayout
	held   scratchContents // The first row of the data that each thread has converted.
}

// bind adds the phase. The rows of the data come in runs of the given length.
func (p *pairedProduct) bind(b *binder, m *simd.Microkernel, run int) {
	b.claimScratch()
	b.method += "+bf16"
	p.layout = newPairedLayout(p.weights.terms(), p.cols)
	p.held = make(scratchContents, b.threads)
	runs := p.rows / run
	strips := ceilDiv(p.cols, pairedStrip)
	down, across := p.cut(run, b.threads, m.TileRows)
	b.productLoop(m, runs*down*across, run/down*(p.cols/across)*p.weights.terms()/256, func(w *worker, unit int) {
		block, part := unit/across, unit%across
		row, end := block%down*run/down, (block%down+1)*run/down
		t := view.Tile{Row: block/down*run + row, Rows: end - row, Col: part * strips / across * pairedStrip}
		t.Cols = min((part+1)*strips/across*pairedStrip, p.cols) - t.Col
		p.multiply(w, t)
	})
}

// cut returns the number of units down each run of rows, and across the columns. It adds to the fewest that
// fit the scratch until the threads can share them evenly, by cutting whichever way repeats less converting.
func (p *pairedProduct) cut(run, threads, tileRows int) (down, across int) {
	const manyUnits = 8 // For each thread, so that it matters little if one has more.
	down, across = ceilDiv(run, pairedRows), ceilDiv(p.cols, p.layout.cols)
	for {
		units := p.rows / run * down * across
		switch {
		case units%threads == 0 || units >= manyUnits*threads:
			return down, across
		case run/down > p.cols/min(across, threads) && run/down >= 2*tileRows:
			down++
		case across < ceilDiv(p.cols, pairedStrip):
			across++
		default:
			return down, across
		}
	}
}

// multiply computes one unit.
func (p *pairedProduct) multiply(w *worker, t view.Tile) {
	data := simd.Rows{Addr: p.scratchOf(w), Stride: p.layout.dataRow}
	sums := simd.Rows{Addr: data.From(t.Rows, 0).Addr, Stride: p.layout.sumsRow}
	w.listRows(data, t.Rows)
	terms := p.weights.terms()
	if p.layout.keeps && !p.held.has(w, p.runs, t.Row) {
		p.pairData(w, data, t, 0, terms)
	}
	w.blocks = simd.BlockArgs{Format: p.weights.Blocks, Panel: pairedStrip / kernel.PanelWidth * p.weights.panel, Work: w.stage}
	slab := evenPart(terms, pairedSlab, 32)
	start := simd.Zeros()
	for first := 0; first < terms; first += slab {
		end := min(first+slab, terms)
		base := 2 * first
		if !p.layout.keeps {
			p.pairData(w, data, t, first, end)
			base = 0
		}
		panel := 2 * kernel.PanelWidth * (end - first)
		for col := 0; col < t.Cols && !w.stopped(); col += pairedStrip {
			cols := roundUp(min(pairedStrip, t.Cols-col), kernel.PanelWidth)
			for i := range cols / kernel.PanelWidth {
				w.blocks.Weights = p.weights.panelAt(0, t.Col+col+i*kernel.PanelWidth)
				w.level.PairWeights(&w.blocks, w.strip.Plus(i*panel), first, end)
			}
			w.gemm = simd.GemmArgs{
				Rows: t.Rows, Cols: cols, Table: simd.Rows{Addr: w.table}, Base: base, Segments: 1, Depth: (end - first) / 2,
				B: simd.Rows{Addr: w.strip, Stride: panelRow}, Panel: panel,
				Start: start.From(0, col), Dst: sums.From(0, col), Bounds: simd.Unbounded(),
			}
			w.microkernel.Loop(&w.gemm)
		}
		start = sums
	}
	p.epilogue.Apply(&w.epilogue, t, sums.Plane())
}

// pairData converts the terms from first up to end, in the rows of t.
func (p *pairedProduct) pairData(w *worker, dst simd.Rows, t view.Tile, first, end int) {
	rounding := p.weights.Rounding()
	src := simd.RowsOf(p.data.From(t.Row, first/rounding.Group*rounding.GroupBytes()))
	w.level.PairData(&w.mapping, rounding, dst, src, t.Rows, (end-first)/rounding.Group)
}
