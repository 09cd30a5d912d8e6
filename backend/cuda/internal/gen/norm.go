package gen

import (
	"math"
	"math/bits"

	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Norm]{Bind: (*planner).norm}) }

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
