package gen

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

func init() { registerFamily(familyDef[kernel.Pool]{Bind: (*planner).pool, Scratch: poolScratch}) }

// poolScratch is that of a reduction, for an adaptive pool, which may turn out to be one.
func poolScratch(f kernel.Pool, operands []types.Shape, result types.Shape) types.Dim {
	if len(f.Size) > 0 {
		return types.Dim{}
	}
	return reduceScratch(f.Op, operands[0][1:len(result)-1].Len(), result)
}

func (p *planner) pool(f kernel.Pool) {
	x := p.operand(0)
	last := len(x.Shape) - 1
	unpadded := !slices.ContainsFunc(f.Pads, func(n int) bool { return n != 0 })
	covered := len(f.Size) == 0 || unpadded && slices.Equal(f.Size, x.Shape[1:last]) && slices.Max(f.Dilations) == 1
	if covered && span(p.call.Result, 1, last).len() == 1 && f.Op != kernel.ArgMax {
		p.reduce(kernel.Reduce{Op: f.Op, Axes: []int{1, 2, 3}[:last-1]})
		return
	}
	width := widthOf(x.Shape[last])
	s := p.begin("pool", eachThreads)
	s.view("a", x, width, append(s.window(slidingWindow{f.Size, f.Strides, f.Dilations, f.Pads}), pick(x.Layout, last))...)
	s.reducer(f.Op, x.dtype, false)
	s.flag("ADAPTIVE", len(f.Size) == 0)
	s.flag("COUNT_PADS", f.CountPads)
	s.each(p.output(), width, byRows, "window", "reducer", "pool")
}
