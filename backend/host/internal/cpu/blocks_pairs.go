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
	// A unit of work has at most so many rows and columns, and takes so many terms at a time. Its sums
	// and its data then fit in the second-level cache.
	pairedRows, pairedCols, pairedTerms = 256, 512, 512
	// pairedStrip is the number of columns whose weights are converted at a time, for the first-level cache.
	pairedStrip = 2 * kernel.PanelWidth
	// pairedDataRow is the distance between rows of converted data. Here and in the sums, an extra line
	// keeps the rows out of each other's sets in the cache.
	pairedDataRow = 2*pairedTerms + cacheLine
)

// pairedScratch has room for the converted data and the sums of one unit.
func pairedScratch(f kernel.BlockMatMul, _ []types.Shape, result types.Shape) types.Dim {
	rows := types.Min(result[:len(result)-1].Len(), types.Int(pairedRows))
	return rows.Mul(types.Int(pairedDataRow + pairedSumsRow(f.Columns)))
}

// pairedSumsRow returns the distance between the rows of a unit's sums, given the result's columns.
func pairedSumsRow(cols int) int { return 4*roundUp(min(cols, pairedCols), pairedStrip) + cacheLine }

// A pairedProduct multiplies many rows of rounded data by block-quantised weights, by way of bfloat16: see
// [simd.Level.BlockPairs]. Each converted weight serves all the rows of a unit, and each converted row all
// its columns, so units are as large as the cache and the number of threads allow.
type pairedProduct struct {
	*Task
	frame
	data     view.Matrix
	weights  *blockWeights
	epilogue *expr.Program
}

// bind adds the phase. The rows of the data come in runs of the given length.
func (p *pairedProduct) bind(b *binder, m *simd.Microkernel, run int) {
	b.claimScratch()
	b.method += "+bf16"
	runs := p.rows / run
	strips := ceilDiv(p.cols, pairedStrip)
	down, across := ceilDiv(run, pairedRows), ceilDiv(p.cols, pairedCols)
	const manyUnits = 8 // For each thread, so that it matters little if one has more.
	for units := runs * down * across; units%b.threads != 0 && units < manyUnits*b.threads; units = runs * down * across {
		if run/down > p.cols/across && run/down >= 2*m.TileRows {
			down++
		} else if across < strips {
			across++
		} else {
			break
		}
	}
	b.productLoop(m, runs*down*across, run/down*(p.cols/across)*p.weights.terms()/256, func(w *worker, unit int) {
		block, part := unit/across, unit%across
		row, end := block%down*run/down, (block%down+1)*run/down
		t := view.Tile{Row: block/down*run + row, Rows: end - row, Col: part * strips / across * pairedStrip}
		t.Cols = min((part+1)*strips/across*pairedStrip, p.cols) - t.Col
		p.multiply(w, t)
	})
}

// multiply computes one unit.
func (p *pairedProduct) multiply(w *worker, t view.Tile) {
	data := simd.Rows{Addr: p.scratchOf(w), Stride: pairedDataRow}
	sums := simd.Rows{Addr: data.From(t.Rows, 0).Addr, Stride: pairedSumsRow(p.cols)}
	w.listRows(data, t.Rows)
	w.blocks = simd.BlockArgs{Format: p.weights.Blocks, Panel: pairedStrip / kernel.PanelWidth * p.weights.panel, Work: w.stage}
	rounding := p.weights.Rounding()
	terms := p.weights.terms()
	slab := evenPart(terms, pairedTerms, 32)
	start := simd.Zeros()
	for first := 0; first < terms; first += slab {
		end := min(first+slab, terms)
		rounded := simd.RowsOf(p.data.From(t.Row, first/rounding.Group*rounding.GroupBytes()))
		w.level.PairData(&w.mapping, rounding, data, rounded, t.Rows, (end-first)/rounding.Group)
		panel := 2 * kernel.PanelWidth * (end - first)
		for col := 0; col < t.Cols && !w.stopped(); col += pairedStrip {
			cols := roundUp(min(pairedStrip, t.Cols-col), kernel.PanelWidth)
			for i := range cols / kernel.PanelWidth {
				w.blocks.Weights = p.weights.panelAt(0, t.Col+col+i*kernel.PanelWidth)
				w.level.PairWeights(&w.blocks, w.strip.Plus(i*panel), first, end)
			}
			w.gemm = simd.GemmArgs{
				Rows: t.Rows, Cols: cols, Table: simd.Rows{Addr: w.table}, Segments: 1, Depth: (end - first) / 2,
				B: simd.Rows{Addr: w.strip, Stride: panelRow}, Panel: panel,
				Start: start.From(0, col), Dst: sums.From(0, col), Bounds: simd.Unbounded(),
			}
			w.microkernel.Loop(&w.gemm)
		}
		start = sums
	}
	p.epilogue.Apply(&w.epilogue, t, sums.Plane())
}
