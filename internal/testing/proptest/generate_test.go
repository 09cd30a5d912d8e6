package proptest

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Every element of every value is a small whole number, so that float32 arithmetic is exact in
// any order. Results can then be compared for equality, and branches may depend on them.
const (
	maxMagnitude   = 100
	inputMagnitude = 4
	maxElements    = 600
	maxExtent      = 5 // Of the symbols n and m.
	maxSteps       = 3 // Of a loop.
	maxNesting     = 2
)

// A variable is a tensor that has been bound.
type variable struct {
	types.Tensor
	name      string
	magnitude int
	used      bool
}

// String returns the name, and counts as a use.
func (v *variable) String() string {
	v.used = true
	return v.name
}

// A generator writes a well-typed program, and knows the type of each variable that it binds.
type generator struct {
	t       *rapid.T
	globals strings.Builder
	text    *strings.Builder
	pool    []*variable      // Those in scope.
	limits  map[string]int64 // The greatest value of each symbol.
	names   int
	nesting int
}

// generate returns Relay text whose @main takes some tensors, then %flag and %steps.
func generate(t *rapid.T) string {
	g := &generator{t: t, text: &strings.Builder{}, limits: map[string]int64{"n": maxExtent, "m": maxExtent}}
	extents := []types.Dim{types.Int(2), types.Sym("n"), types.Int(3), types.Sym("m"), types.Int(1), types.Int(4), types.Int(17)}
	var params []string
	for range g.between(1, 3) {
		x := &variable{name: g.name("%in"), magnitude: inputMagnitude}
		x.DType = oneOf(g, tensor.Float32, tensor.Float32, tensor.Int32)
		for range oneOf(g, 1, 2, 2, 3, 4) {
			if shape := append(slices.Clone(x.Shape), oneOf(g, extents...)); g.most(shape.Len()) <= maxElements/4 {
				x.Shape = shape
			}
		}
		g.pool, params = append(g.pool, x), append(params, fmt.Sprintf("%s: %v", x.name, x.Tensor))
	}
	g.line("def @main(%s, %%flag: bool, %%steps: int32) {", strings.Join(params, ", "))
	g.statements(10)
	g.statements(10)
	results := append(g.unused(len(params)), g.any())
	g.line("(%s,)\n}", list(results))
	return "type Chain[A] { Link(A, Chain[A]), End }\n" + g.globals.String() + g.text.String()
}

func (g *generator) between(low, high int) int { return rapid.IntRange(low, high).Draw(g.t, "") }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.between(0, len(choices)-1)] }

func list[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) line(format string, args ...any) {
	fmt.Fprintf(g.text, strings.Repeat("  ", g.nesting)+format+"\n", args...)
}

// most returns the greatest value of a dimension.
func (g *generator) most(d types.Dim) int {
	n, err := d.Eval(func(name string) (int64, bool) { return g.limits[name], true })
	if err != nil {
		g.t.Fatal(err)
	}
	return int(n)
}

// symbol returns a new symbol, which is never more than limit.
func (g *generator) symbol(limit int) types.Dim {
	name := g.name("k")
	g.limits[name] = int64(limit)
	return types.Sym(name)
}

func (g *generator) small(shape types.Shape) bool {
	return len(shape) <= 4 && g.most(shape.Len()) <= maxElements
}

func typed(like *variable, shape ...types.Dim) types.Tensor {
	return types.Tensor{Shape: shape, DType: like.DType}
}

func literal(d tensor.DType, n int) string {
	if d.IsFloat() {
		return fmt.Sprint(n, "f")
	}
	return fmt.Sprint(n)
}

