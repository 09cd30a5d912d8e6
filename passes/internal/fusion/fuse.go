package fusion

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
)

// maxFused bounds the operators in one kernel. maxJoins bounds those that combine several tensors,
// and so its operands and the registers that its epilogue needs.
const maxFused, maxJoins = 96, 24

// Fuse gathers operators into Primitive functions, each of which is one kernel: scalar operators,
// and at most one family whose result feeds them. An operator joins the kernel of its readers if
// they all share one and it has that kernel's shape, so nothing is computed twice.
// A few operators may also become the prologue of a product, if its device wants that.
func Fuse(m *ir.Module, config env.Env) error {
	targets := env.NewTargets(m, config)
	for _, def := range m.Defs {
		fuseBlock(def.Fn.Body, tailEnds(def.Fn.Body), targets)
	}
	return nil
}

// A cluster is the operators of one kernel, last first.
type cluster struct {
	block   *ir.Block
	members []*ir.Value
	family  kernel.Family // Nil until one has joined.
}

// unfusable is recorded for a value that must be stored, because its readers are not all scalar
// operators of one cluster.
var unfusable = &cluster{}

// fuseBlock visits readers before what they read. For each value, readers holds the one cluster that all
// its readers so far are in, or else [unfusable].
func fuseBlock(block *ir.Block, readers map[*ir.Value]*cluster, targets *env.Targets) {
	for leaf := range block.Result.Leaves() {
		readers[leaf] = unfusable
	}
	var bindings []*ir.Value
	roots := map[*ir.Value]*cluster{}
	for _, v := range slices.Backward(block.Bindings) {
		c := readers[v]
		family := v.Family()
		switch {
		case family == nil && match.ScalarOp(v) == 0:
			bindings = append(bindings, v)
		case c.admits(block, v, targets):
			c.members = append(c.members, v)
			if family != nil {
				c.family = family
			}
		default:
			c = &cluster{block: block, members: []*ir.Value{v}, family: family}
			bindings = append(bindings, v)
			roots[v] = c
		}
		if match.ScalarOp(v) == 0 {
			c = unfusable
		}
		for operand := range v.Operands() {
			if earlier := readers[operand]; earlier != nil && earlier != c {
				readers[operand] = unfusable
			} else {
				readers[operand] = c
			}
		}
		if !match.IsKernel(v) {
			for _, inner := range v.Blocks() {
				fuseBlock(inner, readers, targets)
			}
		}
	}
	bindings = takePrologues(block, bindings, roots, targets)
	block.Bindings = block.Bindings[:0]
	for _, v := range slices.Backward(bindings) {
		if c := roots[v]; c != nil {
			block.Bindings = append(block.Bindings, c.call(v))
		}
		block.Bindings = append(block.Bindings, v)
	}
}

// admits reports whether v can join c, which holds all its readers. The cluster may be nil.
func (c *cluster) admits(block *ir.Block, v *ir.Value, targets *env.Targets) bool {
	if c == nil || c.block != block || !slices.Equal(v.Shape(), c.members[0].Shape()) {
		return false
	}
	if family := v.Family(); family != nil {
		return c.family == nil && family.Traits().Epilogue && takesEpilogue(targets.Of(v), family, c.members...)
	}
	if c.family != nil && !takesEpilogue(targets.Of(v), c.family, v) {
		return false
	}
	joins := 0
	for _, member := range c.members {
		if len(member.Args) > 1 && slices.ContainsFunc(member.Args[1:], func(arg *ir.Value) bool { return arg.Rank() > 0 || arg.Constant() == nil }) {
			joins++
		}
	}
	return len(c.members) < maxFused && joins < maxJoins
}

// takesEpilogue reports whether a device can apply some scalar operators after a family.
func takesEpilogue(target *backend.Target, family kernel.Family, operators ...*ir.Value) bool {
	return !slices.ContainsFunc(operators, func(v *ir.Value) bool { return !target.Epilogue(family, match.ScalarOp(v)) })
}

// call turns root into a call of the cluster's kernel, and returns the kernel's binding. Both are
// credited to the family, if there is one, since that is what takes the time and what can fail.
func (c *cluster) call(root *ir.Value) *ir.Value {
	slices.Reverse(c.members)
	fn, operands := fused.Outline(c.members)
	if i := slices.IndexFunc(c.members, func(v *ir.Value) bool { return v.Family() != nil }); i >= 0 {
		root.Span = c.members[i].Span
	}
	binding := &ir.Value{Expr: fn, Type: fn.Type(), Span: root.Span}
	root.Expr = ir.Call{}
	root.Args = slices.Insert(operands, 0, binding)
	return binding
}
