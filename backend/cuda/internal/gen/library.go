package gen

// This file hands large matrix products to cuBLASLt.
//
// The library's matrices are column-major. Read in that way, a row-major matrix is its own transpose, so the
// library is asked for transpose(weights) * transpose(data): its A is the weights, and its rows are our columns.

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const (
	// A product is large if it has at least this many rows, columns and terms,
	largeExtent = 256
	// and at least this many multiplications.
	largeProduct = 1 << 28
	// tailTerms is the number of terms from which a product repays a second pass over its result.
	tailTerms = 1024
	// workspaceBytes is the scratch that the library gets.
	workspaceBytes = 4 << 20
)

// A LibraryCall is a step that cuBLASLt runs. The step's pointers are in the order of the constants below.
type LibraryCall struct {
	cu.LtProduct
	Rank int // Among the algorithms that the library proposes.
}

// The pointers of a library's step. Those that it does not need repeat another. The workspace starts
// at the first multiple of [cu.LtWorkspaceAlignment] from its pointer.
const (
	LibraryA = iota
	LibraryB
	LibraryC
	LibraryD
	LibraryBias
	LibraryWorkspace
)

// suitsLibrary reports whether the weights of a product had better stay unpacked, which is how the library
// reads them. That holds if the product may be large. Exact float32 must be known to be large, because
// its kernel for few rows needs panels, whereas tensor cores read any layout well.
func suitsLibrary(p backend.Product) bool {
	_, isMatMul := p.Family.(kernel.MatMul)
	d := p.Weights.DType
	if !isMatMul || p.Data.DType != d || computed(d) != tensor.Float32 {
		return false
	}
	matrix, known := p.Weights.Shape[p.Weights.Rank()-2:].Const()
	if !known || slices.ContainsFunc(matrix, func(n int) bool { return n < largeExtent || chunkWidth(d, n) == 1 }) {
		return false
	}
	rows := p.Value.Shape[:p.Value.Rank()-1].Len()
	if suitsTensorCores(p.Family, d) {
		return !rows.AtMost(types.Int(largeExtent - 1))
	}
	return types.Int(largeExtent).AtMost(rows)
}

// unpackedScratch is [productScratch], or the library's workspace if that is more and the product may be large.
func unpackedScratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	parts := productScratch(k, operands, result)
	if _, isMatMul := k.Family.(kernel.MatMul); !isMatMul || !keepsFactors(k) {
		return parts
	}
	last := len(result) - 1
	least := types.Min(result[:last].Len(), types.Min(result[last], countTerms(k, operands)))
	isLarge := types.Min(least.FloorDiv(types.Int(largeExtent)), types.Int(1))
	return types.Max(parts, isLarge.Mul(types.Int(workspaceBytes)))
}

// libraryMatrix returns a batch of row-major matrices as the library sees their transposes. It
// reports false unless each group is one axis, and the rows or the columns are aligned runs.
func libraryMatrix(a array, batch, row, col group) (cu.Matrix, bool) {
	aligned := func(elements int) bool { return elements >= 0 && elements*a.dtype.Size()%cu.LtAlignment == 0 }
	if len(batch.merged()) > 1 || len(row.merged()) > 1 || len(col.merged()) > 1 {
		return cu.Matrix{}, false
	}
	outer, inner := row.fastest(), col.fastest()
	m := cu.Matrix{Stride: batch.fastest().stride, Transposed: inner.stride != 1}
	if m.Transposed {
		outer, inner = inner, outer
	}
	m.Leading = outer.stride
	fits := inner.extent <= m.Leading && max(m.Leading, outer.extent, batch.len()) <= math.MaxInt32
	return m, inner.stride == 1 && fits && aligned(inner.extent) && aligned(m.Leading) && aligned(m.Stride)
}

// A libraryPlan is how the library would compute a kernel.
type libraryPlan struct {
	call     LibraryCall
	pointers [LibraryWorkspace + 1]Pointer
	// tail is what is left of the epilogue, if anything is. A second launch applies it in place.
	tail kernel.Expr
}