// bind binds an expression of type t, and brings its magnitude back within the limit.
func (g *generator) bind(t types.Tensor, magnitude int, format string, args ...any) *variable {
	v := g.declare("%v", t)
	v.magnitude = magnitude
	g.line("let %s = %s;", v.name, fmt.Sprintf(format, args...))
	if magnitude <= maxMagnitude {
		return v
	}
	g.pool = g.pool[:len(g.pool)-1]
	if oneOf(g, false, true) {
		return g.bind(t, 6, "floor_mod(%v, %s) - %s", v, literal(t.DType, 13), literal(t.DType, 6))
	}
	return g.bind(t, 20, "clip(%v, a_min=-20f, a_max=20f)", v)
}

// define binds an expression whose type has new symbols, which the annotation names.
func (g *generator) define(t types.Tensor, format string, args ...any) *variable {
	v := g.declare("%v", t)
	g.line("let %s: %v = %s;", v.name, t, fmt.Sprintf(format, args...))
	return v
}

// declare adds a variable to the pool.
func (g *generator) declare(prefix string, t types.Tensor) *variable {
	v := &variable{Tensor: t, name: g.name(prefix), magnitude: maxMagnitude}
	g.pool = append(g.pool, v)
	return v
}

// find returns a variable that passes a test, or nil. It favours recent ones.
func (g *generator) find(test func(*variable) bool) *variable {
	found := slices.DeleteFunc(slices.Clone(g.pool), func(v *variable) bool { return !test(v) })
	if len(found) == 0 {
		return nil
	}
	return found[len(found)-1-g.between(0, len(found)-1)]
}

func (g *generator) any() *variable { return g.find(func(*variable) bool { return true }) }

// of returns a variable of type t, which it makes if there is none.
func (g *generator) of(t types.Tensor) *variable {
	if v := g.find(func(v *variable) bool { return types.Equal(v.Tensor, t) }); v != nil {
		return v
	}
	return g.pattern(t)
}

// pattern binds a tensor that depends only on its shape.
func (g *generator) pattern(t types.Tensor) *variable {
	return g.bind(t, 3, `cast(floor_mod(kernel.iota(shape=[%s]) * %di64, 7i64) - 3i64, dtype="%v")`, list(t.Shape), g.between(1, 6), t.DType)
}

// unused returns the variables from a place in the pool that nothing has read.
func (g *generator) unused(from int) []*variable {
	return slices.DeleteFunc(slices.Clone(g.pool[from:]), func(v *variable) bool { return v.used })
}

// digest binds a scalar that depends on each element of x, and on its position.
func (g *generator) digest(x *variable, d tensor.DType) *variable {
	return g.bind(types.Tensor{DType: d}, 10, `cast(floor_mod(sum(cast(%v, dtype="int64") * (kernel.iota(shape=[%s]) + 1i64)), 11i64), dtype="%v")`, x, list(x.Shape), d)
}

// statements writes up to most statements. They are drawn as a slice, from which rapid can drop
// any one as it shrinks a failure.
func (g *generator) statements(most int) {
	outer := g.t
	rapid.SliceOfN(rapid.Custom(func(t *rapid.T) bool {
		g.t = t
		kinds := operators
		if g.nesting < maxNesting && g.between(0, 3) == 3 {
			kinds = controls()
		}
		oneOf(g, kinds...)(g, g.any())
		return true
	}), 0, most).Draw(outer, "")
	g.t = outer
}

// nested writes a block. Its variables are in scope only while body runs.
func (g *generator) nested(body func()) {
	outer := len(g.pool)
	g.nesting++
	body()
	g.nesting--
	g.pool = g.pool[:outer]
}

// results writes some statements, and returns variables of the given types that depend on them.
func (g *generator) results(want ...types.Tensor) []*variable {
	from := len(g.pool)
	g.statements(4)
	results := make([]*variable, len(want))
	for i, t := range want {
		results[i] = g.of(t)
		results[i].used = true
	}
	for _, x := range g.unused(from) {
		i := g.between(0, len(want)-1)
		results[i] = g.bind(want[i], results[i].magnitude+10, "%v + %v", results[i], g.digest(x, want[i].DType))
	}
	return results
}
