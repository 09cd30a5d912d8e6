package rebuild

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/types"
)

const (
	// inlineAllowance is how many bindings inlining may copy, beyond twice the module's own.
	inlineAllowance = 200_000
	// maxInlineDepth bounds the calls being inlined inside one another.
	maxInlineDepth = 100
)

// Inline replaces each call of a known function that is neither recursive nor polymorphic by its
// body, so that the callee's kernels fuse with the caller's and its memory is planned in the
// caller's arena. Functions that @main cannot reach are dropped.
//
// Afterwards a Primitive function is exactly one kernel, bound just before the one vm.invoke that
// runs it. Any other function given to vm.invoke is called, and its results are copied.
func Inline(m *ir.Module, config env.Env) error {
	if len(m.Defs) == 1 && !hasFunctions(m.Defs[0].Fn) {
		return nil
	}
	in := &inliner{
		config: config, defs: map[string]*ir.Function{}, recursive: recursiveDefs(m),
		reached: map[string]bool{}, closures: map[*ir.Value]callee{}, sizes: map[*ir.Function]int{},
		budget: inlineAllowance,
	}
	byName := map[string]*ir.Def{}
	hasMain := m.Def(ir.Main) != nil
	for _, def := range m.Defs {
		byName[def.Name] = def
		in.defs[def.Name] = def.Fn
		in.budget += 2 * in.size(def.Fn)
		if def.Name == ir.Main || !hasMain {
			in.reach(def.Name)
		}
	}
	for i := 0; i < len(in.queue); i++ {
		def := byName[in.queue[i]]
		in.cloner = &cloner{special: in.binding}
		if err := in.cloneDef(m, def); err != nil {
			return err
		}
		def.Fn.Attrs = ordinary(def.Fn.Attrs)
		ir.Prune(&ir.Module{Defs: []*ir.Def{def}})
		for use := range def.Fn.Body.Uses() {
			if g, ok := use.Expr.(ir.Global); ok {
				in.reach(g.Name)
			}
		}
	}
	m.Defs = slices.DeleteFunc(m.Defs, func(def *ir.Def) bool { return !in.reached[def.Name] })
	return nil
}

// hasFunctions reports whether fn is a kernel, or defines or calls any function.
func hasFunctions(fn *ir.Function) bool {
	for v := range fn.Body.Walk() {
		switch v.Expr.(type) {
		case *ir.Function, ir.Call:
			return true
		}
		if memory.Invoke.Is(v) {
			return true
		}
	}
	return fn.Attrs.Flag(ir.AttrPrimitive)
}

type inliner struct {
	*cloner
	config    env.Env
	defs      map[string]*ir.Function // As they were before this pass.
	recursive map[string]bool
	reached   map[string]bool
	queue     []string
	closures  map[*ir.Value]callee // By the new value of each local function.
	sizes     map[*ir.Function]int
	budget    int
	depth     int
	mutable   bool // Whether the function of the current binding writes tensors.
}

// A callee is a function as it was written, with the scope that it was written in.
type callee struct {
	fn      *ir.Function
	scope   *scope // Nil for a global function.
	horizon int
}

func (in *inliner) reach(name string) {
	if !in.reached[name] {
		in.reached[name] = true
		in.queue = append(in.queue, name)
	}
}

func (in *inliner) size(fn *ir.Function) int {
	if _, ok := in.sizes[fn]; !ok {
		for range fn.Body.Walk() {
			in.sizes[fn]++
		}
		in.sizes[fn]++
	}
	return in.sizes[fn]
}

func (in *inliner) binding(s *scope, v *ir.Value, args []*ir.Value) *ir.Value {
	in.mutable = s.mutable
	switch e := v.Expr.(type) {
	case *ir.Function:
		horizon := in.clock
		value := in.closure(s, v, e)
		fn := value.Expr.(*ir.Function)
		fn.Attrs = ordinary(fn.Attrs)
		if !mentions(e.Body, v) {
			in.closures[value] = callee{e, s, horizon}
		}
		return value
	case ir.Call:
		if result := in.call(args[0], args[1:]); result != nil {
			in.Span = v.Span
			return in.conform(s, v.Type, result)
		}
	case *ir.Apply:
		if memory.Invoke.Is(v) {
			return in.invoke(args)
		}
	}
	return nil
}

