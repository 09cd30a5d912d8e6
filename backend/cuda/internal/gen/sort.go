package gen

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() { registerFamily(familyDef[kernel.Sort]{Bind: (*planner).sort, Scratch: sortScratch}) }

// firstRun is the length of the runs that the first pass of a sort puts in order.
const firstRun = 128

// sortScratch has room for two orders of every row, between which the passes alternate.
func sortScratch(_ kernel.Sort, operands []types.Shape, _ types.Shape) types.Dim {
	x := operands[0]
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
		done = made >= columns
		if done {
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
