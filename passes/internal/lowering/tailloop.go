package lowering

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// A tailLoop is a local function that is a loop, and the one call that starts it:
//
//	let %loop = fn (%carried...) {
//	  test...
//	  if (%condition) { step...; %loop(%next...) } else { exit... }
//	};
//	%loop(%initial...)
//
// The arms may be the other way round. The carried tensors have the same types at every step, and there
// is no other branch, no call and no size that depends on data. So the loop needs no frames: see loop.go.
type tailLoop struct {
	self, call *ir.Value
	params     []*ir.Value
	test       *ir.Block // Its result is the condition.
	step       *ir.Block // Its result is the tuple of the next values.
	exit       *ir.Block
	exitsOn    bool // The value of the condition that ends the loop.

	// carried holds the location of each parameter, or nil if it has none yet or never changes.
	carried []*location
}

// noteLoops records the tail loops in a block and the blocks inside it, by both of their bindings.
func (d *destinations) noteLoops(block *ir.Block) {
	uses := match.LazyUses(block)
	for i, v := range block.Bindings {
		if match.IsKernel(v) {
			continue
		}
		for _, inner := range v.Blocks() {
			d.noteLoops(inner)
		}
		loop := readLoop(v)
		if loop == nil || uses()[v] != 2 {
			continue
		}
		loop.call = firstCall(v, block.Bindings[i+1:])
		if loop.call != nil && loop.keepsTypes() && d.isStraight(loop) {
			d.loops[loop.self] = loop
			d.loops[loop.call] = loop
		}
	}
}

// readLoop takes v apart, if it is a function that ends in a branch, one arm of which calls it again.
func readLoop(v *ir.Value) *tailLoop {
	fn, ok := v.Expr.(*ir.Function)
	if !ok || len(fn.TypeParams) > 0 {
		return nil
	}
	test, last := splitLast(fn.Body)
	if last == nil {
		return nil
	}
	branch, ok := last.Expr.(*ir.If)
	if !ok {
		return nil
	}
	arms := [2]*ir.Block{branch.Then, branch.Else}
	for i, arm := range arms {
		step, again := splitLast(arm)
		if again == nil || !calls(again, v) {
			continue
		}
		return &tailLoop{
			self: v, params: fn.Params, carried: make([]*location, len(fn.Params)),
			test: &ir.Block{Bindings: test, Result: last.Args[0], Span: last.Span},
			step: &ir.Block{Bindings: step, Result: ir.NewTuple(again.Args[1:]...), Span: again.Span},
			exit: arms[1-i], exitsOn: i == 1,
		}
	}
	return nil
}

// splitLast returns the last binding of a block and those before it, if that binding is its result and
// defines no symbol.
func splitLast(block *ir.Block) (before []*ir.Value, last *ir.Value) {
	n := len(block.Bindings)
	if n == 0 || block.Bindings[n-1] != block.Result || block.Result.Annotation != nil {
		return nil, nil
	}
	return block.Bindings[:n-1], block.Result
}

func calls(v, callee *ir.Value) bool {
	_, isCall := v.Expr.(ir.Call)
	return isCall && v.Args[0] == callee
}

// firstCall returns the first of some bindings that calls fn, unless a symbol is defined on the way to it.
func firstCall(fn *ir.Value, bindings []*ir.Value) *ir.Value {
	for _, v := range bindings {
		if definesSymbol(v) {
			return nil
		}
		if calls(v, fn) {
			return v
		}
	}
	return nil
}

// definesSymbol reports whether v may define a symbol.
func definesSymbol(v *ir.Value) bool {
	_, defines := ir.DefinedSymbol(v)
	return defines || v.Annotation != nil
}

func (t *tailLoop) initial(i int) *ir.Value { return t.call.Args[1+i] }

func (t *tailLoop) next(i int) *ir.Value { return t.step.Result.Args[i] }

// keepsTypes reports whether every parameter is a tensor, with the same type at every step.
func (t *tailLoop) keepsTypes() bool {
	for i, p := range t.params {
		if p.DType() == 0 || !types.Equal(p.Type, t.initial(i).Type) || !types.Equal(p.Type, t.next(i).Type) {
			return false
		}
	}
	return types.Equal(t.call.Type, t.exit.Result.Type)
}

// isStraight reports whether all that a loop does can be done in the body of a `for`, or after it.
func (d *destinations) isStraight(t *tailLoop) bool {
	for use := range t.exit.Uses() {
		if slices.Contains(t.test.Bindings, use) { // The exit comes after the body, where that is out of scope.
			return false
		}
	}
	if slices.ContainsFunc(t.exit.Bindings, definesSymbol) {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(t.test.Bindings, t.step.Bindings, t.exit.Bindings), func(v *ir.Value) bool {
		_, projects := v.Expr.(ir.Project)
		moves := projects && v.DType() != 0 || match.IsView(v) || ops.TensorConcat.Is(v) || ops.TensorCopy.Is(v)
		computes := match.IsKernel(v) || match.IsKernelCall(v) || d.loops[v] != nil
		measures := ir.ShapeCheck.Is(v) || ir.ShapeLet.Is(v) || ops.ShapeValue.Is(v)
		return !moves && !computes && !measures || v.Annotation != nil || d.at[v] != ""
	})
}

// isInvariant reports whether parameter i has its initial value at every step.
func (t *tailLoop) isInvariant(i int) bool {
	first, next := t.initial(i).Constant(), t.next(i).Constant()
	return t.next(i) == t.params[i] || first != nil && next != nil && slices.Equal(first.Bytes(), next.Bytes())
}
