package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.RoutedMatMul]{Bind: (*binder).routedMatMul, Scratch: routedScratch})
}

// routedRows is the most rows that meet an expert's weights at once.
const routedRows = 24

// routedScratch has room for a batch of rows of the data. Rounded data needs only a quarter of it.
func routedScratch(_ kernel.RoutedMatMul, operands []types.Shape, _ types.Shape) types.Dim {
	data := operands[0]
	last := len(data) - 1
	return types.Min(data[:last].Len(), types.Int(routedRows)).Mul(data[last]).Mul(types.Int(4))
}

// A routed is a [kernel.RoutedMatMul] at known shapes. A unit of work is some columns of one expert.
// It collects the rows that have chosen that expert, in batches, so that they share each read of
// the weights. An expert that no row has chosen is never read.
type routed struct {
	*Task
	frame
	data, experts view.Matrix
	weights       *view.Operand
	blocks        *blockWeights // Nil unless the weights are quantised.
	epilogue      *expr.Program
}

func (b *binder) routedMatMul(f kernel.RoutedMatMul) {
	b.claimScratch()
	result := b.lastAxis()
	r := &routed{
		Task: b.Task, frame: result, data: result.of(&b.operands[0]), weights: &b.operands[1],
		experts: result.of(&b.operands[2]), epilogue: b.epilogue(result, tensor.Float32),
	}
	if f.Blocks != (kernel.Blocks{}) {
		r.blocks = newBlockWeights(f.Blocks, r.weights)
	}
	// Only some experts have any work, so each is cut up for all the threads. The units of one expert
	// lie as far apart as they can, since a thread starts on consecutive ones.
	experts := r.weights.Shape[0]
	width := evenPart(r.cols, min(8*simd.MaxStrip, ceilDiv(r.cols, 2*b.threads)), simd.MaxStrip)
	cycles := width * r.data.Shape[r.colAxis] * ceilDiv(r.rows, experts) / 16
	b.productLoop(b.level.Microkernel(simd.Floats), experts*ceilDiv(r.cols, width), cycles, func(w *worker, unit int) {
		col := unit / experts * width
		r.serve(w, unit%experts, col, min(col+width, r.cols))
	})
}

// serve computes some columns of every row that has chosen an expert.
func (r *routed) serve(w *worker, expert, col, end int) {
	var batch [routedRows]int
	rows := batch[:0]
	for row := range r.rows {
		if chosen, _ := resolve(kernel.Clamp, r.experts.DType, w.index(&r.experts, row), r.weights.Shape[0]); chosen == expert {
			rows = append(rows, row)
		}
		if len(rows) == routedRows || len(rows) > 0 && row == r.rows-1 {
			r.multiply(w, expert, rows, col, end)
			rows = rows[:0]
		}
	}
}

// multiply copies a batch of rows to the scratch, and computes some of their columns.
func (r *routed) multiply(w *worker, expert int, rows []int, col, end int) {
	length, size := r.data.Shape[r.colAxis], r.data.DType.Size()
	data := view.Plane{Addr: r.scratchOf(w), Row: length * size, Col: size}
	for i, row := range rows {
		view.Copy(data.From(i, 0), r.data.From(row, 0), 1, length, size)
	}
	offset := expert * r.weights.Strides[0]
	for ; col < end && !w.stopped(); col += simd.MaxStrip {
		t := view.Tile{Rows: len(rows), Col: col, Cols: min(simd.MaxStrip, end-col)}
		var sums simd.Rows
		if r.blocks != nil {
			sums = r.blocks.multiply(w, data, r.data.DType, offset, t)
		} else {
			sums = r.multiplyFloats(w, data, offset, t)
		}
		for i, row := range rows {
			r.epilogue.Apply(&w.epilogue, view.Tile{Row: row, Rows: 1, Col: col, Cols: t.Cols}, sums.From(i, 0).Plane())
		}
	}
}

// multiplyFloats is [blockWeights.multiply] for weights that are not quantised.
func (r *routed) multiplyFloats(w *worker, data view.Plane, offset int, t view.Tile) simd.Rows {
	sums := w.tileRows(simd.MaxStrip)
	clear(view.Slice[float32](sums.Addr, t.Rows*simd.MaxStrip))
	if terms := r.weights.Shape[2]; terms > 0 {
		plane := view.Plane{Addr: r.weights.Addr.Plus(offset), Row: r.weights.Stride(2), Col: r.weights.Stride(1)}
		weights := factor{plane: plane, dtype: r.weights.DType}
		w.multiply(sums, sums, simd.RowsOf(data), t.Rows, &weights, view.Tile{Rows: terms, Col: t.Col, Cols: t.Cols})
	}
	return sums
}
