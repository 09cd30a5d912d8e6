package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() {
	registerFamily(familyDef[kernel.BlockMatMul]{Bind: (*binder).blockMatMul, Scratch: pairedScratch})
}

const (
	// blockRows is the most rows whose sums a worker's tile holds, for a strip of the greatest width.
	blockRows = tileFloats / simd.MaxStrip
	// fewestStagedRows is the number of rows of float32 from which it pays to unpack the weights to memory.
	fewestStagedRows = 24
)

// blockWeights are weights in [kernel.Blocks]. They may have a leading axis, for experts.
type blockWeights struct {
	kernel.Blocks
	*view.Operand
	blocks int
	// The distances between panels, between the records of a panel, and between the bytes of a record.
	panel, record, step int
}

func newBlockWeights(f kernel.Blocks, o *view.Operand) *blockWeights {
	last := o.Rank() - 1
	return &blockWeights{f, o, o.Shape[last-1], o.Strides[last-2], o.Strides[last-1], o.Strides[last]}
}

func (p *blockWeights) terms() int { return p.blocks * p.BlockSize }

// streams reports whether each panel is one run of bytes, as the inner loops need.
func (p *blockWeights) streams() bool {
	return p.blocks > 0 && p.step == 1 && (p.blocks == 1 || p.record == p.RecordBytes())
}

// panelAt returns the address of the panel that holds a column, in a matrix that starts at the given offset.
func (p *blockWeights) panelAt(offset, col int) view.Addr {
	return p.Addr.Plus(offset + col/kernel.PanelWidth*p.panel)
}

// unpack writes consecutive weights of a column. Both the first term and their number are multiples of 16.
func (p *blockWeights) unpack(dst []float32, offset, col, term int) {
	for len(dst) > 0 {
		record := simd.Record{Format: &p.Blocks, Addr: p.panelAt(offset, col).Plus(term / p.BlockSize * p.record), Step: p.step}
		n := min(len(dst), view.Left(p.BlockSize, term))
		record.Unpack(dst[:n], col%kernel.PanelWidth, term%p.BlockSize)
		dst = dst[n:]
		term += n
	}
}

// multiply returns the product of some rows of data and a strip of the weights, in w's tile. Only the
// extents of t count, and its first column, which begins a panel. The microkernel of w must be that for float32.
func (p *blockWeights) multiply(w *worker, data view.Plane, d tensor.DType, offset int, t view.Tile) simd.Rows {
	sums := w.tileRows(simd.MaxStrip)
	a := &w.blocks
	a.Format = p.Blocks
	a.Rows, a.Cols = t.Rows, t.Cols
	a.Data, a.Rounded = simd.RowsOf(data), d == tensor.Uint8
	a.Weights, a.Panel = p.panelAt(offset, t.Col), p.panel
	a.Blocks = p.blocks
	a.Sums, a.Work = sums.Addr, w.stage
	switch {
	case data.Col != d.Size() || !p.streams():
		p.multiplyStrided(sums, data, d, offset, t)
	case !a.Rounded && t.Rows >= fewestStagedRows:
		p.multiplyStaged(w, sums, offset, t)
	default:
		w.level.MultiplyBlocks(a)
	}
	return sums
}

// multiplyStaged unpacks a slab of the weights at a time to w's strip, for the microkernel of float32.
func (p *blockWeights) multiplyStaged(w *worker, sums simd.Rows, offset int, t view.Tile) {
	const mostTerms = 256 // So that a narrow strip leaves half of a small first-level cache to the data.
	w.listRows(w.blocks.Data, t.Rows)
	width := w.microkernel.Strip(w.microkernel.TileRows)
	slab := evenPart(p.terms(), min(stripFloats/width, mostTerms), 32)
	start := simd.Zeros()
	for first := 0; first < p.terms() && !w.stopped(); first += slab {
		end := min(first+slab, p.terms())
		panel := (end - first) * panelRow
		for col := 0; col < t.Cols; col += width {
			cols := min(width, t.Cols-col)
			for i := range ceilDiv(cols, kernel.PanelWidth) {
				w.blocks.Weights = p.panelAt(offset, t.Col+col+i*kernel.PanelWidth)
				w.level.UnpackWeights(&w.blocks, w.strip.Plus(i*panel), first, end)
			}
			w.gemm = simd.GemmArgs{
				Rows: t.Rows, Cols: cols, Table: simd.Rows{Addr: w.table}, Base: 4 * first, Segments: 1, Depth: end - first,
				B: simd.Rows{Addr: w.strip, Stride: panelRow}, Panel: panel, Ahead: w.strip,
				Start: start.From(0, col), Dst: sums.From(0, col), Bounds: simd.Unbounded(),
			}
			w.microkernel.Loop(&w.gemm)
		}
		start = sums
	}
}

