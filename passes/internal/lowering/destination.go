package lowering

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// destinations decides, before anything is allocated, which values are written straight to where they
// will be needed: into a result, a concatenation, the result of a branch, or the layout that a
// reader must have. That spares a copy of each. A reader requests a destination for its operand, and
// the request passes backwards, through transposes and reshapes, to the kernel that computes the
// elements. A value that has a destination is there as soon as it is defined.
type destinations struct {
	of       map[*ir.Value]*location
	branches map[*ir.Value][]*location   // The leaves of an if or a match whose arms write in place.
	captured map[*ir.Value]bool          // A closure holds a whole buffer, so these may not share one.
	pinned   map[*ir.Value]bool          // The values that may hold a hand-written tensor: see notePinned.
	inState  map[*ir.Value]bool          // The values that lie in the buffer of a state, and so take no other.
	loops    map[*ir.Value]*tailLoop     // By their functions, and by the calls that start them.
	kernels  map[*ir.Value]*fused.Kernel // By call.
	at       env.Placement
	module   *ir.Module
}

// noteCaptures records the values whose buffers v would hold, if it is a closure.
func (d *destinations) noteCaptures(v *ir.Value) {
	fn, ok := v.Expr.(*ir.Function)
	if !ok || match.IsKernel(v) || d.loops[v] != nil {
		return
	}
	inside := map[*ir.Value]bool{}
	for binding := range fn.Body.Walk() {
		inside[binding] = true
	}
	for held := slices.Collect(fn.Body.Uses()); len(held) > 0; {
		use := held[len(held)-1]
		held = held[:len(held)-1]
		if inside[use] || d.captured[use] {
			continue
		}
		d.captured[use] = true
		if _, projects := use.Expr.(ir.Project); projects || match.IsView(use) || ops.DeviceCopy.Is(use) {
			held = slices.AppendSeq(held, use.Operands())
		}
	}
}

// A destinationSweep finds the destinations in one block, from its last binding to its first.
type destinationSweep struct {
	*destinations
	// The epoch of a binding is the number of symbols that the block has defined before it. A buffer
	// is allocated before the value that is written to it, so its size must not mention a later
	// symbol. A request is therefore granted only if the value and its reader have the same epoch.
	epoch map[*ir.Value]int
	uses  func() map[*ir.Value]int
}

// find chooses the destinations in a block. The targets are those of the leaves of its result, or nil
// where a leaf has none. A tail block is one whose result its function returns.
func (d *destinations) find(block *ir.Block, targets []*location, tail bool) {
	s := destinationSweep{d, make(map[*ir.Value]int, len(block.Bindings)), match.LazyUses(block)}
	epoch := 0
	for _, v := range block.Bindings {
		if v.DType() != 0 || d.loops[v] != nil {
			s.epoch[v] = epoch
		}
		if definesSymbol(v) {
			epoch++
		}
	}
	if leaves := slices.Collect(block.Result.Leaves()); len(leaves) == len(targets) {
		for i, leaf := range leaves {
			if targets[i] != nil {
				s.request(leaf, targets[i], s.epoch[leaf])
			}
		}
	}
	for _, v := range slices.Backward(block.Bindings) {
		s.visit(v, tail && v == block.Result)
	}
}

// visit requests destinations for the operands of v, whose readers have all been visited.
func (s destinationSweep) visit(v *ir.Value, tail bool) {
	switch {
	case s.inState[v]:
	case match.IsKernelCall(v):
		if x := s.unitStrideOperand(v); x != nil && !strided.Natural(x).UnitStride() {
			s.request(x, s.fresh(x), s.epoch[x])
		}
	case ops.TensorConcat.Is(v):
		s.concat(v)
	case ops.TensorCopy.Is(v):
		s.of[v] = s.fresh(v)
		s.request(v.Args[0], s.of[v], s.epoch[v])
	case ops.ViewReshape.Is(v), ops.ViewTranspose.Is(v):
		if _, ok := strided.Natural(v.Args[0]).View(v); !ok && s.of[v] == nil {
			s.of[v] = s.fresh(v)
		}
		if destination := s.of[v]; destination != nil {
			if w, ok := destination.Source(v); ok {
				s.request(v.Args[0], &location{buffer: destination.buffer, Layout: w}, s.epoch[v])
			}
		}
	case match.IsBranch(v):
		s.branch(v, tail)
	case s.loops[v] != nil && s.loops[v].call == v:
		s.loop(s.loops[v])
	case isCollective(v):
		s.collective(v)
	}
}

