package planning

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// A footprint estimates the memory of a block that has not been fused or lowered yet. It supposes that a
// scalar operator overwrites an operand that nothing else reads, and that concatenations are made in
// place. It leaves out scratch, and what nested blocks allocate.
type footprint struct {
	block   *ir.Block
	buffers []*estimate
	of      map[*ir.Value]*estimate // The buffer that each value lies in, if it is in the arena.
}

// An estimate is a buffer of a [footprint]. Its times are positions among the block's bindings.
type estimate struct {
	value       *ir.Value
	size        int64
	defined     int
	begin, last int         // When its first bytes are written, and when it is last read.
	parts       []*estimate // Those that are computed within it, by rising begin.
	isPart      bool
	part        int // Its position in the concatenation that holds it.
}

func measureFootprint(block *ir.Block, typical Sample) *footprint {
	f := &footprint{block: block, of: make(map[*ir.Value]*estimate, len(block.Bindings))}
	uses := match.LazyUses(block)()
	size := func(v *ir.Value) int64 { return typical.Size(v.Type.(types.Tensor).Bytes()) }
	weights := map[*ir.Value]bool{} // The values that are computed from constants alone.
	for at, v := range block.Bindings {
		f.noteReads(v, at)
		weights[v] = len(v.Args) > 0 && !slices.ContainsFunc(slices.Collect(v.Operands()), func(x *ir.Value) bool { return !x.IsAtom() && !weights[x] })
		if v.DType() == 0 || weights[v] {
			continue
		}
		if match.IsView(v) {
			f.of[v] = f.of[v.Args[0]]
			continue
		}
		own := &estimate{value: v, size: size(v), defined: at, begin: at, last: at}
		overwritten := slices.IndexFunc(v.Args, func(x *ir.Value) bool { return uses[x] == 1 && f.of[x] != nil && f.of[x].size == own.size })
		if match.ScalarOp(v) != 0 && overwritten >= 0 {
			f.of[v] = f.of[v.Args[overwritten]]
			continue
		}
		if ops.TensorConcat.Is(v) {
			for i, part := range slices.Collect(v.Operands()) {
				if inner := f.of[part]; inner != nil && !inner.isPart && inner.size == size(part) {
					own.hold(inner, i)
				}
			}
			slices.SortFunc(own.parts, func(a, b *estimate) int { return cmp.Compare(a.begin, b.begin) })
		}
		f.of[v] = own
		f.buffers = append(f.buffers, own)
	}
	returned := map[*estimate]bool{} // These are the caller's buffers.
	for leaf := range block.Result.Leaves() {
		returned[f.of[leaf]] = true
	}
	f.buffers = slices.DeleteFunc(f.buffers, func(b *estimate) bool { return returned[b] })
	return f
}

func (f *footprint) noteReads(v *ir.Value, at int) {
	read := func(x *ir.Value) {
		if b := f.of[x]; b != nil {
			b.last = at
		}
	}
	for operand := range v.Operands() {
		read(operand)
	}
	for _, inner := range v.Blocks() {
		for use := range inner.Uses() {
			read(use)
		}
	}
}

// hold makes a buffer the given part of the concatenation c.
func (c *estimate) hold(inner *estimate, part int) {
	inner.isPart, inner.part = true, part
	c.parts = append(c.parts, inner)
	c.begin = min(c.begin, inner.begin)
}

// firstParts returns the two parts of a concatenation that are begun first. Both are nil unless it has
// two, and is itself no part of another.
func (c *estimate) firstParts() (early, late *estimate) {
	if len(c.parts) < 2 || c.isPart {
		return nil, nil
	}
	return c.parts[0], c.parts[1]
}

// loads returns the bytes that are live at each binding.
func (f *footprint) loads() []int64 {
	loads := make([]int64, len(f.block.Bindings)+1)
	for _, b := range f.buffers {
		if !b.isPart {
			loads[b.begin] += b.size
			loads[b.lastOfAll()+1] -= b.size
		}
	}
	for at := 1; at < len(loads); at++ {
		loads[at] += loads[at-1]
	}
	return loads
}

// lastOfAll returns when the buffer, or one of its own parts, is last read.
func (c *estimate) lastOfAll() int {
	last := c.last
	for _, part := range c.parts {
		last = max(last, part.last)
	}
	return last
}
