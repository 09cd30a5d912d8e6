package neon

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// savedLink is the size of what lies between the stack pointer and a function's locals.
const savedLink = 8

// place returns m as an offset from a register. The offset may name a field from go_asm.h.
func (t *translator) place(m operand.Mem) (offset string, base register) {
	offset = strconv.Itoa(m.Disp)
	switch {
	case m.Base == reg.StaticBase:
		offset, base = strconv.Itoa(t.constants[m.Symbol.Name]+m.Disp), t.pool
	case m.Base == reg.StackPointer:
		offset, base = strconv.Itoa(savedLink+m.Disp), stackPointer
	case m.Symbol.Name != "":
		offset, base = fmt.Sprintf("%s%+d", m.Symbol.Name, m.Disp), t.register(m.Base)
	default:
		base = t.register(m.Base)
	}
	if m.Index == nil {
		return offset, base
	}
	index, shift := t.register(m.Index), bits.TrailingZeros8(m.Scale)
	return offset, t.recall(fact{"sum", base, index, shift}, false, func(sum register) {
		t.emit("ADD", "R%v<<%d, R%v, R%v", index, shift, base, written(sum))
	})
}

// address returns a register that holds the address of m. It must not be written.
func (t *translator) address(m operand.Mem) register {
	offset, base := t.place(m)
	if offset == "0" {
		return base
	}
	sum := t.fresh(false)
	t.emit("ADD", "$%s, R%v, R%v", offset, base, written(sum))
	return sum
}

// load reads m into a register of either kind, with an opcode that says how many bytes.
func (t *translator) load(opcode string, m operand.Mem, dst register) register {
	if m.Base == reg.FramePointer {
		t.emit(opcode, "%s, R%v", m.Asm(), written(dst))
		return dst
	}
	offset, base := t.place(m)
	t.emit(opcode, "%s(R%v), %s%v", offset, base, dst.prefix(), written(dst))
	return dst
}

func (t *translator) store(opcode string, src register, m operand.Mem) {
	offset, base := t.place(m)
	t.emit(opcode, "%s%v, %s(R%v)", src.prefix(), src, offset, base)
}

func (r register) prefix() string {
	if r.vector {
		return "F"
	}
	return "R"
}

// maskedMoves read and write the first one to four lanes of a vector. The mask has 16 bits for each.
const maskedMoves = `
#define LOAD_FIRST(mask, address, F, V) \
	TBZ   $48, mask, 3(PC) \
	FMOVQ (address), F     \
	B     7(PC)            \
	FMOVS (address), F     \
	TBZ   $16, mask, 5(PC) \
	FMOVD (address), F     \
	TBZ   $32, mask, 3(PC) \
	ADD   $8, address, R27 \
	VLD1  (R27), V.S[2]

#define STORE_FIRST(mask, address, F, V) \
	TBZ   $48, mask, 3(PC) \
	FMOVQ F, (address)     \
	B     7(PC)            \
	FMOVS F, (address)     \
	TBZ   $16, mask, 5(PC) \
	FMOVD F, (address)     \
	TBZ   $32, mask, 3(PC) \
	ADD   $8, address, R27 \
	VST1  V.S[2], (R27)
`

func (t *translator) maskedMove(src, mask, dst operand.Op) {
	const syntax = "(R%v, R%v, F%v, V%[3]v)"
	lanes := t.register(mask)
	word := t.recall(fact{kind: "mask", a: lanes}, false, func(word register) {
		t.emit("FMOVD", "F%v, R%v", t.result(narrowIntegers, lanes), written(word))
	})
	if m, ok := src.(operand.Mem); ok {
		t.emit("LOAD_FIRST", syntax, word, t.address(m), written(t.register(dst)))
	} else {
		t.emit("STORE_FIRST", syntax, word, t.address(dst.(operand.Mem)), t.register(src))
	}
}
