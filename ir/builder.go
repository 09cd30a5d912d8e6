package ir

import (
	"slices"

	"github.com/tenon/tenon/types"
)

// A Builder appends typed bindings to a block.
type Builder struct {
	Checker

	block     *Block
	rules     []Rule
	expanding bool // Whether operators are replaced by their decompositions.
	// checked gives the block in which each condition was checked. Its keys have
	// an empty Reason, so that checks which differ only in wording match.
	checked map[Condition]*Block
	open    map[*Block]bool // The block being built, and those around it.
}

func newBuilder(c Checker) *Builder { return &Builder{Checker: c, block: &Block{}} }

// Build runs body with a new builder, and returns the block that it built. The
// value that body returns is the block's result. If body, a relation or a
// decomposition calls [Checker.Failf], Build returns that error.
func Build(m *Module, body func(b *Builder) *Value) (block *Block, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bailout:
			block, err = nil, r.err
		default:
			panic(r)
		}
	}()
	b := newBuilder(Checker{module: m})
	return b.Block(func() *Value { return body(b) }), nil
}

// Block runs body, and returns what it builds as a new block, nested in the
// current one. The value that body returns is the block's result.
func (b *Builder) Block(body func() *Value) *Block {
	b.emitChecks()
	outer, inner := b.block, &Block{}
	if b.open == nil {
		b.open = map[*Block]bool{outer: true}
	}
	b.block = inner
	b.open[inner] = true
	inner.Result = body()
	inner.Span = b.Span
	b.emitChecks()
	b.block = outer
	delete(b.open, inner)
	return inner
}

// Append adds a binding that is already typed, and returns the value to use for
// it. That may differ from v in two ways: a shape.check that repeats an earlier
// one is dropped, and during a [Rewrite] a rule may replace any binding.
func (b *Builder) Append(v *Value) *Value {
	b.emitChecks()
	for _, rule := range b.rules {
		if replacement := rule(b, v); replacement != nil {
			return replacement
		}
	}
	if condition, ok := ShapeCheck.Match(v); ok {
		condition.Reason = ""
		if b.Within(b.checked[condition]) {
			return NewTuple()
		}
		if b.checked == nil {
			b.checked = map[Condition]*Block{}
		}
		b.checked[condition] = b.block
	}
	b.block.Bindings = append(b.block.Bindings, v)
	return v
}

// Current returns a mark for the block being built, for [Builder.Within].
func (b *Builder) Current() *Block { return b.block }

// Within reports whether block, which [Builder.Current] returned, is the
// current block or encloses it. If so, the bindings that were added to it are
// still in scope.
func (b *Builder) Within(block *Block) bool { return block == b.block || b.open[block] }

// emitChecks adds a shape.check for each condition that could not be decided.
func (b *Builder) emitChecks() {
	pending := b.pending
	b.pending = nil
	for _, condition := range pending {
		ShapeCheck.Call(b, condition)
	}
}

// Emit adds a binding of type t.
func (b *Builder) Emit(e Expr, t types.Type, args ...*Value) *Value {
	return b.Append(&Value{Expr: e, Args: slices.Clone(args), Type: t, Span: b.Span})
}

// Apply adds an application of an operator, after the checks that its relation needs.
func (b *Builder) Apply(e *Apply, args ...*Value) *Value {
	if b.expanding {
		return b.Expand(e, args...)
	}
	return b.Emit(e, b.typeOf(e, args), args...)
}

// Keep is like [Builder.Apply], but no rule of a [Rewrite] is offered the result.
func (b *Builder) Keep(e *Apply, args ...*Value) *Value {
	defer func(rules []Rule) { b.rules = rules }(b.rules)
	b.rules = nil
	return b.Apply(e, args...)
}

// Expand is like [Builder.Apply], but adds the primitives that the operator decomposes into.
func (b *Builder) Expand(e *Apply, args ...*Value) (result *Value) {
	defer func(was bool) { b.expanding = was }(b.expanding)
	b.expanding = true
	b.withOperator(e, args, func(i instance) {
		if i.operator().Primitive {
			result = b.Emit(e, b.typeOf(e, args), args...)
		} else {
			i.require(&b.Checker, args)
			result = i.lower(b, args)
		}
	})
	return result
}

// Field returns a field of a tuple.
func (b *Builder) Field(tuple *Value, i int) *Value {
	t, ok := tuple.Type.(types.Tuple)
	if !ok || i < 0 || i >= len(t) {
		b.Failf("%v has no field %d", tuple.Type, i)
	}
	if origin := tuple.Origin(); origin.Expr == (Tuple{}) && types.Equal(origin.Args[i].Type, t[i]) {
		return origin.Args[i]
	}
	return b.Emit(Project{i}, t[i], tuple)
}

// Fields returns every field of a tuple.
func (b *Builder) Fields(tuple *Value) []*Value {
	t, ok := tuple.Type.(types.Tuple)
	if !ok {
		b.Failf("want a tuple, got %v", tuple.Type)
	}
	fields := make([]*Value, len(t))
	for i := range fields {
		fields[i] = b.Field(tuple, i)
	}
	return fields
}

// Bind returns the value of an integer scalar as a dimension. Unless the scalar is a constant,
// that is a fresh symbol, which is known only once the scalar has been computed.
func (b *Builder) Bind(scalar *Value) types.Dim {
	if c := scalar.Constant(); c != nil && c.Len() == 1 && c.DType().IsInteger() {
		return types.Int(c.At(0).Int())
	}
	name := b.Fresh()
	ShapeBind.Call(b, BindAttrs{name}, scalar)
	return name
}
