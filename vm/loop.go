package vm

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// The code in this file compiles and runs `for` loops. A loop's index, the symbols that are defined from
// it and the offsets of its views change at each iteration, so instructions evaluate them, where a
// binding would outside a loop. A region in a loop is looked up only by the symbols that it mentions.
// The iterations of a loop over tiles differ in little but their offsets, so they share a few bindings.

// maxLoopBindings is like maxBindings, for a region in a loop, which one run binds several times.
const maxLoopBindings = 4 * maxBindings

// A formula is a dimension, with the slots of its symbols.
type formula struct {
	dim   types.Dim
	names []string
	slots []int
}

func (f *formula) eval(symbols []int64) (int64, error) {
	return f.dim.Eval(func(name string) (int64, bool) {
		i := slices.Index(f.names, name)
		if i < 0 {
			return 0, false
		}
		return symbols[f.slots[i]], true
	})
}

// mention adds the symbols of some dimensions to those of f.
func (c *compiler) mention(f *formula, dims ...types.Dim) {
	for _, d := range dims {
		for name := range d.Symbols() {
			if slot, ok := c.slots[name]; ok && !slices.Contains(f.names, name) {
				f.names = append(f.names, name)
				f.slots = append(f.slots, slot)
			}
		}
	}
}

func (c *compiler) formula(d types.Dim) int32 {
	f := formula{dim: d}
	c.mention(&f, d)
	c.fn.formulas = append(c.fn.formulas, f)
	return int32(len(c.fn.formulas) - 1)
}

func (c *compiler) loop(e *ir.Loop) {
	registers, symbols := c.next, len(c.symbols)
	span := c.span
	name, _ := e.Index.Symbol()
	count := c.formula(e.Count)
	index := c.newSlot(name)
	c.emit(opLet, index, c.formula(types.Int(-1)), 0)
	head := c.emit(opNext, 0, index, count)
	c.region = nil
	c.loops++
	outer := c.breaks
	c.breaks = nil
	for _, v := range e.Body.Bindings {
		c.span = v.Span
		c.binding(v)
	}
	c.span = span
	c.loops--
	used := c.next
	c.release(registers)
	c.emit(opJump, int32(head), 0, 0)
	for _, jump := range c.breaks {
		c.land(jump)
	}
	if len(c.breaks) > 0 {
		c.emit(opKill, registers, used, 0)
	}
	c.breaks = outer
	c.land(head)
	c.forget(symbols)
}

// breakLoop compiles a vm.break. What follows is a new region, whose checks are made only if it is reached.
func (c *compiler) breakLoop(v *ir.Value) {
	a, _ := memory.Break.Match(v)
	if c.loops == 0 {
		c.fail("vm.break is not in a loop")
	}
	jump := c.emit(opUnless, 0, c.operand(v.Args[0]), 0)
	if a.When {
		stay := jump
		jump = c.emit(opJump, 0, 0, 0)
		c.land(stay)
	}
	c.breaks = append(c.breaks, jump)
	c.region = nil
}

// noteKey adds what an item mentions to the key of its region, which is in a loop.
func (c *compiler) noteKey(it item) {
	key := c.region.key
	c.mention(key, it.dim)
	c.mention(key, slices.Concat(it.values, it.layout.shape, it.layout.strides)...)
	if it.check != nil {
		c.mention(key, it.check.Left, it.check.Right)
	}
	if it.launch != nil {
		c.mention(key, it.launch.Band...)
		for _, l := range it.launch.layouts {
			c.mention(key, slices.Concat(l.shape, l.strides)...)
		}
	}
	c.region.symbols = key.names
}

// let carries out opLet.
func (m *Machine) let(f *frame, in *instruction) error {
	symbols, formula := m.symbols[f.symbols:], &f.fn.formulas[in.b]
	n, err := formula.eval(symbols)
	symbols[in.a] = n
	if n < 0 && in.c != 0 {
		return fmt.Errorf("%w: a dimension is negative: %d, from %v", ir.ErrShape, n, formula.dim)
	}
	return err
}

// next carries out opNext.
func (m *Machine) next(f *frame, in *instruction) error {
	symbols := m.symbols[f.symbols:]
	count, err := f.fn.formulas[in.c].eval(symbols)
	symbols[in.b]++
	if err == nil && symbols[in.b] >= count {
		f.pc = int(in.a)
	}
	return err
}

// keyOf returns the values of the symbols that a region depends on, and how many sets of them to remember.
func (m *Machine) keyOf(r *region, symbols []int64) (key []int64, keep int) {
	if r.key == nil {
		return symbols[:len(r.symbols)], maxBindings
	}
	m.key = m.key[:0]
	for _, slot := range r.key.slots {
		m.key = append(m.key, symbols[slot])
	}
	return m.key, maxLoopBindings
}
