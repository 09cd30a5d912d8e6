package cpu

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Recurrent]{
		Bind: (*binder).recurrent, Scratch: recurrentScratch, Packings: []kernel.Packing{kernel.Panels},
	})
}

const (
	// recurrentRows is the most sequences in a block. A tile then has room for a strip of each of four gates.
	recurrentRows = 30
	// statePlanes is the number of planes in the scratch: see [recurrence].
	statePlanes = 4
)

// recurrentScratch has room for the planes of all the sequences. The threads share them, so each is
// charged for a part.
func recurrentScratch(_ kernel.Recurrent, operands []types.Shape, _ types.Shape) types.Dim {
	hidden := operands[2]
	panels := hidden[2].CeilDiv(types.Int(kernel.PanelWidth))
	bytes := hidden[0].Mul(hidden[1]).Mul(panels).Mul(types.Int(statePlanes * panelRow))
	return bytes.CeilDiv(types.Sym(backend.Threads))
}

// A recurrence is the driver of a [kernel.Recurrent]. A step multiplies a block of hidden states by the
// weights into the worker's tile, and applies the cell there: see recurrent_cell.go.
//
// The states live in the scratch, in planes that have a row for each sequence. Those rows are padded
// to whole panels, so that no loop ends in part of a vector. The hidden state alternates between planes
// 0 and 1, since every unit reads all of the old one. Planes 2 and 3 are the cell's own.
//
// Sequences are independent, so where there are enough of them a thread takes some through all their
// steps. Otherwise the threads share out the hidden units, and meet after each step. Each thread then
// reads only its own part of the weights, which stays in its cache.
type recurrence struct {
	kernel.Recurrent
	*Task
	data, weights, result *view.Operand

	steps, directions, batch int
	units, width             int // The hidden units, and that number rounded up to whole panels.
	blockRows, blockUnits    int
	inPanels                 bool // Whether the strides of the weights are those that Pack gives.

	// passes lists the parts of a step. Each may read what the one before it wrote for any unit.
	passes []func(w *worker, b *cellBlock)
}

// A cellBlock is some hidden units of some sequences, in one direction and at one step.
type cellBlock struct {
	direction   int
	row, rows   int
	unit, units int // Both are multiples of [kernel.PanelWidth].
	taken       int // The number of steps before this one.
	step        int // Its place in the data, which differs from that in a direction that runs backwards.
}

func (b *binder) recurrent(f kernel.Recurrent) {
	r := &recurrence{Recurrent: f, Task: b.Task, data: &b.operands[0], weights: &b.operands[1], result: b.result}
	r.steps, r.directions, r.batch = r.data.Shape[0], r.data.Shape[1], r.data.Shape[2]
	r.units = b.result.Shape[3]
	r.width = roundUp(r.units, kernel.PanelWidth)
	r.inPanels = r.weights.Strides[3] == 4 && (r.units == 1 || r.weights.Strides[2] == panelRow) &&
		(r.weights.Shape[1] == 1 || r.weights.Strides[1] == r.units*panelRow)
	r.passes = r.cellPasses()
	b.claimScratch()
	b.method = "vector"

	m := b.level.Microkernel(simd.Floats)
	r.chooseRows(b.threads, m)
	sequences := r.directions * ceilDiv(r.batch, r.blockRows)
	if sequences < b.threads && r.cycles(r.width) >= 2*tileCycles*len(r.passes) {
		r.chooseUnits(ceilDiv(r.width, 2*b.threads))
		b.inLockstep(r, m, sequences)
		return
	}
	r.chooseUnits(r.width)
	b.productLoop(m, sequences, r.steps*r.cycles(r.width), r.runSequences)
}

// chooseRows gives each thread a block of sequences, unless the blocks would then be too low to
// repay reading the weights.
func (r *recurrence) chooseRows(threads int, m *simd.Microkernel) {
	least := m.TileRows
	if r.weights.Bytes/r.directions > smallWeights {
		least = recurrentRows
	}
	share := ceilDiv(r.batch, ceilDiv(threads, r.directions))
	blocks := ceilDiv(r.batch, min(max(share, least), recurrentRows))
	if blocks*r.directions > threads {
		blocks = roundUp(blocks, ceilDiv(threads, r.directions))
	}
	r.blockRows = ceilDiv(r.batch, blocks)
}

// chooseUnits cuts the hidden units into blocks of about the given size at most. A block's gates fit
// in a tile, and its weights are a small part of the cache.
func (r *recurrence) chooseUnits(most int) {
	gates := r.Cell.Gates()
	most = min(most, tileFloats/gates/r.blockRows, 2*cachedBytes/4/gates/r.units)
	r.blockUnits = min(r.width, evenPart(r.width, most, simd.MaxStrip))
}

// cycles estimates the time of one step of a block with the given number of hidden units.
func (r *recurrence) cycles(units int) int {
	const activation, fewestRows = 24, 2 // The first counts multiplications. Fewer rows wait for the weights.
	return r.Cell.Gates() * units * (max(r.blockRows, fewestRows)*r.units + r.blockRows*activation) / 16
}

// sequencesAt returns the i-th block of sequences, with all of its units.
func (r *recurrence) sequencesAt(i int) cellBlock {
	row := i / r.directions * r.blockRows
	return cellBlock{direction: i % r.directions, row: row, rows: min(r.blockRows, r.batch-row), units: r.width}
}

