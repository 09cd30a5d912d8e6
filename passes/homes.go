package passes

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// A buffer is a dense tensor of the lowered program.
type buffer struct {
	types.Tensor
	name   string
	device string    // "" for the program's own.
	result int       // One more than the index of the caller's buffer that it is, or 0.
	value  *ir.Value // Nil until it is allocated, which is when it is first needed.
	// everywhere marks a constant, which a kernel on any device may read.
	everywhere bool
}

// A spot is where in a buffer a value's elements are.
type spot struct {
	*buffer
	window
	field *field    // Set if it is a part of a concatenation.
	named *ir.Value // Set if the lowered program has a tensor for it already.
}

// A field is the place of a spot in the concatenation that backs it.
type field struct {
	backing window
	memory.FieldAttrs
}

func (b *buffer) whole() *spot { return &spot{buffer: b, window: denseWindow(b.Shape)} }

// homes decides, before anything is allocated, which values are written straight to where they
// will be needed: into a result, a concatenation, the result of a branch, or the layout that a
// reader must have. It is what spares the copies. Wishes pass backwards, through transposes and
// reshapes, to the kernel that can grant them; a value with a home is there once it is defined.
type homes struct {
	of       map[*ir.Value]*spot
	branches map[*ir.Value][]*spot // The leaves of an if or a match whose arms write in place.
	captured map[*ir.Value]bool    // A closure holds a whole buffer, so these may not share one.
	pinned   map[*ir.Value]bool
	at       devices
}

// noteCaptures records the values whose buffers v would hold, if it is a closure.
func (h *homes) noteCaptures(v *ir.Value) {
	fn, ok := v.Expr.(*ir.Function)
	if !ok || isKernel(v) {
		return
	}
	inside := map[*ir.Value]bool{}
	for binding := range fn.Body.Walk() {
		inside[binding] = true
	}
	for held := slices.Collect(fn.Body.Uses()); len(held) > 0; {
		use := held[len(held)-1]
		if held = held[:len(held)-1]; inside[use] || h.captured[use] {
			continue
		}
		h.captured[use] = true
		if _, projects := use.Expr.(ir.Project); projects || isView(use) || ops.DeviceCopy.Is(use) {
			held = slices.AppendSeq(held, use.Operands())
		}
	}
}

// A homeSweep is one block's part of the search.
type homeSweep struct {
	*homes
	// epoch counts the symbols that the block has defined before each of its bindings. A home
	// must not mention later ones, so a wish passes only within one epoch.
	epoch map[*ir.Value]int
	uses  func() map[*ir.Value]int
}

// find settles the homes in a block whose result's leaves should go to targets, where not nil. A
// tail block is one whose result its function returns, in storage of the result's own.
func (h *homes) find(block *ir.Block, targets []*spot, tail bool) {
	s := homeSweep{h, make(map[*ir.Value]int, len(block.Bindings)), lazyUses(block)}
	epoch := 0
	for _, v := range block.Bindings {
		if v.DType() != 0 {
			s.epoch[v] = epoch
		}
		if _, ok := ir.DefinedSymbol(v); ok || v.Annotation != nil {
			epoch++
		}
	}
	if leaves := slices.Collect(block.Result.Leaves()); len(leaves) == len(targets) {
		for i, leaf := range leaves {
			if targets[i] != nil {
				s.wish(leaf, targets[i], s.epoch[leaf])
			}
		}
	}
	for _, v := range slices.Backward(block.Bindings) {
		s.visit(v, tail && v == block.Result)
	}
}

func (s homeSweep) visit(v *ir.Value, tail bool) {
	switch {
	case isKernelCall(v):
		if x := unitStrideOperand(v); x != nil && !naturalWindow(x).unitStride() {
			s.wish(x, s.fresh(x), s.epoch[x])
		}
	case ops.TensorConcat.Is(v):
		s.concat(v)
	case ops.TensorCopy.Is(v):
		s.of[v] = s.fresh(v)
		s.wish(v.Args[0], s.of[v], s.epoch[v])
	case ops.ViewReshape.Is(v), ops.ViewTranspose.Is(v):
		if _, ok := naturalWindow(v.Args[0]).view(v); !ok && s.of[v] == nil {
			s.of[v] = s.fresh(v)
		}
		if home := s.of[v]; home != nil {
			if w, ok := home.source(v); ok {
				s.wish(v.Args[0], &spot{buffer: home.buffer, window: w}, s.epoch[v])
			}
		}
	case isBranch(v):
		s.branch(v, tail)
	case isCollective(v):
		s.collective(v)
	}
}

