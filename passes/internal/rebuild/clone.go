package rebuild

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// A cloner builds a function again, with its symbols replaced as they become known. It is for the
// passes that may learn a better type for a value, which [ir.Rewrite] does not allow. Aliases
// vanish, and every relation runs again, so the conditions that it needs become checks.
type cloner struct {
	*ir.Builder
	// special builds a binding from its new operands, or returns nil to have it copied.
	special func(s *scope, v *ir.Value, args []*ir.Value) *ir.Value
	// given holds the values that some symbols of a global function's parameters are to have.
	given map[string]int64

	defined []string        // The symbols in scope in the new function, oldest first.
	taken   map[string]bool // The same, as a set.
	clock   int             // Counts the definitions of symbols.
}

// A scope maps the values and symbols of one copy of a function body to the new function's.
type scope struct {
	values map[*ir.Value]*ir.Value
	dims   map[string]symbol
	// For a local function that is being inlined, parent is the scope that it was defined in, and horizon
	// is the cloner's clock at that definition. The function cannot see symbols that were defined later.
	parent  *scope
	horizon int
	// mutable says that the function writes tensors through the memory dialect.
	mutable bool
}

// A symbol is what a symbol of the old function stands for, and the cloner's clock when that was settled.
type symbol struct {
	dim  types.Dim
	time int
}

func newScope(fn *ir.Function) *scope {
	s := &scope{values: map[*ir.Value]*ir.Value{}, dims: map[string]symbol{}}
	for v := range fn.Body.Walk() {
		s.mutable = s.mutable || len(memory.Written(v)) > 0 || memory.AllocTensor.Is(v)
	}
	return s
}

func (s *scope) lookup(name string) (types.Dim, bool) {
	for horizon := math.MaxInt; s != nil; s, horizon = s.parent, s.horizon {
		if found, ok := s.dims[name]; ok && found.time <= horizon {
			return found.dim, true
		}
	}
	return types.Dim{}, false
}

func (s *scope) dim(d types.Dim) types.Dim { return d.Subst(s.lookup) }

// undefined returns the name of d, if it is a bare symbol that is being defined by this mention.
func (s *scope) undefined(d types.Dim) (string, bool) {
	name, ok := d.Symbol()
	if !ok || d == types.Any {
		return "", false
	}
	_, known := s.lookup(name)
	return name, !known
}

// cloneDef replaces the function of def by its copy.
func (c *cloner) cloneDef(m *ir.Module, def *ir.Def) error {
	_, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		c.Builder = b
		c.taken = map[string]bool{}
		b.Span = def.Span
		def.Fn = c.function(c.rootScope(def.Fn), def.Fn)
		return nil
	})
	def.Type = def.Fn.Type()
	return err
}

func (c *cloner) rootScope(fn *ir.Function) *scope {
	s := newScope(fn)
	name, _ := env.Threads.Symbol()
	s.dims[name] = symbol{dim: env.Threads}
	for name, n := range c.given {
		s.dims[name] = symbol{dim: types.Int(n)}
	}
	return s
}

func (c *cloner) assign(s *scope, name string, d types.Dim) {
	c.clock++
	s.dims[name] = symbol{d, c.clock}
}

// declare defines a symbol in the new function, under its old name if that is free.
func (c *cloner) declare(s *scope, name string) {
	d := types.Sym(name)
	if c.taken[name] {
		d = c.Fresh()
	}
	c.assign(s, name, d)
	name, _ = d.Symbol()
	c.defined = append(c.defined, name)
	c.taken[name] = true
}

// nested runs f, and then forgets the symbols that it defined.
func (c *cloner) nested(s *scope, f func()) {
	depth := len(c.defined)
	time := c.clock
	f()
	for _, name := range c.defined[depth:] {
		delete(c.taken, name)
	}
	c.defined = c.defined[:depth]
	if c.clock > time {
		for name, found := range s.dims {
			if found.time > time {
				delete(s.dims, name)
			}
		}
	}
}

// define declares the symbols that a value of the old type t defines, and reports whether there
// were any.
func (c *cloner) define(s *scope, t types.Type) (found bool) {
	match.EachExtent(t, t, func(d, _ types.Dim) {
		if name, ok := s.undefined(d); ok {
			c.declare(s, name)
			found = true
		}
	})
	return found
}

