package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The methods in this file take one step of a block, as each [kernel.Cell] defines it. A row of the
// worker's tile holds the block's units of each gate in turn.

// cellPasses returns the parts of a step of r's cell.
func (r *recurrence) cellPasses() []func(*worker, *cellBlock) {
	return map[kernel.Cell][]func(*worker, *cellBlock){
		kernel.RNN:           {r.stepRNN},
		kernel.GRU:           {r.resetGRU, r.updateGRU},
		kernel.GRUResetAfter: {r.stepGRUResetAfter},
		kernel.LSTM:          {r.stepLSTM},
	}[r.Cell]
}

func (r *recurrence) stepRNN(w *worker, b *cellBlock) {
	r.sumGates(w, b, r.state(b, 0, b.taken), 0, 1)
	r.open(w, b, r.Candidate, r.next(b, 0), r.gate(w, b, 0), 1)
	r.emit(w, b)
}

func (r *recurrence) stepLSTM(w *worker, b *cellBlock) {
	r.sumGates(w, b, r.state(b, 0, b.taken), 0, 4)
	input, output := r.gate(w, b, 0), r.gate(w, b, 1)
	keep, candidate := r.gate(w, b, 2), r.gate(w, b, 3)
	old, cell := r.previous(b, 1), r.next(b, 1)
	if r.Peepholes {
		r.peep(w, b, 0, old)
		r.peep(w, b, 2, old)
	} else {
		r.open(w, b, r.Gate, input, input, 3)
	}
	if r.Coupled {
		w.affine(b, keep, input, 1, -1, 1, simd.Unbounded())
	}
	r.open(w, b, r.Candidate, candidate, candidate, 1)
	w.combine(b, simd.Mul, input, input, candidate)
	w.mulAdd(b, cell, keep, old, input)
	if r.Peepholes {
		r.peep(w, b, 1, cell)
	}
	w.activate(b, r.Candidate, candidate, cell, 1)
	w.combine(b, simd.Mul, r.next(b, 0), output, candidate)
	r.emit(w, b)
}

// peep opens one of an LSTM's gates, which sees a cell state through its peephole.
func (r *recurrence) peep(w *worker, b *cellBlock, gate int, cell simd.Rows) {
	sums := r.gate(w, b, gate)
	peephole := w.floats(w.stage, r.vector(b, 4).From(0, gate*r.width), tensor.Float32, b.rows, b.units)
	w.mulAdd(b, sums, peephole, cell, sums)
	r.open(w, b, r.Gate, sums, sums, 1)
}

// vector returns an operand that has a row for each direction, from b's first unit, as if it had
// that row for each sequence.
func (r *recurrence) vector(b *cellBlock, operand int) view.Plane {
	o := &r.operands[operand]
	return view.Plane{Addr: o.Addr.Plus(b.direction * o.Strides[0]), Col: o.Strides[1]}.From(0, b.unit)
}

// The planes of the scratch that pass from [recurrence.resetGRU] to [recurrence.updateGRU].
const (
	updatePlane = 2 // The update gate.
	resetPlane  = 3 // The hidden state times the reset gate.
)

func (r *recurrence) resetGRU(w *worker, b *cellBlock) {
	r.sumGates(w, b, r.state(b, 0, b.taken), 0, 2)
	reset := r.gate(w, b, 1)
	r.open(w, b, r.Gate, r.plane(b, updatePlane).From(0, b.unit), r.gate(w, b, 0), 1)
	r.open(w, b, r.Gate, reset, reset, 1)
	w.combine(b, simd.Mul, r.plane(b, resetPlane).From(0, b.unit), reset, r.previous(b, 0))
}

func (r *recurrence) updateGRU(w *worker, b *cellBlock) {
	r.sumGates(w, b, r.plane(b, resetPlane), 2, 1)
	r.blend(w, b, r.plane(b, updatePlane).From(0, b.unit))
}

func (r *recurrence) stepGRUResetAfter(w *worker, b *cellBlock) {
	hidden := r.state(b, 0, b.taken)
	update, reset, candidate := r.gate(w, b, 0), r.gate(w, b, 1), r.gate(w, b, 2)
	r.sumGates(w, b, hidden, 0, 2)
	r.multiply(w, b, candidate, r.vector(b, 3), hidden, 2*r.width+b.unit, b.units)
	r.open(w, b, r.Gate, update, update, 2)
	data := sequencesIn(r.data, b, b.step).From(0, 2*r.width+b.unit)
	w.mulAdd(b, candidate, reset, candidate, w.floats(w.stage, data, tensor.Float32, b.rows, b.units))
	r.blend(w, b, update)
}

// blend ends a step of a GRU, whose last gate is in the tile and has yet to be activated.
func (r *recurrence) blend(w *worker, b *cellBlock, update simd.Rows) {
	change, candidate := r.gate(w, b, 1), r.gate(w, b, 2)
	r.open(w, b, r.Candidate, candidate, candidate, 1)
	w.combine(b, simd.Sub, change, r.previous(b, 0), candidate)
	w.mulAdd(b, r.next(b, 0), update, change, candidate)
	r.emit(w, b)
}

