package gen

import (
	"math"
	"math/bits"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// merge writes identity and merge, the two halves of a reducer on the dtype d.
func (s *source) merge(op kernel.Reducer, d tensor.DType) {
	identity, merged := tensor.IntScalar(d, 0), "op_add(a, b)"
	switch op {
	case kernel.Product:
		identity, merged = tensor.IntScalar(d, 1), "op_mul(a, b)"
	case kernel.Minimum, kernel.ArgMin:
		identity, merged = extreme(d, 1), "op_min(a, b)"
	case kernel.Maximum, kernel.ArgMax:
		identity, merged = extreme(d, -1), "op_max(a, b)"
	case kernel.Replace:
		merged = "b"
	case kernel.Sum, kernel.Mean:
	}
	s.printf("DEV %v identity() { return %s; }", d, literal(identity))
	s.printf("DEV %v merge(%[1]v a, %[1]v b) { return %s; }", d, merged)
}

// extreme returns the greatest value of d if sign is positive, and otherwise the least.
func extreme(d tensor.DType, sign int) tensor.Scalar {
	if d.IsFloat() {
		return tensor.FloatScalar(d, math.Inf(sign))
	}
	var least uint64
	if d.IsInteger() && !d.IsUnsigned() {
		least = 1 << (8*d.Size() - 1)
	}
	if sign > 0 {
		return tensor.BitsScalar(d, ^least)
	}
	return tensor.BitsScalar(d, least)
}

func isArg(op kernel.Reducer) bool { return op == kernel.ArgMin || op == kernel.ArgMax }

// totalled returns the dtype in which elements of d are combined. The sum of integers that a mean
// divides must not wrap.
func totalled(op kernel.Reducer, d tensor.DType) tensor.DType {
	switch {
	case op != kernel.Mean || !d.IsInteger():
		return computed(d)
	case d.IsUnsigned():
		return tensor.Uint64
	}
	return tensor.Int64
}

// reducer declares what reducer.cu needs to combine elements of the dtype d.
func (s *source) reducer(op kernel.Reducer, d tensor.DType, last bool) {
	s.printf("typedef %v acc_t;", totalled(op, d))
	s.merge(op, totalled(op, d))
	s.flag("ARG", isArg(op))
	s.flag("LAST", last)
	s.flag("MEAN", op == kernel.Mean)
}

// A long reduction with few results is cut into parts, to give every multiprocessor work.
const (
	minPartTerms = 256
	minCutTerms  = 4096
	maxPartials  = 1 << 15 // The totals of all parts of all results.
)

func reduceScratch(op kernel.Reducer, terms types.Dim, result types.Shape) types.Dim {
	if isArg(op) || terms.AtMost(types.Int(minCutTerms)) || types.Int(maxPartials).AtMost(result.Len()) {
		return types.Dim{}
	}
	partials := result.Len().Mul(terms.FloorDiv(types.Int(minPartTerms)))
	return types.Min(partials, types.Int(maxPartials)).Mul(types.Int(8))
}

// A reduction combines the terms of x for each of the outputs.
type reduction struct {
	kernel.Reduce
	x              array
	outputs, terms group
	count          int // What a mean divides by.
}

func (p *planner) reduce(f kernel.Reduce) {
	x := p.operand(0)
	kept := memoryOrder(x.Layout, f.Axes...)
	r := reduction{Reduce: f, x: x, outputs: pick(x.Layout, kept...), terms: pick(x.Layout, memoryOrder(x.Layout, kept...)...)}
	r.count = r.terms.len()
	outputs := r.outputs.len()
	threads, lanes, _ := r.block()
	parts := min(2*p.Processors/ceilDiv(outputs, threads/lanes), r.count/(4*lanes), p.budget()/(8*outputs))
	if parts < 4 {
		p.reduceStep(r, 1, p.output(), flat(kept))
		return
	}
	totals := p.temporary(totalled(f.Op, x.dtype), parts, outputs)
	first := r
	first.count = 1 // Only the second step divides.
	p.reduceStep(first, parts, plain(totals), func(l kernel.Layout) (batch, row, col group) { return pick(l, 0), nil, pick(l, 1) })
	r.x, r.outputs, r.terms = totals, pick(totals.Layout, 1), pick(totals.Layout, 0)
	p.reduceStep(r, 1, p.output(), flat(kept))
}

// block returns the size of a block, how many of its threads share a result, and whether the
// terms lie closer together than the results.
func (r reduction) block() (threads, lanes int, along bool) {
	outputs, terms := r.outputs.len(), r.terms.len()
	along = outputs == 1 || abs(r.terms.fastest().stride) <= abs(r.outputs.fastest().stride)
	switch {
	case terms <= 8:
		return 128, 1, false
	case along && terms > 8192 && outputs < 256:
		return 1024, 1024, true
	case along && terms > 512:
		return 256, 256, true
	case along && terms > 64:
		return 256, 32, true
	case along || terms <= 64 || outputs >= 1<<15:
		return 256, 8, along
	case terms <= 256:
		return 512, 32, false
	}
	return 1024, 128, false
}

func (p *planner) reduceStep(r reduction, parts int, o output, arrange arrangement) {
	threads, lanes, along := r.block()
	tiles := ceilDiv(r.outputs.len(), threads/lanes)
	s := p.begin("reduce", threads)
	s.constant("LANES", lanes)
	s.flag("ALONG", along)
	s.view("x", r.x, 1, r.outputs, r.terms)
	s.reducer(r.Op, r.x.dtype, r.Last)
	s.output(o, 1, arrange)
	s.divisor("tiles", tiles)
	s.param("outputs", r.outputs.len())
	s.param("terms", r.terms.len())
	s.param("part", ceilDiv(r.terms.len(), parts))
	s.param("count", r.count)
	s.end(tiles*parts, "reducer", "reduce")
}

func (p *planner) norm(f kernel.Norm) {
	x := p.operand(0)
	groups := rowsOf(x.Layout)
	rows, columns := groups[0].len(), groups[1].len()
	width := widthOf(columns)
	// A thread takes one piece of a row, or several where there are rows enough to fill the device.
	pieces := columns / width
	if rows >= 16*p.Processors {
		pieces = ceilDiv(pieces, 4)
	}
	lanes := min(max(1<<bits.Len(uint(pieces-1)), 8), 1024)
	threads := max(lanes, 128)

	s := p.begin("norm", threads)
	s.constant("LANES", lanes)
	s.flag("SOFTMAX", f.Kind == kernel.Softmax || f.Kind == kernel.LogSoftmax)
	s.flag("LOG", f.Kind == kernel.LogSoftmax)
	s.flag("RMS", f.Kind == kernel.RMSNorm)
	s.real("epsilon", x.dtype, f.Epsilon)
	s.real("minus_infinity", x.dtype, math.Inf(-1))
	s.view("x", x, width, groups...)
	s.output(p.output(), width, byRows)
	s.param("rows", rows)
	s.param("columns", columns)
	s.end(ceilDiv(rows, threads/lanes), "norm")
}

func (p *planner) scan(f kernel.Scan) {
	const threads = 256
	x := p.operand(0)
	groups := rowsOf(x.Layout)
	rows, columns := groups[0].len(), groups[1].len()
	lanes := 1
	for lanes < threads && columns > 16*lanes*lanes {
		lanes *= 16
	}
	s := p.begin("scan", threads)
	s.constant("LANES", lanes)
	s.flag("EXCLUSIVE", f.Exclusive)
	s.printf("typedef %v value_t;", computed(x.dtype))
	s.merge(f.Op, computed(x.dtype))
	s.view("x", x, 1, groups...)
	s.view("out", p.result(), 1, rowsOf(p.call.Result)...)
	s.param("rows", rows)
	s.param("columns", columns)
	s.param("piece", ceilDiv(columns, lanes))
	s.end(ceilDiv(rows, threads/lanes), "scan")
}

// firstRun is the length of the runs that the first pass of a sort puts in order.
const firstRun = 128

func sortScratch(x types.Shape) types.Dim {
	if x[len(x)-1].AtMost(types.Int(firstRun)) {
		return types.Dim{}
	}
	return x.Len().Mul(types.Int(2 * tensor.Int64.Size()))
}

func (p *planner) sort(f kernel.Sort) {
	x := p.operand(0)
	columns := x.Shape[len(x.Shape)-1]
	from, to := p.result(), p.result()
	if columns > firstRun {
		from, to = p.temporary(tensor.Int64, x.Shape...), p.temporary(tensor.Int64, x.Shape...)
	}
	for made, done := firstRun, false; !done; made *= 2 {
		if done = made >= columns; done {
			to = p.result()
		}
		s := p.begin("sort", eachThreads)
		s.flag("MERGE", made > firstRun)
		s.flag("DESCENDING", f.Descending)
		s.view("x", x, 1, rowsOf(x.Layout)...)
		s.view("order", from, 1, rowsOf(from.Layout)...)
		s.view("out", to, 1, rowsOf(to.Layout)...)
		s.param("count", x.Len())
		s.divisor("columns", columns)
		s.param("run", max(made/2, firstRun))
		s.param("room", to.Shape[len(to.Shape)-1])
		s.end(ceilDiv(x.Len(), eachThreads), "sort")
		from, to = to, from
	}
}
