package gen

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// This file plans products on tensor cores. cu/matrix.cu explains the terms.

const (
	// mmaCapability is the first compute capability with asynchronous copies, bfloat16 and TF32.
	mmaCapability = 80
	// chunkBytes is the size of one asynchronous copy.
	chunkBytes = 16
)

// isNarrow reports whether d is a float of 16 bits.
func isNarrow(d tensor.DType) bool { return computed(d) != d }

// roundsFactors reports whether a family lets float32 factors be rounded.
func roundsFactors(f kernel.Family) bool {
	switch f := f.(type) {
	case kernel.MatMul:
		return f.RoundFactors
	case kernel.Conv:
		return f.RoundFactors
	case kernel.Attention:
		return f.RoundFactors
	}
	return false
}

// suitsTensorCores reports whether they may multiply factors of the dtype d for the family f.
func suitsTensorCores(f kernel.Family, d tensor.DType) bool {
	return isNarrow(d) || d == tensor.Float32 && roundsFactors(f)
}

// keepsFactors reports whether the factors of the product k have one dtype, and are summed in float32
// without first being converted to another.
func keepsFactors(k *kernel.Kernel) bool {
	d := k.Operands[0]
	return d == k.Operands[1] && computed(d) == tensor.Float32 && (k.Value == d || k.Value == tensor.Float32)
}

// hasTensorCores reports whether the device has tensor cores for the kernel's product.
func (p *planner) hasTensorCores() bool {
	k := p.kernel
	return p.Capability >= mmaCapability && keepsFactors(k) && suitsTensorCores(k.Family, k.Operands[0])
}

// fillsFragments reports whether a product has the terms and the columns of one mma. A smaller one would gain
// nothing from tensor cores, and may be one that rounding would ruin, such as positions times frequencies.
func (z productSize) fillsFragments() bool { return z.k >= 16 && z.n >= 8 }

// streamedRows is the most rows for which all that counts is how the weights are read. The plain kernel
// that streams does that best, if they are in panels.
const streamedRows = 4

// chunkWidth returns the elements in a chunk if a run of n elements is made of whole chunks, or else 1.
func chunkWidth(d tensor.DType, n int) int {
	if width := chunkBytes / d.Size(); n%width == 0 {
		return width
	}
	return 1
}

// noteWhole writes a flag that says whether the view that was declared last moves whole chunks.
func (s *source) noteWhole(flag string) {
	s.flag(flag, s.step.Pointers[len(s.step.Pointers)-1].Align == chunkBytes)
}

// mmaStep is like [planner.productStep], for a tiling on tensor cores.
func (p *planner) mmaStep(m product, size productSize, t Tiling, o output, arrange arrangement) {
	d := p.kernel.Operands[0]
	s := p.begin("mma_gemm", t.Threads)
	s.printf("typedef %v factor_t;", d)
	s.constant("BM", t.M)
	s.constant("BN", t.N)
	s.constant("BK", t.K)
	s.constant("WM", t.ThreadM)
	s.constant("WN", t.ThreadN)
	s.constant("STAGES", t.Stages)
	bodies := m.left(s, chunkWidth(d, m.run))
	s.noteWhole("WHOLE_A")

	batch, terms, columns := m.right[0], m.right[2], m.right[3]
	panel := 0
	switch {
	case m.packed:
		panel = kernel.PanelWidth
		s.view("b", p.operand(1), chunkWidth(d, panel), m.right...)
	case m.transposed():
		s.view("b", p.operand(1), chunkWidth(d, size.k), batch, nil, columns, terms)
	default:
		s.view("b", p.operand(1), chunkWidth(d, size.n), m.right...)
	}
	s.noteWhole("WHOLE_B")
	s.flag("B_TRANSPOSED", m.transposed())
	s.constant("PANEL", panel)

	s.output(o, widthOf(size.n), arrange)
	s.grid(size, t)
	s.end(size.blocks(t), append(bodies, "matrix", "mma_gemm")...)
}