func (in *inliner) callee(f *ir.Value) (callee, bool) {
	if g, ok := f.Expr.(ir.Global); ok {
		fn := in.defs[g.Name]
		return callee{fn: fn}, !in.recursive[g.Name] && !fn.Attrs.Flag(ir.AttrOnce)
	}
	found, ok := in.closures[f]
	return found, ok
}

func (in *inliner) enter(f callee) *scope {
	s := in.rootScope(f.fn)
	if f.scope != nil {
		s.parent = f.scope
		s.horizon = f.horizon
		s.mutable = s.mutable || f.scope.mutable
	}
	return s
}

// call adds the body of f and returns its result, or returns nil if the call has to stay.
func (in *inliner) call(f *ir.Value, args []*ir.Value) *ir.Value {
	target, ok := in.callee(f)
	if !ok || len(target.fn.TypeParams) > 0 || in.depth == maxInlineDepth || in.size(target.fn) > in.budget {
		return nil
	}
	in.budget -= in.size(target.fn)
	in.depth++
	defer func() { in.depth-- }()
	s := in.enter(target)
	for i, p := range target.fn.Params {
		if in.mutable && !s.mutable {
			args[i] = snapshot(in.Builder, args[i])
		}
		in.learn(s, p.Type, args[i])
	}
	for i, p := range target.fn.Params {
		s.values[p] = in.conform(s, p.Type, args[i])
	}
	return in.splice(s, target.fn.Body)
}

// invoke rebuilds a vm.invoke. A function that is one kernel is copied to just before it. Any other is
// called, and each of its results is copied to the tensor that was given for it.
func (in *inliner) invoke(args []*ir.Value) *ir.Value {
	operands, results := args[1].Args, args[2].Args
	if target, ok := in.callee(args[0]); ok && in.runsAsKernel(target.fn, args) {
		s := in.enter(target)
		for i, p := range target.fn.Params {
			in.learn(s, p.Type, operands[i])
		}
		fn := in.function(s, target.fn)
		fn.Body.Bindings = slices.DeleteFunc(fn.Body.Bindings, ir.ShapeCheck.Is) // Binding a kernel checks its shapes.
		args[0] = in.Emit(fn, fn.Type())
		return memory.Invoke.Of(in.Builder, args...)
	}
	span := in.Span
	value := in.call(args[0], slices.Clone(operands))
	in.Span = span
	if value == nil {
		shaped, err := memory.Rebuild(args[0].Type.(types.Function).Result, results)
		if err != nil {
			in.Failf("%w", err)
		}
		value = in.Emit(ir.Call{}, shaped.Type, slices.Concat(args[:1], operands)...)
	}
	for i, leaf := range memory.Leaves(in.Builder, value) {
		memory.Invoke.Of(in.Builder, fused.CopyKernel(in.Builder, leaf.Type), ir.NewTuple(leaf), ir.NewTuple(results[i]))
	}
	return ir.NewTuple()
}

// runsAsKernel reports whether fn is one kernel, to which vm.invoke gives any scratch it needs.
func (in *inliner) runsAsKernel(fn *ir.Function, args []*ir.Value) bool {
	k := fused.Describe(fn)
	if k != nil && len(k.Prologue) > 0 && in.config.Target("").Check(&k.Kernel) != nil {
		return false
	}
	if k == nil || len(args) > 3 {
		return k != nil
	}
	size, err := in.config.ScratchFor("", k, args[1].Args, args[2].Args[0].Shape())
	if err != nil {
		in.Failf("%w", err)
	}
	return size.Is(0)
}

// ordinary returns the attributes of a function without the one that marks it as a kernel.
func ordinary(attrs ir.Attrs) ir.Attrs {
	return slices.DeleteFunc(slices.Clone(attrs), func(a ir.Attr) bool { return a.Name == ir.AttrPrimitive })
}