// planLibrary reports false if the library cannot compute the product.
func (p *planner) planLibrary(m product, size productSize) (libraryPlan, bool) {
	k := p.kernel
	_, isMatMul := k.Family.(kernel.MatMul)
	if p.Library == nil || p.Unaligned || !isMatMul || m.packed || !keepsFactors(k) || size.k == 0 {
		return libraryPlan{}, false
	}
	if k.Operands[0] == tensor.BFloat16 && p.Capability < mmaCapability { // It would decline, and so fail its check.
		return libraryPlan{}, false
	}
	call := cu.LtProduct{
		Factors: k.Operands[0], Result: k.Result(), TF32: k.Operands[0] == tensor.Float32 && roundsFactors(k.Family),
		Batch: size.batches, M: size.n, N: size.m, K: size.k,
		Workspace: max(p.budget()-cu.LtWorkspaceAlignment, 0),
	}
	var dataFits, weightsFit, resultFits bool
	call.A, weightsFit = libraryMatrix(p.operand(1), m.right[0], m.right[2], m.right[3])
	call.B, dataFits = libraryMatrix(p.operand(0), m.matrix[0], m.matrix[1], m.matrix[2])
	call.D, resultFits = arrangedMatrix(p.result(), m.arrange)
	split, splits := p.splitEpilogue(m.arrange)
	if !weightsFit || !dataFits || !resultFits || !splits || call.Result != call.Factors && call.Result != tensor.Float32 {
		return libraryPlan{}, false
	}

	at := func(buffer int) Pointer { return Pointer{Buffer: buffer, Align: cu.LtAlignment} }
	result := at(p.result().buffer)
	plan := libraryPlan{tail: split.tail}
	plan.pointers = [...]Pointer{LibraryA: at(1), LibraryB: at(0), LibraryC: result, LibraryD: result, LibraryBias: result, LibraryWorkspace: result}
	if call.Workspace > 0 {
		plan.pointers[LibraryWorkspace] = Pointer{Buffer: result.Buffer + 1, Align: 1}
	}
	if split.bias != absent {
		call.HasBias = true
		plan.pointers[LibraryBias] = at(split.bias)
	}
	if split.residual != absent {
		call.HasC = true
		call.C, _ = arrangedMatrix(p.operand(split.residual), m.arrange)
		plan.pointers[LibraryC] = at(split.residual)
	}
	plan.call = LibraryCall{LtProduct: call, Rank: max(p.Algorithm-1, 0)}
	return plan, true
}

// arrangedMatrix is [libraryMatrix] for the result or an operand of its shape, which cannot be transposed.
func arrangedMatrix(a array, arrange arrangement) (cu.Matrix, bool) {
	batch, row, col := arrange(a.Layout)
	m, ok := libraryMatrix(a, batch, row, col)
	return m, ok && !m.Transposed
}

// isLarge reports whether the library is worth asking about a product.
func (z productSize) isLarge() bool {
	return min(z.m, z.n, z.k) >= largeExtent && float64(z.batches*z.m*z.n)*float64(z.k) >= largeProduct
}

// libraryProduct plans a product on the library, if that is the way to take, and reports whether it did.
func (p *planner) libraryProduct(m product, size productSize) bool {
	plan, ok := p.planLibrary(m, size)
	faster := size.isLarge() && (plan.tail == nil || size.k >= tailTerms)
	if p.Method != (Method{}) {
		faster = p.Algorithm > 0
	}
	if !ok || !p.allows(LibraryProduct, faster) {
		return false
	}
	version := p.Library() // This may load it, so it is asked last.
	if version == 0 {
		return false
	}
	p.take(LibraryProduct, faster)
	p.plan.Name += " " + string(LibraryProduct)
	if plan.call.Workspace > 0 {
		p.plan.Scratch = p.budget()
	}
	p.plan.Steps = append(p.plan.Steps, Step{
		Name: string(LibraryProduct), Source: fmt.Sprintln("cuBLASLt", version, plan.call),
		Pointers: plan.pointers[:], Library: &plan.call,
	})
	if plan.tail != nil {
		p.applyInPlace(plan.tail, m.arrange)
	}
	return true
}

// applyInPlace adds a launch that passes each element of a product's result through an epilogue.
func (p *planner) applyInPlace(epilogue kernel.Expr, arrange arrangement) {
	o := p.output()
	o.value, o.epilogue = o.result.dtype, epilogue
	asRows := arrange.asRows()
	_, rows, col := asRows(o.result.Layout)
	s := p.begin("stored", eachThreads)
	s.view("x", o.result, widthOf(col.len()), rows, col)
	s.each(o, widthOf(col.len()), asRows, "stored")
}
