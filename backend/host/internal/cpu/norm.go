package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Norm]{Bind: (*binder).norm}) }

func (b *binder) norm(f kernel.Norm) {
	fr := b.lengthened(b.lastAxis(), b.operands)
	x := fr.of(&b.operands[0])
	if inFloat32(x.DType) {
		b.vectorNorm(f, fr, x)
		return
	}
	p := b.epilogue(fr, tensor.Float64)
	operation := func(op kernel.Op) simd.ArrayLoop { return b.level.Operation(op, tensor.Float64) }
	n := &doubleNorm{
		Norm: f, cols: fr.cols, stride: x.Col, reader: b.caster(tensor.Float64, tensor.Float64),
		subtract: operation(kernel.Sub), multiply: operation(kernel.Mul), divide: operation(kernel.Div), exp: operation(kernel.Exp),
		sum: b.level.Fold(kernel.Add, tensor.Float64), greatest: b.level.Fold(kernel.Max, tensor.Float64),
	}
	b.loop(fr.rows, 8*fr.cols, func(w *worker, row int) {
		first := x.From(row, 0).Addr
		scale := n.statistics(w, first)
		w.fill(w.array(scaleArray), min(arrayLength, n.cols), tensor.FloatScalar(tensor.Float64, scale))
		for col := 0; col < n.cols && !w.stopped(); col += arrayLength {
			p.Apply(&w.epilogue, view.Tile{Row: row, Col: col, Rows: 1, Cols: n.values(w, first, col)}, view.Plane{Addr: w.tile, Col: 8})
		}
	})
}

// A doubleNorm is a [kernel.Norm] in float64. It takes a row at a time, in pieces that are arrays.
type doubleNorm struct {
	kernel.Norm
	cols, stride                    int
	reader                          caster
	subtract, multiply, divide, exp simd.ArrayLoop
	sum, greatest                   simd.ArrayLoop // These fold.
}

// The arrays of a worker that a doubleNorm uses. A piece is in the worker's tile.
const (
	centreArray = iota // What is subtracted from each element of the row.
	scaleArray
	totalArray
)

func (n *doubleNorm) isSoftmax() bool { return n.Kind == kernel.Softmax || n.Kind == kernel.LogSoftmax }

// centred puts a piece of a row, less the centre, in w's tile, and returns its length.
func (n *doubleNorm) centred(w *worker, row view.Addr, col int) int {
	length := min(arrayLength, n.cols-col)
	w.apply(n.subtract, length, w.tile, n.reader.read(w, w.tile, row.Plus(col*n.stride), n.stride, length), w.array(centreArray))
	return length
}

// total folds a row about a centre, having first applied a loop, unless that is nil, to each element and itself.
func (n *doubleNorm) total(w *worker, row view.Addr, centre float64, first, fold simd.ArrayLoop, identity float64) float64 {
	w.fill(w.array(centreArray), min(arrayLength, n.cols), tensor.FloatScalar(tensor.Float64, centre))
	total := view.At[float64](w.array(totalArray))
	*total = identity
	for col := 0; col < n.cols && !w.stopped(); col += arrayLength {
		length := n.centred(w, row, col)
		if first != nil {
			w.apply(first, length, w.tile, w.tile, w.tile)
		}
		w.apply(fold, length, w.array(totalArray), w.tile, 0)
	}
	return *total
}

// statistics sets the centre of a row, and returns what the last step divides by, or for a LogSoftmax subtracts.
func (n *doubleNorm) statistics(w *worker, row view.Addr) float64 {
	var centre float64
	if n.isSoftmax() {
		centre = n.total(w, row, 0, nil, n.greatest, math.Inf(-1))
		sum := n.total(w, row, centre, n.exp, n.sum, 0)
		if n.Kind == kernel.LogSoftmax {
			return math.Log(sum)
		}
		return sum
	}
	if n.Kind == kernel.LayerNorm {
		centre = n.total(w, row, 0, nil, n.sum, 0) / float64(n.cols)
	}
	return math.Sqrt(n.total(w, row, centre, n.multiply, n.sum, 0)/float64(n.cols) + n.Epsilon)
}

// values puts those of a piece of a row in w's tile, and returns their number.
func (n *doubleNorm) values(w *worker, row view.Addr, col int) int {
	length, scale := n.cols, n.divide
	switch {
	case n.Kind == kernel.LogSoftmax:
		length, scale = n.centred(w, row, col), n.subtract
	case n.Kind != kernel.Softmax:
		length = n.centred(w, row, col)
	case n.cols > arrayLength: // Otherwise the tile still has the exponentials.
		length = n.centred(w, row, col)
		w.apply(n.exp, length, w.tile, w.tile, 0)
	}
	w.apply(scale, length, w.tile, w.tile, w.array(scaleArray))
	return length
}
