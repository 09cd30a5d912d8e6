package gen

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Reduce]{
		Bind: (*planner).reduce,
		Scratch: func(f kernel.Reduce, operands []types.Shape, result types.Shape) types.Dim {
			return reduceScratch(f.Op, operands[0].Permute(f.Axes).Len(), result)
		},
	})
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
	r.x = totals
	r.outputs = pick(totals.Layout, 1)
	r.terms = pick(totals.Layout, 0)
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
