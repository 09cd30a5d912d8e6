package gen

import (
	"fmt"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A product is a batch of matrix products: a MatMul, or a Conv seen as one.
type product struct {
	// left declares the left factor, read width terms at a time, and names the bodies that do it.
	left    func(s *source, width int) []string
	run     int     // The terms of a row of the left factor come in runs of this many.
	matrix  []group // The batch, row and term of the left factor, if that is a matrix in memory.
	right   []group // The batch, panel, term and column of the second operand.
	packed  bool
	arrange arrangement
}

// fromRows takes the left factor from a matrix in memory.
func (m *product) fromRows(a array, batch, row, terms group) {
	m.run = terms.len()
	m.matrix = []group{batch, row, terms}
	m.left = func(s *source, width int) []string {
		s.view("a", a, width, batch, row, terms)
		return []string{"rows"}
	}
}

func (p *planner) matMul(f kernel.MatMul) {
	a, b := p.operand(0), p.operand(1)
	rank := len(a.Shape)
	// Batch axes that share the right factor are just more rows.
	var batches, rows []int
	for i := range rank - 2 {
		if b.Strides[i] == 0 {
			rows = append(rows, i)
		} else {
			batches = append(batches, i)
		}
	}
	rows = append(rows, rank-2)
	m := product{packed: f.Packing == kernel.Panels, arrange: func(l kernel.Layout) (batch, row, col group) {
		return pick(l, batches...), pick(l, rows...), pick(l, rank-1)
	}}
	batch, row, terms := m.arrange(a.Layout)
	m.fromRows(a, batch, row, terms)
	last := len(b.Shape) - 1
	m.right = []group{pick(b.Layout, batches...), span(b.Layout, rank-2, last-1), pick(b.Layout, last-1), pick(b.Layout, last)}
	p.product(m)
}

// The terms of a float32 product may be cut into parts, whose sums wait in scratch.
const (
	maxParts       = 16
	minPartLength  = 64
	maxPartialSums = 1 << 20
)

// countTerms returns the length of the sums of a product whose weights are unpacked or in panels.
func countTerms(k *kernel.Kernel, operands []types.Shape) types.Dim {
	data, weights := operands[0], operands[1]
	conv, isConv := k.Family.(kernel.Conv)
	if !isConv {
		return data[len(data)-1]
	}
	if conv.Packing == kernel.Panels { // Then the weights lead with their groups and their panels.
		weights = weights[2:]
	}
	return weights[:len(weights)-1].Len()
}

// productScratch has room for the sums of the parts, if the product may be cut.
func productScratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	terms := countTerms(k, operands)
	if computed(k.Value) != tensor.Float32 || terms.AtMost(types.Int(4*minPartLength-1)) || types.Int(maxPartialSums/2+1).AtMost(result.Len()) {
		return types.Dim{}
	}
	parts := types.Min(terms.FloorDiv(types.Int(minPartLength)), types.Int(maxParts))
	return types.Min(result.Len().Mul(parts), types.Int(maxPartialSums)).Mul(types.Int(4))
}

// factors declares the type of a product's sums, and the conversion of each operand to it.
// Integers are summed without a sign, so that they wrap.
func (s *source) factors() {
	k := s.planner.kernel
	s.printf("typedef wrapping<%v> acc_t;", computed(k.Value))
	for i, name := range []string{"a", "b"} {
		s.printf("DEV acc_t %s_factor(%v x) { return %s; }", name, computed(k.Operands[i]), cast("x", k.Operands[i], k.Value))
	}
}