// unitStrideOperand returns the operand of a kernel's call that should have unit stride, or nil.
func (d *destinations) unitStrideOperand(call *ir.Value) *ir.Value {
	if k := d.describe(call); k.Family.Traits().UnitStride {
		return call.Args[1+k.Params[0]]
	}
	return nil
}

// describe returns the kernel of a call.
func (d *destinations) describe(call *ir.Value) *fused.Kernel {
	if d.kernels[call] == nil {
		d.kernels[call] = match.DescribeCall(call)
	}
	return d.kernels[call]
}

// fresh returns the whole of a new buffer for v.
func (d *destinations) fresh(v *ir.Value) *location {
	return (&buffer{Tensor: v.Type.(types.Tensor), name: v.Name, device: d.at[v]}).whole()
}

// request gives v a destination, if it has none yet and can be written there without a copy.
func (s destinationSweep) request(v *ir.Value, destination *location, epoch int) {
	own, local := s.epoch[v]
	if !local || own != epoch || s.of[v] != nil || s.captured[v] || s.inState[v] || s.at[v] != destination.device || !slices.Equal(v.Shape(), destination.Shape) {
		return
	}
	switch {
	case match.IsKernelCall(v):
		if s.unitStrideOperand(v) != nil && !destination.UnitStride() {
			return
		}
	case match.IsBranch(v):
		if v.Annotation != nil || s.pinned[v] {
			return
		}
	case ops.ViewReshape.Is(v):
		if _, ok := destination.Source(v); !ok {
			return
		}
	case isCollective(v):
		if !canWriteAt(v, destination) {
			return
		}
	case s.carryIn(v, destination):
	case !ops.ViewTranspose.Is(v) && !ops.TensorConcat.Is(v):
		return
	}
	s.of[v] = destination
}

// concat gives each part its slice of the result. Where the parts already lie side by side, as
// when a later concatenation holds them all, the result is a view of them.
func (s destinationSweep) concat(v *ir.Value) {
	parts := slices.Collect(v.Operands())
	if first := s.of[parts[0]]; s.of[v] == nil && first != nil && !s.captured[v] {
		joined := &location{buffer: first.buffer, Layout: strided.Layout{Offset: first.Offset, Shape: v.Shape(), Strides: first.Strides}}
		if slices.EqualFunc(parts, fields(v, joined), func(part *ir.Value, field *location) bool { return field.holds(s.of[part]) }) {
			s.of[v] = joined
		}
	}
	if s.of[v] == nil {
		s.of[v] = s.fresh(v)
	}
	for i, field := range fields(v, s.of[v]) {
		s.request(parts[i], field, s.epoch[v])
	}
}

// fields returns the slice of the destination that each part of a concatenation takes.
func fields(concat *ir.Value, destination *location) []*location {
	a, _ := ops.TensorConcat.Match(concat)
	var locations []*location
	var begin types.Dim
	for part := range concat.Operands() {
		f := &field{destination.Layout, memory.FieldAttrs{Axis: a.Axis, Begin: begin, Extent: part.Shape()[a.Axis]}}
		locations = append(locations, &location{buffer: destination.buffer, Layout: destination.Slice(f.Axis, f.Begin, f.Extent, 1), field: f})
		begin = begin.Add(f.Extent)
	}
	return locations
}

// branch has the arms write their results in place, if their sizes are known beforehand.
func (s destinationSweep) branch(v *ir.Value, tail bool) {
	leaves, err := memory.FlattenType(v.Type)
	switch {
	case s.of[v] != nil:
		s.branches[v] = []*location{s.of[v]}
	case err == nil && len(leaves) > 0 && v.Annotation == nil && !tail && !s.pinned[v]:
		for _, t := range leaves {
			s.branches[v] = append(s.branches[v], (&buffer{Tensor: t, name: v.Name}).whole())
		}
	}
	for _, arm := range v.Blocks() {
		s.find(arm, s.branches[v], tail)
	}
}

// notePinned records the values of a block that may hold a tensor of the memory dialect. Such a
// tensor may be written later, so it has to stay the tensor that it is.
func (d *destinations) notePinned(block *ir.Block) {
	for _, v := range block.Bindings {
		if match.IsKernel(v) {
			continue
		}
		for _, inner := range v.Blocks() {
			d.notePinned(inner)
		}
		_, projects := v.Expr.(ir.Project)
		if match.InDialect(v) && v.DType() != 0 || match.IsBranch(v) && slices.ContainsFunc(v.Blocks(), d.givesPinned) || projects && d.pinned[v.Args[0]] {
			d.pinned[v] = true
		}
	}
}

func (d *destinations) givesPinned(block *ir.Block) bool {
	return slices.ContainsFunc(slices.Collect(block.Result.Leaves()), func(v *ir.Value) bool { return d.pinned[v] })
}
