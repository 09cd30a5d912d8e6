package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// heldConstants are those that a loop keeps in registers.
type heldConstants struct {
	room      int
	words     []uint32
	registers vec
}

// holding writes body with the first few of its constants in registers. They are known only once
// it is written, so the code that loads them comes after it, and jumps back.
func (g *gen) holding(room int, body func()) {
	load := g.newLabel("constants")
	start := g.newLabel("start")
	end := g.newLabel("end")
	held := &heldConstants{room: room}
	g.JMP(load)
	g.Label(string(start))
	g.held = held
	body()
	g.held = nil
	g.JMP(end)
	g.Label(string(load))
	for i, word := range held.words {
		g.into(held.registers[i:i+1], g.VMOVUPS, g.bits(word))
	}
	g.JMP(start)
	g.Label(string(end))
}

// bits returns a read-only vector, which may be in memory, with the same word in every lane.
func (g *gen) bits(word uint32) vec {
	if h := g.held; h != nil {
		if !slices.Contains(h.words, word) && len(h.words) < h.room {
			h.words, h.registers = append(h.words, word), append(h.registers, g.fresh(1)...)
		}
		if i := slices.Index(h.words, word); i >= 0 {
			return vec{h.registers[i]}
		}
	}
	return vec{g.table(fmt.Sprintf("splat%08x", word), slices.Repeat([]uint32{word}, g.lanes))}
}

func (g *gen) constant(x float64) vec { return g.bits(math.Float32bits(float32(x))) }

// register returns a read-only constant in a register.
func (g *gen) register(x float64) vec {
	v := g.constant(x)
	if operand.IsMem(v[0]) {
		return g.copies(1, v)
	}
	return v
}
