package gen

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

func init() {
	registerFamily(familyDef[kernel.Map]{Bind: func(p *planner, _ kernel.Map) { p.mapped(p.output()) }})
	registerFamily(familyDef[kernel.Iota]{Bind: (*planner).iota})
}

func (p *planner) mapped(o output) {
	order := memoryOrder(o.result.Layout)
	p.begin("map", eachThreads).each(o, widthOf(pick(o.result.Layout, order...).fastest().extent), flat(order), "map")
}

// copyFirst copies the first operand to the result.
func (p *planner) copyFirst() {
	from := p.operand(0)
	p.mapped(output{epilogue: kernel.Expr{{Op: kernel.Load, DType: from.dtype}}, operands: []array{from}, result: p.result()})
	p.plan.Steps[len(p.plan.Steps)-1].Copies = slices.Equal(from.Strides, p.call.Result.Strides)
}

func (p *planner) iota(kernel.Iota) {
	order := memoryOrder(p.call.Result)
	s := p.begin("iota", eachThreads)
	s.offset("position", pick(kernel.Dense(p.call.Result.Shape...), order...))
	s.each(p.output(), 1, flat(order), "iota")
}