// unitStrideOperand returns the operand of a kernel's call that should have unit stride, or nil.
func unitStrideOperand(call *ir.Value) *ir.Value {
	if k := describeCall(call); k.Family.Traits().UnitStride {
		return call.Args[1+k.Params[0]]
	}
	return nil
}

func describeCall(call *ir.Value) *fused.Kernel {
	return fused.Describe(call.Args[0].Expr.(*ir.Function))
}

func isBranch(v *ir.Value) bool {
	switch v.Expr.(type) {
	case *ir.If, *ir.Match:
		return true
	}
	return false
}

// fresh returns a dense home for v alone.
func (h *homes) fresh(v *ir.Value) *spot {
	return (&buffer{Tensor: v.Type.(types.Tensor), name: v.Name, device: h.at[v]}).whole()
}

// wish gives v a home, if it has none yet and can be put there without a copy of its own.
func (s homeSweep) wish(v *ir.Value, home *spot, epoch int) {
	own, local := s.epoch[v]
	if !local || own != epoch || s.of[v] != nil || s.captured[v] || s.at[v] != home.device || !slices.Equal(v.Shape(), home.shape) {
		return
	}
	switch {
	case isKernelCall(v):
		if unitStrideOperand(v) != nil && !home.unitStride() {
			return
		}
	case isBranch(v):
		if v.Annotation != nil || s.pinned[v] {
			return
		}
	case ops.ViewReshape.Is(v):
		if _, ok := home.source(v); !ok {
			return
		}
	case isCollective(v):
		if !canWriteAt(v, home) {
			return
		}
	case !ops.ViewTranspose.Is(v) && !ops.TensorConcat.Is(v):
		return
	}
	s.of[v] = home
}

// concat gives each part its slice of the result. Where the parts already lie side by side, as
// when a later concatenation holds them all, the result is a view of them.
func (s homeSweep) concat(v *ir.Value) {
	parts := slices.Collect(v.Operands())
	if first := s.of[parts[0]]; s.of[v] == nil && first != nil && !s.captured[v] {
		joined := &spot{buffer: first.buffer, window: window{first.offset, v.Shape(), first.strides}}
		if slices.EqualFunc(parts, fields(v, joined), func(part *ir.Value, field *spot) bool { return field.holds(s.of[part]) }) {
			s.of[v] = joined
		}
	}
	if s.of[v] == nil {
		s.of[v] = s.fresh(v)
	}
	for i, field := range fields(v, s.of[v]) {
		s.wish(parts[i], field, s.epoch[v])
	}
}

// fields returns the slice of home that each part of a concatenation takes.
func fields(concat *ir.Value, home *spot) []*spot {
	a, _ := ops.TensorConcat.Match(concat)
	var spots []*spot
	var begin types.Dim
	for part := range concat.Operands() {
		f := &field{home.window, memory.FieldAttrs{Axis: a.Axis, Begin: begin, Extent: part.Shape()[a.Axis]}}
		spots = append(spots, &spot{buffer: home.buffer, window: home.slice(f.Axis, f.Begin, f.Extent, 1), field: f})
		begin = begin.Add(f.Extent)
	}
	return spots
}

// holds reports whether other is the very same place.
func (s *spot) holds(other *spot) bool {
	return other != nil && s.buffer == other.buffer && s.same(other.window)
}

// branch has the arms write their results in place, if their sizes are known beforehand.
func (s homeSweep) branch(v *ir.Value, tail bool) {
	leaves, err := memory.FlattenType(v.Type)
	switch {
	case s.of[v] != nil:
		s.branches[v] = []*spot{s.of[v]}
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
func (h *homes) notePinned(block *ir.Block) {
	for _, v := range block.Bindings {
		if isKernel(v) {
			continue
		}
		for _, inner := range v.Blocks() {
			h.notePinned(inner)
		}
		_, projects := v.Expr.(ir.Project)
		if inDialect(v) && v.DType() != 0 || isBranch(v) && slices.ContainsFunc(v.Blocks(), h.givesPinned) || projects && h.pinned[v.Args[0]] {
			h.pinned[v] = true
		}
	}
}

func (h *homes) givesPinned(block *ir.Block) bool {
	return slices.ContainsFunc(slices.Collect(block.Result.Leaves()), func(v *ir.Value) bool { return h.pinned[v] })
}