// multiplyStrided is the general implementation, for strides that the compiler never chooses.
func (p *blockWeights) multiplyStrided(sums simd.Rows, data view.Plane, d tensor.DType, offset int, t view.Tile) {
	var weights [16]float32
	for row := range t.Rows {
		for col := range t.Cols {
			var sum float64
			for term := 0; term < p.terms(); term += len(weights) {
				p.unpack(weights[:], offset, t.Col+col, term)
				for i, weight := range weights {
					sum += float64(weight) * p.datum(data.From(row, 0), d, term+i)
				}
			}
			*view.At[float32](sums.From(row, col).Addr) = float32(sum)
		}
	}
}

// datum returns a term of a row of data, which is float32 or rounded.
func (p *blockWeights) datum(row view.Plane, d tensor.DType, term int) float64 {
	if d == tensor.Float32 {
		return float64(*view.At[float32](row.From(0, term).Addr))
	}
	rounding := p.Rounding()
	group := row.From(0, term/rounding.Group*rounding.GroupBytes())
	var scale [4]byte
	for i := range scale {
		scale[i] = *view.At[byte](group.From(0, rounding.Group+i).Addr)
	}
	return float64(*view.At[int8](group.From(0, term%rounding.Group).Addr)) * tensor.LoadScalar(tensor.Float32, scale[:]).Float()
}

// unitWidth returns the columns in a unit of work: the most that leave every thread several units.
func unitWidth(cols, rows, unitsDown, threads int) int {
	const unitsPerThread = 8
	narrowest := kernel.PanelWidth
	if rows > simd.StreamingRows {
		narrowest *= 2
	}
	width := simd.MaxStrip
	for width > narrowest && threads > 1 && unitsDown*ceilDiv(cols, width) < unitsPerThread*threads {
		width /= 2
	}
	return width
}

// blockMatMul gives each thread a range of strips, which is one stream of memory. All the rows pass over
// a strip while that is in the second-level cache.
func (b *binder) blockMatMul(f kernel.BlockMatMul) {
	result := b.lastAxis()
	data := result.of(&b.operands[0])
	weights := newBlockWeights(f.Blocks, &b.operands[1])
	epilogue := b.epilogue(result, tensor.Float32)
	b.method = "floats"
	if data.DType == tensor.Uint8 {
		b.method = "int8"
	}
	run := min(result.rows, data.Rows.Run)
	if data.DType == tensor.Uint8 && run >= fewestPairedRows && data.Col == 1 && weights.streams() {
		if m := b.level.BlockPairs(); m != nil {
			p := &pairedProduct{Task: b.Task, frame: result, data: data, weights: weights, epilogue: epilogue}
			p.bind(b, m, run)
			return
		}
	}
	height := run
	if run > blockRows {
		height = evenPart(run, blockRows, simd.BlockTileRows)
	}
	perRun := ceilDiv(run, height)
	down := result.rows / run * perRun
	width := unitWidth(result.cols, height, down, b.threads)
	cycles := max(height, 2*simd.StreamingRows) * width * weights.terms() / 64
	b.productLoop(b.level.Microkernel(simd.Floats), down*ceilDiv(result.cols, width), cycles, func(w *worker, unit int) {
		row := unit % down % perRun * height
		t := view.Tile{Row: unit%down/perRun*run + row, Rows: min(height, run-row), Col: unit / down * width}
		t.Cols = min(width, result.cols-t.Col)
		sums := weights.multiply(w, data.From(t.Row, 0), data.DType, 0, t)
		epilogue.Apply(&w.epilogue, t, sums.Plane())
	})
}
