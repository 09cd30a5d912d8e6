package gen

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/kernel"
)

func init() {
	registerFamily(familyDef[kernel.Count]{Bind: (*planner).count})
	registerFamily(familyDef[kernel.Nonzero]{Bind: (*planner).nonzero})
}

// flags begins a source in which one block reads all of the first operand: see nonzero.cu.
func (p *planner) flags(name string) *source {
	const threads = 256
	x := p.operand(0)
	s := p.begin(name, threads)
	s.view("x", x, 1, span(x.Layout, 0, len(x.Shape)))
	s.param("length", x.Len())
	s.param("piece", ceilDiv(x.Len(), threads))
	s.reach(x.Len() + threads)
	return s
}

func (p *planner) count(kernel.Count) {
	s := p.flags("count")
	s.printf("#define COUNT")
	s.view("out", p.result(), 1, nil)
	s.end(1, "nonzero")
}

func (p *planner) nonzero(kernel.Nonzero) {
	s, out, shape := p.flags("nonzero"), p.result(), p.call.Operands[0].Shape
	s.view("out", out, 1, rowsOf(out.Layout)...)
	s.param("room", out.Shape[1])
	var stores strings.Builder
	for axis, stride := range kernel.Dense(shape...).Strides {
		fmt.Fprintf(&stores, "  out_store(p, %d, column, {position / %s %% %s});\n",
			axis, s.divisor(fmt.Sprint("stride", axis), stride), s.divisor(fmt.Sprint("extent", axis), shape[axis]))
	}
	s.printf("DEV void store_coordinates(const Params& p, idx column, idx position) {\n%s}", &stores)
	s.end(1, "nonzero")
}