// learn takes each new symbol in the old type t to stand for the extent that v has in that position.
func (c *cloner) learn(s *scope, t types.Type, v *ir.Value) {
	match.EachExtent(t, v.Type, func(d, actual types.Dim) {
		if name, ok := s.undefined(d); ok {
			c.assign(s, name, actual)
		}
	})
}

// conform returns v with the old type t, once it has been checked to have those extents.
func (c *cloner) conform(s *scope, t types.Type, v *ir.Value) *ir.Value {
	c.learn(s, t, v)
	same := true
	match.EachExtent(t, v.Type, func(d, actual types.Dim) {
		d = s.dim(d)
		if d != actual && d != types.Any {
			c.Equal(actual, d, "an extent is not the one that its type declares")
			same = false
		}
	})
	if same || s.mutable { // A tensor that may be written has to stay itself.
		return v
	}
	if t, ok := t.(types.Tuple); ok {
		fields := c.Fields(v)
		for i, field := range fields {
			fields[i] = c.conform(s, t[i], field)
		}
		return ir.NewTuple(fields...)
	}
	return ops.Reshaped(c.Builder, v, types.MapDims(t, s.dim).(types.Tensor).Shape...)
}

func (c *cloner) function(s *scope, old *ir.Function) *ir.Function {
	fn := &ir.Function{TypeParams: old.TypeParams, Attrs: old.Attrs}
	c.nested(s, func() {
		fn.Params = c.params(s, old.Params)
		if old.Result != nil {
			fn.Result = types.MapDims(old.Result, func(d types.Dim) types.Dim {
				for name := range d.Symbols() {
					if _, ok := s.lookup(name); !ok {
						return types.Any
					}
				}
				return s.dim(d)
			})
		}
		fn.Body = c.block(s, old.Body)
	})
	return fn
}

func (c *cloner) params(s *scope, old []*ir.Value) []*ir.Value {
	for _, p := range old {
		c.define(s, p.Type)
	}
	params := make([]*ir.Value, len(old))
	for i, p := range old {
		t := types.MapDims(p.Type, s.dim)
		params[i] = &ir.Value{Name: p.Name, Expr: p.Expr, Type: t, Annotation: t, Span: p.Span}
		s.values[p] = params[i]
	}
	return params
}

func (c *cloner) block(s *scope, old *ir.Block) (block *ir.Block) {
	span := c.Span
	c.nested(s, func() {
		block = c.Block(func() *ir.Value { return c.splice(s, old) })
	})
	c.Span = span
	return block
}

// splice adds the bindings of a block to the one being built, and returns its result.
func (c *cloner) splice(s *scope, old *ir.Block) *ir.Value {
	for _, v := range old.Bindings {
		c.Span = v.Span
		args := c.operands(s, v.Args)
		result := c.special(s, v, args)
		if result == nil {
			result = c.binding(s, v, args)
		}
		if result.Name == "" && !result.IsAtom() {
			result.Name = v.Name
		}
		s.values[v] = result
	}
	c.Span = old.Span
	return c.operand(s, old.Result)
}

func (c *cloner) operands(s *scope, old []*ir.Value) []*ir.Value {
	args := make([]*ir.Value, len(old))
	for i, arg := range old {
		args[i] = c.operand(s, arg)
	}
	return args
}

func (c *cloner) operand(s *scope, v *ir.Value) *ir.Value {
	switch e := v.Expr.(type) {
	case ir.Tuple:
		return ir.NewTuple(c.operands(s, v.Args)...)
	case ir.List:
		return &ir.Value{Expr: e, Args: c.operands(s, v.Args), Type: v.Type, Span: v.Span}
	case ir.Dim:
		return ir.NewDim(s.dim(e.Dim))
	}
	for ; s != nil && !v.IsAtom(); s = s.parent {
		if found, ok := s.values[v]; ok {
			return found
		}
	}
	return v
}

