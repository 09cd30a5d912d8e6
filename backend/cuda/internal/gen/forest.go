package gen

import (
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Forest]{Bind: (*planner).forest}) }

func (p *planner) forest(f kernel.Forest) {
	s := p.begin("forest", eachThreads)
	for i, name := range []string{"x", "root", "node", "threshold", "leaf", "offset"} {
		a := p.operand(i)
		if len(a.Shape) == 1 {
			s.view(name, a, 1, pick(a.Layout, 0))
		} else {
			s.view(name, a, 1, rowsOf(a.Layout)...)
		}
	}
	s.view("out", p.result(), 1, rowsOf(p.call.Result)...)
	s.merge(f.Op, p.operand(0).dtype)
	s.constant("FEATURE", kernel.NodeFeature)
	s.constant("MISSING", kernel.NodeMissing)
	s.constant("AT_MOST", kernel.NodeAtMost)
	s.constant("ABOVE", kernel.NodeAbove)
	data, leaves := p.operand(0), p.operand(4)
	s.param("rows", data.Shape[0])
	s.param("features", data.Shape[1])
	s.param("trees", p.operand(1).Shape[0])
	s.param("nodes", p.operand(2).Shape[0])
	s.param("leaves", leaves.Shape[0])
	s.param("width", leaves.Shape[1])
	s.param("targets", f.Targets)
	s.end(ceilDiv(data.Shape[0], eachThreads), "forest")
}
