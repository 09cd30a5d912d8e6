package neon

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// jumps has the conditions that ignore the carry.
var jumps = map[string]string{
	"JMP": "B", "JE": "BEQ", "JZ": "BEQ", "JNE": "BNE", "JNZ": "BNE",
	"JL": "BLT", "JLE": "BLE", "JG": "BGT", "JGE": "BGE", "JS": "BMI", "JNS": "BPL",
}

// unsignedJumps hold only after a subtraction, which leaves opposite carries on the two architectures.
var unsignedJumps = map[string]string{
	"JCC": "BHS", "JAE": "BHS", "JCS": "BLO", "JB": "BLO", "JHI": "BHI", "JA": "BHI", "JLS": "BLS", "JBE": "BLS",
}

// settingFlags gives the form of an instruction that sets the flags as x86 would.
var settingFlags = map[string]string{
	"ADD": "ADDS", "SUB": "SUBS", "AND": "ANDS", "NEG": "NEGS",
	"ADDS": "ADDS", "SUBS": "SUBS", "ANDS": "ANDS", "NEGS": "NEGS", "CMP": "CMP", "CMPW": "CMPW", "TST": "TST",
}

var arithmetic = map[string]string{
	"ADDQ": "ADD", "SUBQ": "SUB", "ANDQ": "AND", "ORQ": "ORR", "XORQ": "EOR", "SHLQ": "LSL", "SHRQ": "LSR", "SARQ": "ASR",
}

var prefetches = map[string]string{"PREFETCHT0": "PLDL1KEEP", "PREFETCHT1": "PLDL2KEEP", "PREFETCHT2": "PLDL3KEEP", "PREFETCHW": "PSTL1KEEP"}

func (t *translator) jump() {
	opcode := jumps[t.source.Opcode]
	if t.flags != nil && slices.Contains([]string{"SUB", "SUBS", "CMP", "CMPW"}, t.flags.opcode) {
		opcode = cmp.Or(opcode, unsignedJumps[t.source.Opcode])
	}
	switch {
	case opcode == "":
		t.unsupported()
	case opcode == "B":
	case t.flags == nil || settingFlags[t.flags.opcode] == "":
		t.err = cmp.Or(t.err, fmt.Errorf("%s %s follows no addition, subtraction or comparison", t.source.Opcode, t.source.Operands[0].Asm()))
	default:
		t.flags.opcode, t.flags.flags = settingFlags[t.flags.opcode], true
	}
	t.goHome()
	t.add(&instruction{opcode: opcode, target: t.source.Operands[0].Asm()})
}

// scalar translates an instruction on general registers.
func (t *translator) scalar() {
	name, o := t.source.Opcode, t.source.Operands
	switch {
	case name == "RET":
		t.emit("RET", "")
	case name == "XORQ" && o[0] == o[1]:
		t.move(operand.U8(0), o[1])
		t.flags = nil
	case arithmetic[name] != "":
		t.modify(arithmetic[name], o[0], o[1])
	case name == "INCQ":
		t.modify("ADD", operand.U8(1), o[0])
	case name == "DECQ":
		t.modify("SUB", operand.U8(1), o[0])
	case name == "NEGQ":
		t.flags = t.emit("NEG", "R%v, R%[1]v", updated(t.register(o[0])))
	case name == "IMUL3Q" || name == "IMULQ":
		t.flags = t.emit("MUL", "R%v, R%v, R%v", t.word(o[0]), t.word(o[1]), written(t.register(o[len(o)-1])))
	case name == "MOVQ":
		t.move(o[0], o[1])
	case name == "LEAQ":
		t.copy(t.register(o[1]), t.address(o[0].(operand.Mem)))
	case name == "CMPQ":
		t.compare("CMP", t.word(o[0]), o[1])
	case name == "TESTQ":
		t.compare("TST", t.word(o[1]), o[0])
	case name == "CMPL" && operand.IsMem(o[0]) && !operand.IsMem(o[1]):
		t.compare("CMPW", t.load("MOVWU", o[0].(operand.Mem), t.fresh(false)), o[1])
	case prefetches[name] != "":
		t.emit("PRFM", "(R%v), %s", t.address(o[0].(operand.Mem)), prefetches[name])
	default:
		t.unsupported()
	}
}

// word returns a register that holds an operand of any kind.
func (t *translator) word(o operand.Op) register {
	if operand.IsRegister(o) {
		return t.register(o)
	}
	r := t.fresh(false)
	t.set(r, o)
	return r
}

func (t *translator) set(dst register, src operand.Op) {
	switch src := src.(type) {
	case operand.Mem:
		t.load("MOVD", src, dst)
	case operand.Constant:
		t.emit("MOVD", "$%d, R%v", t.integer(src), written(dst))
	default:
		t.copy(dst, t.register(src))
	}
}

func (t *translator) move(src, dst operand.Op) {
	if m, ok := dst.(operand.Mem); ok {
		t.store("MOVD", t.word(src), m)
	} else {
		t.set(t.register(dst), src)
	}
}

// modify sets dst, which may be in memory, to dst combined with src.
func (t *translator) modify(opcode string, src, dst operand.Op) {
	r := t.word(dst)
	if _, ok := src.(operand.Constant); ok {
		t.flags = t.emit(opcode, "$%d, R%v", t.integer(src), updated(r))
	} else {
		t.flags = t.emit(opcode, "R%v, R%v", t.word(src), updated(r))
	}
	if m, ok := dst.(operand.Mem); ok {
		t.store("MOVD", r, m)
	}
}

func (t *translator) compare(opcode string, a register, b operand.Op) {
	if _, ok := b.(operand.Constant); ok {
		t.flags = t.emit(opcode, "$%d, R%v", t.integer(b), a)
	} else {
		t.flags = t.emit(opcode, "R%v, R%v", t.word(b), a)
	}
}
