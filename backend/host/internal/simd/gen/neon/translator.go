package neon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A translator turns one function into arm64 instructions on virtual registers. It is free to
// write instructions that turn out to be useless, since [allocate] drops them.
type translator struct {
	code      []*instruction
	source    *ir.Instruction // What is being translated.
	err       error
	count     int
	homes     map[reg.ID]register
	constants map[string]int
	pool      register // The address of the constants.

	// These hold from one label to the next.
	moved map[register]register // Where a register's value is, if not at home.
	known map[fact]register
	flags *instruction // What stands for the last instruction to change x86's flags, if anything can.
}

// A fact names a value that follows from up to two registers and a number.
type fact struct {
	kind string
	a, b register
	n    int
}

func translate(f *ir.Function, constants map[string]int) ([]*instruction, error) {
	t := &translator{constants: constants, homes: map[reg.ID]register{}, moved: map[register]register{}, known: map[fact]register{}}
	t.pool = t.fresh(false)
	t.emit("MOVD", "$constants<>(SB), R%v", written(t.pool))
	for _, node := range f.Nodes {
		switch node := node.(type) {
		case ir.Label:
			t.goHome()
			t.add(&instruction{label: string(node)})
			clear(t.known)
			t.flags = nil
		case *ir.Instruction:
			t.source = node
			switch {
			case len(node.Suffixes) > 0:
				t.unsupported()
			case node.IsBranch:
				t.jump()
			case node.Opcode[0] == 'V':
				t.vector()
			default:
				t.scalar()
			}
		}
	}
	return t.code, t.err
}

func (t *translator) unsupported() {
	words := []string{t.source.OpcodeWithSuffixes()}
	for _, o := range t.source.Operands {
		words = append(words, o.Asm())
	}
	t.err = cmp.Or(t.err, fmt.Errorf("no NEON for %s", strings.Join(words, " ")))
}

func (t *translator) fresh(vector bool) register {
	t.count++
	return register{vector, t.count}
}

// add appends an instruction, and forgets what depended on the register that it writes.
func (t *translator) add(in *instruction) *instruction {
	t.code = append(t.code, in)
	_, writes := in.registers()
	for _, w := range writes {
		maps.DeleteFunc(t.known, func(f fact, r register) bool { return r == w || f.a == w || f.b == w })
	}
	return in
}

// emit appends an instruction that Go's assembler knows.
func (t *translator) emit(opcode, syntax string, operands ...any) *instruction {
	return t.add(&instruction{opcode: opcode, syntax: syntax, operands: operands})
}

func (t *translator) copy(dst, src register) {
	if dst.vector {
		t.emit("VMOV", copyVector, src, written(dst))
	} else {
		t.emit("MOVD", copyWord, src, written(dst))
	}
}

// recall returns the register that holds a fact, which compute is asked for if there is none.
func (t *translator) recall(f fact, vector bool, compute func(dst register)) register {
	r, ok := t.known[f]
	if !ok {
		r = t.fresh(vector)
		compute(r)
		t.known[f] = r
	}
	return r
}

// home returns the register that stands for one of the source's at every label.
func (t *translator) home(o operand.Op) register {
	r, ok := o.(reg.Register)
	if !ok || !r.ID().IsVirtual() || r.Kind() == reg.KindOpmask || r.Size() > vectorBytes {
		t.unsupported()
		return register{}
	}
	if _, ok := t.homes[r.ID()]; !ok {
		t.homes[r.ID()] = t.fresh(r.Kind() == reg.KindVector)
	}
	return t.homes[r.ID()]
}

// register returns the register that stands for one of the source's now.
func (t *translator) register(o operand.Op) register {
	home := t.home(o)
	return cmp.Or(t.moved[home], home)
}

func (t *translator) goHome() {
	for _, home := range slices.SortedFunc(maps.Keys(t.moved), func(a, b register) int { return a.number - b.number }) {
		t.copy(home, t.moved[home])
	}
	clear(t.moved)
}

func (t *translator) integer(o operand.Op) int {
	n, err := strconv.ParseInt(o.Asm()[1:], 0, 64)
	if err != nil {
		t.unsupported()
	}
	return int(n)
}
