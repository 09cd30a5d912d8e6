package ir

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/types"
)

// A Rule looks at a binding that is about to be added. It returns nil to keep it, or else a value
// of the same type to use in its place, which it may build with b.
type Rule func(b *Builder, v *Value) *Value

// Rewrite sweeps once over each function of a typed module, in the order of evaluation, and offers
// every binding to the rules in turn. What a rule builds is offered to the rules too, so a set of
// small rules goes to its fixed point in one sweep, and each must make progress.
//
// A binding's operands have been rewritten when a rule sees it, as have the blocks inside it.
// Primitive functions are left alone. Bindings that fall out of use are removed.
func Rewrite(m *Module, rules ...Rule) error {
	for _, def := range m.Defs {
		if def.Fn.Attrs.Flag(AttrPrimitive) {
			continue
		}
		r := rewriter{replaced: map[*Value]*Value{}}
		body, err := Build(m, func(b *Builder) *Value {
			b.rules = rules
			b.block.Bindings = make([]*Value, 0, len(def.Fn.Body.Bindings))
			return r.block(b, def.Fn.Body)
		})
		if err != nil {
			return err
		}
		def.Fn.Body = body
		if len(r.replaced) > 0 {
			prune(body, map[*Value]bool{})
		}
	}
	return nil
}

// A rewriter remembers what the rules have put in place of each binding.
type rewriter struct{ replaced map[*Value]*Value }

// block appends the bindings of block to b, which offers each to the rules, and
// returns the new result.
func (r *rewriter) block(b *Builder, block *Block) *Value {
	for _, v := range block.Bindings {
		for i, arg := range v.Args {
			v.Args[i] = r.operand(arg)
		}
		if fn, ok := v.Expr.(*Function); !ok || !fn.Attrs.Flag(AttrPrimitive) {
			for _, inner := range v.Blocks() {
				*inner = *b.Block(func() *Value { return r.block(b, inner) })
			}
		}
		b.Span = v.Span
		if replacement := b.Append(v); replacement != v {
			if !types.Equal(replacement.Type, v.Type) {
				b.Failf("a rewrite changed the type %v to %v", v.Type, replacement.Type)
			}
			if replacement.Name == "" && !replacement.IsAtom() {
				replacement.Name = v.Name
			}
			r.replaced[v] = replacement
		}
	}
	b.Span = block.Span
	return r.operand(block.Result)
}

// operand returns what stands for v now. Atoms may be shared, so a tuple or a
// list is copied if any of its elements has been replaced.
func (r *rewriter) operand(v *Value) *Value {
	if !v.IsAtom() {
		return cmp.Or(r.replaced[v], v)
	}
	atom := v
	for i, arg := range v.Args {
		if replacement := r.operand(arg); replacement != arg {
			if atom == v {
				atom = new(*v)
				atom.Args = slices.Clone(v.Args)
			}
			atom.Args[i] = replacement
		}
	}
	return atom
}

// Prune removes the bindings that have no effect and whose values are not used.
func Prune(m *Module) {
	for _, def := range m.Defs {
		prune(def.Fn.Body, map[*Value]bool{})
	}
}

// prune removes dead bindings in one backward sweep. The set used holds the
// values that later bindings need.
func prune(block *Block, used map[*Value]bool) {
	for leaf := range block.Result.Leaves() {
		markUsed(leaf, used)
	}
	for i, v := range slices.Backward(block.Bindings) {
		if !v.HasEffect() && !used[v] {
			block.Bindings[i] = nil
		} else {
			delete(used, v) // So that the set holds only what is live, and stays small.
			for operand := range v.Operands() {
				markUsed(operand, used)
			}
			for _, inner := range v.Blocks() {
				prune(inner, used)
			}
		}
	}
	block.Bindings = slices.DeleteFunc(block.Bindings, func(v *Value) bool { return v == nil })
}

func markUsed(v *Value, used map[*Value]bool) {
	if !v.IsAtom() {
		used[v] = true
	}
}

// HasEffect reports whether v must run even if its value is not used. Calls and branches are
// assumed to, and an annotated binding may define a symbol.
func (v *Value) HasEffect() bool {
	switch v.Expr.(type) {
	case *Apply:
		op := v.Operator()
		return op == nil || op.Effect || v.Annotation != nil
	case Call, WriteRef, *If, *Match, *Loop:
		return true
	case *Function:
		return false
	}
	return v.Annotation != nil
}
