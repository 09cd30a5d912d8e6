package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func init() {
	registerFamily(familyDef[kernel.Attention]{Bind: (*binder).attention, Scratch: attentionScratch})
}

// A stack is an operand seen as a batch of matrices.
type stack struct {
	*view.Operand
	batch    view.Walk
	row, col int // The strides.
	rowAxis  int
}

func newStack(o *view.Operand, batchAxes []int, rowAxis int) stack {
	return stack{o, o.Walk(batchAxes), o.Strides[rowAxis], o.Stride(o.Rank() - 1), rowAxis}
}

// restack updates s after its operand has been resized. A stack that has none stays as it is.
func (s *stack) restack(batchAxes []int) {
	if s.Operand != nil {
		s.batch.Reset(s.Shape, s.Strides, batchAxes)
		s.row = s.Strides[s.rowAxis]
		s.col = s.Stride(s.Rank() - 1)
	}
}

// matrix returns the i-th matrix.
func (s *stack) matrix(i int) view.Plane {
	return view.Plane{Addr: s.Addr.Plus(s.batch.Offset(i)), Row: s.row, Col: s.col}
}

// line returns the first n elements of a row of the i-th matrix.
func (s *stack) line(i, row, n int) line {
	return line{s.DType, s.matrix(i).From(row, 0).Addr, n, s.col}
}

// An attention is a [kernel.Attention] at known shapes.
type attention struct {
	kernel.Attention
	q, k, v, out     stack
	mask, keep, fill stack // Each has a value for every score, if the family calls for it.
	batchAxes        []int
	heads            int // The product of the batch axes.
	queries, keys    int
	depth, width     int // The lengths of a key and of a value.
}

func (b *binder) attention(f kernel.Attention) {
	last := b.result.Rank() - 1
	queryAxis := b.queryAxis()
	batchAxes := view.Axes(last-1, queryAxis)
	byQuery := func(i int) stack { return newStack(&b.operands[i], batchAxes, queryAxis) }
	byKey := func(i int) stack { return newStack(&b.operands[i], batchAxes, last-1) }

	a := &attention{Attention: f, batchAxes: batchAxes, q: byQuery(0), k: byKey(1), v: byKey(2), out: byQuery(len(b.operands) - 1)}
	if f.Masked {
		a.mask = byQuery(3)
	}
	if f.Selects {
		fill := f.Traits().Operands - 1
		a.keep, a.fill = byQuery(fill-1), byQuery(fill)
	}
	a.heads = b.result.Count(batchAxes)
	a.queries = a.q.Shape[queryAxis]
	a.keys = a.k.Shape[last-1]
	a.depth, a.width = a.q.Shape[last], a.v.Shape[last]
	if !b.vectorAttention(a) {
		b.tiles(b.lastAxis(), 1, laneCount, 8*float64(a.keys+1), a.wideTile)
	}
}

// takeKeys updates a after its operands have been resized. It reports false unless only the number of keys
// has changed, and in all the operands alike.
func (a *attention) takeKeys() bool {
	last := a.out.Rank() - 1
	a.keys = a.k.Shape[last-1]
	agree := a.out.Count(a.batchAxes) == a.heads && a.out.Shape[a.out.rowAxis] == a.queries && a.out.Shape[last] == a.width
	agree = agree && equalExcept(a.q.Shape, a.out.Shape, last) && a.q.Shape[last] == a.depth
	agree = agree && equalExcept(a.k.Shape, a.out.Shape, last-1, last) && a.k.Shape[last] == a.depth
	agree = agree && equalExcept(a.v.Shape, a.out.Shape, last-1) && a.v.Shape[last-1] == a.keys
	for _, scores := range [...]*stack{&a.mask, &a.keep, &a.fill} {
		agree = agree && (scores.Operand == nil || equalExcept(scores.Shape, a.out.Shape, last) && scores.Shape[last] == a.keys)
	}
	for _, s := range [...]*stack{&a.q, &a.k, &a.v, &a.out, &a.mask, &a.keep, &a.fill} {
		s.restack(a.batchAxes)
	}
	return agree
}

// queryAxis returns the axis that numbers the queries which meet one matrix of keys. That is the axis
// before the last, unless each head has one query and neighbouring heads share their keys and values,
// as in a step of a decoder with grouped heads. Those heads are then taken as the queries of one, so
// that the keys are read once for all of them.
func (b *binder) queryAxis() int {
	own := b.result.Rank() - 2
	keys, values := &b.operands[1], &b.operands[2]
	axis := own
	for axis > 0 && b.result.Shape[axis] == 1 {
		axis--
	}
	if axis != own && keys.Strides[axis] == 0 && values.Strides[axis] == 0 {
		return axis
	}
	return own
}

// wideTile is the general implementation, for part of one row.
func (a *attention) wideTile(w *worker, t view.Tile) {
	head, query := t.Row/a.queries, t.Row%a.queries
	top := math.Inf(-1)
	total := 0.0
	for key := 0; key < a.keys && !w.stopped(); key++ {
		top = max(top, a.score(w, head, query, key))
	}
	sums := w.values(t.Cols)
	sums.Fill(0)
	void := a.ZeroNaN && (math.IsNaN(top) || math.IsInf(top, 0))
	for key := 0; key < a.keys && !w.stopped(); key++ {
		weight := 0.0
		if !void {
			weight = math.Exp(a.score(w, head, query, key) - top)
		}
		total += weight
		a.v.line(head, key, a.width).load(w, 0, t.Col)
		sums.AddProduct(a.v.DType, math.Float64bits(weight), w.lanes(0, t.Cols))
	}
	if total != 0 {
		for i := range sums {
			sums.Floats()[i] /= total
		}
	}
	sums.Store(a.out.DType, a.out.matrix(head).From(query, t.Col).Addr, a.out.col)
}

func (a *attention) score(w *worker, head, query, key int) float64 {
	if a.Selects && *view.At[uint8](a.keep.matrix(head).From(query, key).Addr) == 0 {
		return a.fill.line(head, query, key+1).load(w, 0, key)[0]
	}
	q, k := a.q.line(head, query, a.depth), a.k.line(head, key, a.depth)
	var dot float64
	for i := 0; i < a.depth; i += laneCount {
		ks := k.load(w, 1, i)
		for j, x := range q.load(w, 0, i) {
			dot += x * ks[j]
		}
	}
	if a.Masked {
		return a.Scale*dot + a.mask.line(head, query, key+1).load(w, 0, key)[0]
	}
	return a.Scale * dot
}