// previous and next return b's units of one of the states, before its step and after it.
func (r *recurrence) previous(b *cellBlock, which int) simd.Rows {
	return r.state(b, which, b.taken).From(0, b.unit)
}

func (r *recurrence) next(b *cellBlock, which int) simd.Rows {
	return r.state(b, which, b.taken+1).From(0, b.unit)
}

// gate returns the place of a gate in the tile.
func (r *recurrence) gate(w *worker, b *cellBlock, gate int) simd.Rows {
	return w.tileRows(r.Cell.Gates()*b.units).From(0, gate*b.units)
}

// sumGates sets count gates, from the given one, to their data plus the state times their weights.
func (r *recurrence) sumGates(w *worker, b *cellBlock, state simd.Rows, first, count int) {
	data := sequencesIn(r.data, b, b.step)
	together := 1
	if b.units == r.width { // The gates are then adjacent in the data and the weights, as in the tile.
		together = count
	}
	for gate := first; gate < first+count; gate += together {
		col := gate*r.width + b.unit
		r.multiply(w, b, r.gate(w, b, gate), data.From(0, col), state, col, together*b.units)
	}
}

// multiply sets dst to start plus the state times some columns of the weights.
func (r *recurrence) multiply(w *worker, b *cellBlock, dst simd.Rows, start view.Plane, state simd.Rows, col, cols int) {
	if start.Col != 4 {
		w.level.Copy(&w.mapping, dst.Plane(), start, b.rows, cols, 4)
		start = dst.Plane()
	}
	strides := r.weights.Strides
	panel := r.weights.Addr.Plus(b.direction*strides[0] + col/kernel.PanelWidth*strides[1])
	if r.inPanels {
		weights := factor{panels: panel, rows: r.units, cols: cols}
		w.multiply(dst, simd.RowsOf(start), state, b.rows, &weights, view.Tile{Rows: r.units, Cols: cols})
		return
	}
	for c := 0; c < cols; c += kernel.PanelWidth {
		weights := factor{plane: view.Plane{Addr: panel, Row: strides[2], Col: strides[3]}, dtype: tensor.Float32}
		part := view.Tile{Rows: r.units, Cols: kernel.PanelWidth}
		w.multiply(dst.From(0, c), simd.RowsOf(start.From(0, c)), state, b.rows, &weights, part)
		panel = panel.Plus(strides[1])
	}
}

// open applies a function to some adjacent gates in the tile, within the layer's clip.
func (r *recurrence) open(w *worker, b *cellBlock, f kernel.Activation, dst, sums simd.Rows, gates int) {
	if r.Clip != 0 {
		w.affine(b, sums, sums, gates, 1, 0, simd.Bounds{Lo: float32(-r.Clip), Hi: float32(r.Clip)})
	}
	w.activate(b, f, dst, sums, gates)
}

// activate applies a function to b's units of some adjacent gates.
func (w *worker) activate(b *cellBlock, f kernel.Activation, dst, x simd.Rows, gates int) {
	a := &w.mapping
	a.Rows, a.Cols = b.rows, gates*b.units
	a.Dst, a.A = dst, x
	switch f {
	case kernel.SigmoidActivation:
		w.level.Map[simd.Sigmoid](a)
	case kernel.TanhActivation:
		w.level.Map[simd.Tanh](a)
	case kernel.HardSigmoidActivation:
		w.affine(b, dst, x, gates, 0.2, 0.5, simd.Bounds{Lo: 0, Hi: 1})
	case kernel.ReLUActivation:
		a.Bounds = simd.Bounds{Lo: 0, Hi: float32(math.Inf(1))}
		w.level.Map[simd.Clamp](a)
	}
}

// affine sets b's units of some adjacent gates to x*scale + shift, within bounds.
func (w *worker) affine(b *cellBlock, dst, x simd.Rows, gates int, scale, shift float32, bounds simd.Bounds) {
	w.mapping = simd.MapArgs{Rows: b.rows, Cols: gates * b.units, Dst: dst, A: x, Scale: scale, Shift: shift, Bounds: bounds}
	w.level.Map[simd.Affine](&w.mapping)
}

// combine sets b's units of dst to op(x, y).
func (w *worker) combine(b *cellBlock, op simd.MapOp, dst, x, y simd.Rows) {
	a := &w.mapping
	a.Rows, a.Cols = b.rows, b.units
	a.Dst = dst
	a.A, a.B = x, y
	w.level.Map[op](a)
}

// mulAdd sets b's units of dst to x*y + z.
func (w *worker) mulAdd(b *cellBlock, dst, x, y, z simd.Rows) {
	w.mapping.C = z
	w.combine(b, simd.MulAdd, dst, x, y)
}
