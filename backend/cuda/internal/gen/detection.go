package gen

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Suppress]{Bind: (*planner).suppress, Scratch: suppressScratch})
	registerFamily(familyDef[kernel.Regions]{Bind: (*planner).regions})
}

// byAxis writes a view that takes an index for each axis.
func (s *source) byAxis(name string, a array) {
	groups := make([]group, max(len(a.Shape), 1))
	for axis := range a.Shape {
		groups[axis] = pick(a.Layout, axis)
	}
	s.view(name, a, 1, groups...)
}

// suppressScratch has a bool for each score, which says whether its box is still in the running.
func suppressScratch(_ kernel.Suppress, operands []types.Shape, _ types.Shape) types.Dim {
	return types.Max(operands[1].Len(), types.Int(1)) // A launch needs its buffer even if there is no box.
}

func (p *planner) suppress(f kernel.Suppress) {
	const threads = 256
	scores := p.operand(1)
	s := p.begin("suppress", threads)
	s.flag("CENTRED", f.Centred)
	s.byAxis("boxes", p.operand(0))
	s.view("scores", scores, 1, rowsOf(scores.Layout)...)
	s.byAxis("overlap", p.operand(2))
	if f.Thresholded {
		s.printf("#define THRESHOLDED")
		s.byAxis("threshold", p.operand(3))
	}
	s.view("out", p.result(), 1, rowsOf(p.call.Result)...)
	running := p.temporary(tensor.Bool, max(scores.Len(), 1))
	s.reach(scores.Len() + threads)
	s.pointer("running", tensor.Bool, Pointer{Buffer: running.buffer, Align: 1})
	s.divisor("classes", scores.Shape[1])
	s.param("n", scores.Shape[2])
	s.param("room", p.call.Result.Shape[2])
	s.end(scores.Shape[0]*scores.Shape[1], "suppress")
}

func (p *planner) regions(f kernel.Regions) {
	x := p.operand(0)
	s := p.begin("regions", eachThreads)
	s.flag("MEAN", f.Pooling == kernel.MeanOfSamples)
	s.flag("PIXELS", f.Pooling == kernel.GreatestPixel)
	s.flag("THIN", f.Thin)
	s.constant("MAX_SAMPLES", kernel.MaxSamples)
	s.byAxis("x", x)
	s.byAxis("corners", p.operand(1))
	s.byAxis("images", p.operand(2))
	s.param("batch", x.Shape[0])
	s.param("height", x.Shape[1])
	s.param("width", x.Shape[2])
	s.param("down", f.Rows)
	s.param("across", f.Columns)
	s.param("samples", f.Samples)
	s.each(p.output(), 1, byRows, "regions")
}
