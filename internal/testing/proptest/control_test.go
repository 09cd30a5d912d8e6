package proptest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// controls are the statements that hold others.
func controls() []statement {
	return []statement{
		branch, branch, alongAxis(unevenBranch), alongAxis(undecidedBroadcast), loop, loop, tupleLoop, recursion, alongAxis(growingLoop),
		closure, global, chosenClosure, escapingClosure, cell, chain,
	}
}

// condition returns a bool that comes from an input, or from the elements of a tensor.
func (g *generator) condition() string {
	if oneOf(g, true, false) {
		return oneOf(g, "%flag", "%steps < 2", "logical_not(%flag)")
	}
	return fmt.Sprintf("%v < 5", g.digest(g.any(), tensor.Int32))
}

// arm writes the inside of a block that gives one tensor.
func (g *generator) arm(t types.Tensor) { g.nested(func() { g.line("%v", g.results(t)[0]) }) }

func (g *generator) unpack(tuple string, fields ...types.Tensor) {
	for i, t := range fields {
		g.bind(t, maxMagnitude, "%s.%d", tuple, i)
	}
}

func branch(g *generator, x *variable) {
	fields, both := []types.Tensor{x.Tensor, g.any().Tensor}[:g.between(1, 2)], g.name("%t")
	arm := func() { g.line("(%s,)", list(g.results(fields...))) }
	g.line("let %s = if (%s) {", both, g.condition())
	g.nested(arm)
	g.line("} else {")
	g.nested(arm)
	g.line("};")
	g.unpack(both, fields...)
}

// unevenBranch has arms that differ in an extent.
func unevenBranch(g *generator, x *variable, axis int) {
	either := g.name("%t")
	g.line("let %s = if (%s) {", either, g.condition())
	g.arm(x.Tensor)
	g.line("} else {")
	g.arm(typed(x, x.Shape.With(axis, x.Shape[axis].FloorDiv(types.Int(2)))...))
	g.line("};")
	g.define(typed(x, x.Shape.With(axis, g.symbol(g.most(x.Shape[axis])))...), "%s", either)
}

// undecidedBroadcast has an operand that may or may not be stretched along an axis.
func undecidedBroadcast(g *generator, x *variable, axis int) {
	thin, either := typed(x, x.Shape.With(axis, types.Int(1))...), g.name("%t")
	if !g.small(thin.Shape) {
		return
	}
	g.line("let %s = if (%s) {", either, g.condition())
	g.arm(x.Tensor)
	g.line("} else {")
	g.arm(thin)
	g.line("};")
	g.define(x.Tensor, "maximum(%v, %s)", x, either)
}

func (g *generator) trips() string { return oneOf(g, "%steps", "2") }

// loop carries two tensors, which may trade places, through tail calls.
func loop(g *generator, x *variable) {
	y, f, i := oneOf(g, g.of(x.Tensor), g.any()), g.name("%f"), g.name("%i")
	g.nested(func() {
		a, b := g.declare("%p", x.Tensor), g.declare("%p", y.Tensor)
		g.line("let %s = fn (%s: int32, %v: %v, %v: %v) -> (%[4]v, %[6]v) {", f, i, a, a.Tensor, b, b.Tensor)
		g.line("if (%s == 0) { (%v, %v) } else {", i, a, b)
		g.line("%s(%s - 1, %s)", f, i, list(g.results(a.Tensor, b.Tensor)))
		g.line("} };")
	})
	last := g.name("%t")
	g.line("let %s = %s(%s, %v, %v);", last, f, g.trips(), x, y)
	g.unpack(last, x.Tensor, y.Tensor)
}

// tupleLoop carries its state in one nested tuple.
func tupleLoop(g *generator, x *variable) {
	y, f, state, last := g.any(), g.name("%f"), g.name("%t"), g.name("%t")
	g.nested(func() {
		g.line("let %s = fn (%s: (int32, (%v, %v))) { if (%[2]s.0 == 0) { %[2]s.1 } else {", f, state, x.Tensor, y.Tensor)
		g.unpack("("+state+".1)", x.Tensor, y.Tensor)
		g.line("%s((%s.0 - 1, (%s)))", f, state, list(g.results(x.Tensor, y.Tensor)))
		g.line("} };")
	})
	g.line("let %s: (%v, %v) = %s((%s, (%v, %v)));", last, x.Tensor, y.Tensor, f, g.trips(), x, y)
	g.unpack(last, x.Tensor, y.Tensor)
}

// recursion keeps values alive across a call of itself. Its result's type is left to inference.
func recursion(g *generator, x *variable) {
	f, i := g.name("%f"), g.name("%i")
	g.nested(func() {
		a := g.declare("%p", x.Tensor)
		g.line("let %s = fn (%s: int32, %v: %v) { if (%[2]s == 0) { %[3]v } else {", f, i, a, a.Tensor)
		g.define(x.Tensor, "%s(%s - 1, %v)", f, i, g.results(x.Tensor)[0])
		g.line("%v", g.results(x.Tensor)[0])
		g.line("} };")
	})
	g.define(x.Tensor, "%s(%s, %v)", f, g.trips(), x)
}