// binding copies v, whose new operands are args.
func (c *cloner) binding(s *scope, v *ir.Value, args []*ir.Value) *ir.Value {
	switch e := v.Expr.(type) {
	case ir.Alias:
		return c.conform(s, v.Type, args[0])
	case ir.Project:
		return c.conform(s, v.Type, c.Field(args[0], e.Index))
	case *ir.Apply:
		return c.apply(s, v, args)
	case *ir.Function:
		return c.closure(s, v, e)
	case *ir.If:
		return c.opaque(s, v, &ir.If{Then: c.block(s, e.Then), Else: c.block(s, e.Else)}, args)
	case *ir.Loop:
		loop := &ir.Loop{Count: s.dim(e.Count)}
		c.nested(s, func() {
			name, _ := e.Index.Symbol()
			c.declare(s, name)
			loop.Index = s.dim(e.Index)
			loop.Body = c.block(s, e.Body)
		})
		return c.opaque(s, v, loop, args)
	case *ir.Match:
		copied := &ir.Match{Partial: e.Partial, Arms: make([]ir.Arm, len(e.Arms))}
		for i, arm := range e.Arms {
			c.nested(s, func() {
				c.params(s, arm.Pattern.Vars())
				copied.Arms[i] = ir.Arm{Pattern: clonePattern(s, arm.Pattern), Body: c.block(s, arm.Body)}
			})
		}
		return c.opaque(s, v, copied, args)
	}
	return c.opaque(s, v, v.Expr, args)
}

func clonePattern(s *scope, old *ir.Pattern) *ir.Pattern {
	p := *old
	p.Var = s.values[old.Var]
	p.Fields = slices.Clone(old.Fields)
	for i, field := range p.Fields {
		p.Fields[i] = clonePattern(s, field)
	}
	return &p
}

func (c *cloner) closure(s *scope, v *ir.Value, old *ir.Function) *ir.Value {
	value := &ir.Value{Name: v.Name, Expr: old, Type: types.MapDims(v.Type, s.dim), Span: v.Span}
	s.values[v] = value // The body may mention it.
	fn := c.function(s, old)
	value.Expr = fn
	value.Type = fn.Type()
	return c.Append(value)
}

// opaque copies a binding that is not an operator, such as a call or a branch. No relation gives its type,
// so any new symbol in that type is defined by the binding itself.
func (c *cloner) opaque(s *scope, v *ir.Value, e ir.Expr, args []*ir.Value) *ir.Value {
	value := &ir.Value{Expr: e, Args: args, Span: v.Span}
	if branch, ok := e.(*ir.If); ok && types.Equal(branch.Then.Result.Type, branch.Else.Result.Type) && c.inScope(branch.Then.Result.Type) {
		c.learn(s, v.Type, branch.Then.Result)
	}
	defines := c.define(s, v.Type)
	value.Type = types.MapDims(v.Type, s.dim)
	if defines {
		value.Annotation = value.Type
	}
	return c.Append(value)
}

func (c *cloner) inScope(t types.Type) bool {
	ok := true
	match.EachExtent(t, t, func(d, _ types.Dim) {
		for name := range d.Symbols() {
			ok = ok && c.taken[name]
		}
	})
	return ok
}

// apply copies an application of an operator, as primitives.
func (c *cloner) apply(s *scope, v *ir.Value, args []*ir.Value) *ir.Value {
	if name, ok := ir.DefinedSymbol(v); ok {
		if d, ok := knownExtent(args); ok {
			c.AtMost(types.Int(0), d, "an extent is negative")
			c.assign(s, name, d)
			return ir.NewTuple()
		}
		c.declare(s, name)
	}
	e := v.Expr.(*ir.Apply)
	changed := false
	attrs := e.Attrs.MapDims(func(d types.Dim) types.Dim {
		replaced := s.dim(d)
		changed = changed || replaced != d
		return replaced
	})
	if changed {
		e = &ir.Apply{Name: e.Name, Attrs: attrs}
	}
	if op := v.Operator(); op != nil && op.Primitive && match.InDialect(v) {
		return c.conform(s, v.Type, memory.Canonical(c.Builder, e, args))
	}
	return c.conform(s, v.Type, c.Expand(e, args...))
}

// knownExtent returns the value of shape.bind's operand, if it needs no data.
func knownExtent(args []*ir.Value) (types.Dim, bool) {
	if len(args) > 0 {
		if dims, ok := ops.KnownDims(args[0]); ok {
			return dims[0], true
		}
	}
	return types.Dim{}, false
}