// moveTo makes b the i-th block of its sequences' units, after the given number of steps.
func (r *recurrence) moveTo(b *cellBlock, taken, i int) {
	b.taken, b.step = taken, taken
	if r.Reverse || b.direction == 1 {
		b.step = r.steps - 1 - taken
	}
	b.unit = i * r.blockUnits
	b.units = min(r.blockUnits, r.width-b.unit)
}

// runSequences takes the i-th block of sequences through every step. It visits the units forwards and
// backwards in turn, so that a step begins with the weights that are still in the cache.
func (r *recurrence) runSequences(w *worker, i int) {
	b := &w.cell
	*b = r.sequencesAt(i)
	r.begin(w, b)
	across := ceilDiv(r.width, r.blockUnits)
	for taken := 0; taken < r.steps && !w.stopped(); taken++ {
		for _, pass := range r.passes {
			for part := range across {
				if (r.runs+taken)%2 == 0 {
					part = across - 1 - part
				}
				r.moveTo(b, taken, part)
				pass(w, b)
			}
		}
	}
	r.end(w, b)
}

// inLockstep adds the phases in which all the threads take each pass of each step together.
func (b *binder) inLockstep(r *recurrence, m *simd.Microkernel, sequences int) {
	whole := func(body func(w *worker, b *cellBlock)) {
		b.loop(sequences, r.blockRows*r.width, func(w *worker, i int) {
			w.cell = r.sequencesAt(i)
			body(w, &w.cell)
		})
	}
	whole(r.begin)
	across := ceilDiv(r.width, r.blockUnits)
	b.productLoop(m, sequences*across, max(r.cycles(r.blockUnits)/len(r.passes), tileCycles), func(w *worker, unit int) {
		w.cell = r.sequencesAt(unit % sequences)
		r.moveTo(&w.cell, r.round/len(r.passes), unit/sequences)
		r.passes[r.round%len(r.passes)](w, &w.cell)
	})
	stepping := &b.phases[len(b.phases)-1]
	stepping.rounds = r.steps * len(r.passes)
	stepping.alternates = true
	whole(r.end)
}

// plane returns b's sequences in a plane of the scratch, from their first unit.
func (r *recurrence) plane(b *cellBlock, plane int) simd.Rows {
	row := (plane*r.directions+b.direction)*r.batch + b.row
	return simd.Rows{Addr: r.scratchAddr.Plus(4 * row * r.width), Stride: 4 * r.width}
}

// state returns where one of the states of b's sequences is after some steps.
func (r *recurrence) state(b *cellBlock, which, taken int) simd.Rows {
	return r.plane(b, 2*which+taken&1)
}

// sequencesIn returns b's sequences within an operand whose last axes are the directions, the batch and
// the columns. If it has an axis before those, row is the position along that.
func sequencesIn(o *view.Operand, b *cellBlock, row int) view.Plane {
	last := len(o.Strides) - 1
	offset := row*o.Strides[0] + b.direction*o.Strides[last-2] + b.row*o.Strides[last-1]
	return view.Plane{Addr: o.Addr.Plus(offset), Row: o.Strides[last-1], Col: o.Stride(last)}
}

// begin copies the initial states of b's sequences to the scratch, and clears their padding.
func (r *recurrence) begin(w *worker, b *cellBlock) {
	for which := range r.Cell.States() {
		state := r.state(b, which, 0)
		lastPanel := state.From(0, r.width-kernel.PanelWidth)
		w.level.Copy(&w.mapping, lastPanel.Plane(), view.Zeros(), b.rows, kernel.PanelWidth, 4)
		w.level.Copy(&w.mapping, state.Plane(), sequencesIn(&r.operands[2+which], b, 0), b.rows, r.units, 4)
	}
}

// end copies the last states of b's sequences to the result.
func (r *recurrence) end(w *worker, b *cellBlock) {
	states := r.Cell.States()
	for which := range states {
		dst := sequencesIn(r.result, b, r.result.Shape[0]-states+which)
		w.level.Copy(&w.mapping, dst, r.state(b, which, r.steps).Plane(), b.rows, r.units, 4)
	}
}

// emit ends a step of b. It writes the outputs, and undoes the step for the sequences that have ended.
func (r *recurrence) emit(w *worker, b *cellBlock) {
	units := min(b.units, r.units-b.unit)
	outputs := sequencesIn(r.result, b, b.step).From(0, b.unit)
	if r.Outputs {
		w.level.Copy(&w.mapping, outputs, r.state(b, 0, b.taken+1).From(0, b.unit).Plane(), b.rows, units, 4)
	}
	if !r.Lengths {
		return
	}
	lengths := &r.operands[len(r.operands)-2]
	for row := range b.rows {
		if int64(b.step) < *view.At[int64](lengths.Addr.Plus((b.row + row) * lengths.Strides[0])) {
			continue
		}
		for which := range r.Cell.States() {
			before, after := r.state(b, which, b.taken), r.state(b, which, b.taken+1)
			w.level.Copy(&w.mapping, after.From(row, b.unit).Plane(), before.From(row, b.unit).Plane(), 1, b.units, 4)
		}
		if r.Outputs {
			w.level.Copy(&w.mapping, outputs.From(row, 0), view.Zeros(), 1, units, 4)
		}
	}
}