// growingLoop has unannotated parameters, one of which is longer at each step.
func growingLoop(g *generator, x *variable, axis int) {
	shape := x.Shape.With(axis, g.symbol((maxSteps+1)*g.most(x.Shape[axis])))
	if !g.small(shape) {
		return
	}
	f, i, rows := g.name("%f"), g.name("%i"), g.name("%p")
	g.line("let %s = fn (%s, %s) { if (%[2]s == 0) { %[3]s } else {", f, i, rows)
	g.nested(func() { g.line("%s(%s - 1, concatenate((%s, %v), axis=%d))", f, i, rows, g.results(x.Tensor)[0], axis) })
	g.line("} };")
	g.define(typed(x, shape...), "%s(%s, %v)", f, g.trips(), x)
}

// generic returns a type like that of x, with symbols of its own for some extents.
func (g *generator) generic(x *variable, all bool) types.Tensor {
	shape := slices.Clone(x.Shape)
	for axis, d := range shape {
		if _, constant := d.Const(); all && !constant || oneOf(g, false, true) {
			shape[axis] = g.symbol(g.most(d))
		}
	}
	return typed(x, shape...)
}

// callOn calls a function from t to t on x, and on another tensor that suits it.
func (g *generator) callOn(f, more string, t types.Tensor, x *variable) {
	g.bind(x.Tensor, maxMagnitude, "%s(%v%s)", f, x, more)
	y := g.find(func(y *variable) bool {
		suits := y.DType == t.DType && y.Rank() == t.Rank()
		for axis := 0; suits && axis < t.Rank(); axis++ {
			own := t.Shape[axis] != x.Shape[axis]
			suits = y.Shape[axis] == x.Shape[axis] || own && g.most(y.Shape[axis]) <= g.most(t.Shape[axis])
		}
		return suits
	})
	g.bind(y.Tensor, maxMagnitude, "%s(%v%s)", f, y, more)
}

// lambda binds a function from t to t.
func (g *generator) lambda(t types.Tensor) string {
	f := g.name("%f")
	g.nested(func() {
		g.line("let %s = fn (%s: %v) {", f, g.declare("%p", t).name, t)
		g.line("%v };", g.results(t)[0])
	})
	return f
}

func closure(g *generator, x *variable) {
	t := g.generic(x, false)
	g.callOn(g.lambda(t), "", t, x)
}

func global(g *generator, x *variable) {
	t, f := g.generic(x, true), g.name("@g")
	text, pool := g.text, g.pool
	g.text, g.pool = &strings.Builder{}, nil
	g.line("def %s(%s: %v, %%flag: bool, %%steps: int32) {", f, g.declare("%p", t).name, t)
	g.arm(t)
	g.line("}")
	g.globals.WriteString(g.text.String())
	g.text, g.pool = text, pool
	g.callOn(f, ", %flag, %steps", t, x)
}

// chosenClosure calls a function that is not known until the program runs.
func chosenClosure(g *generator, x *variable) {
	first, second, chosen := g.lambda(x.Tensor), g.lambda(x.Tensor), g.name("%f")
	g.line("let %s = if (%s) { %s } else { %s };", chosen, g.condition(), first, second)
	g.define(x.Tensor, "%s(%v)", chosen, x)
}

// escapingClosure builds a closure in a loop. Each link holds values of the step that made it.
func escapingClosure(g *generator, x *variable) {
	f, i, next, made := g.name("%f"), g.name("%i"), g.name("%f"), g.name("%f")
	g.nested(func() {
		a := g.declare("%p", x.Tensor)
		g.line("let %s = fn (%s: int32, %s: %v, %s: fn (%[4]v) -> %[4]v) { if (%[2]s == 0) { %[5]s } else {", f, i, a.name, x.Tensor, next)
		held, link, b := g.results(x.Tensor)[0], g.lambda(x.Tensor), g.name("%p")
		g.line("%s(%s - 1, %v, fn (%s: %v) { %s(maximum(%s(%[4]s), %[3]v)) })", f, i, held, b, x.Tensor, next, link)
		g.line("} };")
	})
	g.line("let %s = %s(%s, %v, %s);", made, f, oneOf(g, "1", "2"), x, g.lambda(x.Tensor))
	unary(g, g.any())
	g.define(x.Tensor, "%s(%v)", made, g.of(x.Tensor))
}

// cell reads a reference before and after a write that may not happen.
func cell(g *generator, x *variable) {
	r := g.name("%r")
	g.line("let %s = ref(%v);", r, x)
	g.define(x.Tensor, "ref_read(%s)", r)
	g.line("if (%s) {", g.condition())
	g.nested(func() { g.line("ref_write(%s, %v)", r, g.results(x.Tensor)[0]) })
	g.line("} else { () };")
	g.define(x.Tensor, "ref_read(%s)", r)
}

// chain keeps tensors in a data type while other work goes on.
func chain(g *generator, x *variable) {
	links, result := g.name("%c"), g.name("%t")
	g.line("let %s = if (%s) {", links, g.condition())
	g.nested(func() { g.line("Link(%v, Link(%v, End))", g.results(x.Tensor)[0], x) })
	g.line("} else { Link(%v, End) };", x)
	unary(g, g.any())
	g.line("let %s = match (%s) {", result, links)
	g.nested(func() {
		a, b := g.declare("%p", x.Tensor), g.declare("%p", x.Tensor)
		g.line("Link(%s: %v, Link(%s: %[2]v, _)) => {", a.name, x.Tensor, b.name)
		g.line("%v - %v },", g.bind(x.Tensor, 1, "sign(%v)", g.results(x.Tensor)[0]), g.bind(x.Tensor, 1, "sign(%v - %v)", a, b))
	})
	g.line("_ => %v };", x)
	g.bind(x.Tensor, maxMagnitude, "%s", result)
}