func (p *planner) product(m product) {
	batch, row, col := m.arrange(p.call.Result)
	size := productSize{batches: batch.len(), m: row.len(), n: col.len(), k: m.right[2].len(), factorSize: p.kernel.Operands[1].Size()}
	if p.survey != nil {
		p.surveyProduct(m, size)
		return
	}
	if p.libraryProduct(m, size) {
		return
	}
	t := p.tiling(m, size)
	t.Parts = max(ceilDiv(size.k, t.part(size.k)), 1)
	p.plan.Name = fmt.Sprint(p.plan.Name, " ", t)
	step := p.productStep
	if t.onTensorCores() {
		step = p.mmaStep
	}
	if t.Parts == 1 {
		step(m, size, t, p.output(), m.arrange)
		return
	}

	sums := p.temporary(tensor.Float32, t.Parts, size.batches, size.m, size.n)
	step(m, size, t, plain(sums), func(l kernel.Layout) (batch, row, col group) {
		return span(l, 0, 2), pick(l, 2), pick(l, 3)
	})
	s := p.begin("parts", eachThreads)
	s.view("x", sums, widthOf(size.n), pick(sums.Layout, 0), span(sums.Layout, 1, 3), pick(sums.Layout, 3))
	s.param("parts", t.Parts)
	s.each(p.output(), widthOf(size.n), m.arrange.asRows(), "parts")
}

// mostParts returns the most parts whose sums the scratch can hold.
func (p *planner) mostParts() int { return min(max(p.budget()/(4*p.call.Result.Len()), 1), maxParts) }

// tiling returns the one in the options if that can be used, or else the one that is expected to be fastest.
func (p *planner) tiling(m product, size productSize) Tiling {
	if computed(p.kernel.Value) != tensor.Float32 {
		return plainTiling
	}
	t := p.Tiling
	given := t.Parts > 0
	faster := size.fillsFragments() && (size.m > streamedRows || !m.packed)
	if given {
		faster = t.onTensorCores()
	}
	onTensorCores := p.hasTensorCores() && p.take(p.mmaPath(), faster)
	if given && t.onTensorCores() == onTensorCores {
		t.Parts = min(t.Parts, p.mostParts())
		return t
	}
	candidates := Tilings
	if onTensorCores {
		candidates = MMATilings(p.kernel.Operands[0])
	}
	return size.bestTiling(candidates, p.Processors, p.mostParts())
}

// transposed reports whether the right factor is stored column by column.
func (m *product) transposed() bool {
	terms, columns := m.right[2], m.right[3]
	return !m.packed && terms.fastest().stride == 1 && columns.fastest().stride != 1
}

// mmaPath returns the fast path on which tensor cores compute the kernel's product.
func (p *planner) mmaPath() FastPath {
	if _, isConv := p.kernel.Family.(kernel.Conv); isConv {
		return MMAConv
	}
	return MMAProduct
}

// grid passes the size of a product, and how its blocks are numbered.
func (s *source) grid(size productSize, t Tiling) {
	s.param("m", size.m)
	s.param("n", size.n)
	s.param("k", size.k)
	s.param("part", t.part(size.k))
	s.divisor("tiles_m", ceilDiv(size.m, t.M))
	s.divisor("tiles_n", ceilDiv(size.n, t.N))
	s.divisor("batches", size.batches)
}

// productStep adds the launch that multiplies, by gemm.cu or gemv.cu.
func (p *planner) productStep(m product, size productSize, t Tiling, o output, arrange arrangement) {
	name := "gemm"
	leftWidth := widthOf(m.run)
	width := widthOf(size.n)
	rightWidth, panel := width, 0
	if m.packed {
		rightWidth, panel = 4, kernel.PanelWidth
	}
	if t.streams() {
		name = "gemv"
		leftWidth = 1
		width = 1
	}
	s := p.begin(name, t.Threads)
	s.constant("BM", t.M)
	s.constant("BN", t.N)
	s.constant("WB", rightWidth)
	s.constant("PANEL", panel)
	if !t.streams() {
		s.constant("BK", t.K)
		s.constant("TM", t.ThreadM)
		s.constant("TN", t.ThreadN)
		s.constant("SLICES", t.slices())
		s.constant("WA", leftWidth)
		s.flag("B_TRANSPOSED", m.right[2].fastest().stride == 1)
	}
	bodies := m.left(s, leftWidth)
	s.view("b", p.operand(1), rightWidth, m.right...)
	s.factors()
	s.output(o, width, arrange)
	s.param("last_n", (size.n-1)/rightWidth*rightWidth)
	s.grid(size, t)
	s.end(size.blocks(t), append(bodies, "columns", name)...)
}
