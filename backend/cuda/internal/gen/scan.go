package gen

import (
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Scan]{Bind: (*planner).scan}) }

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
