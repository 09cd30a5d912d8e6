package neon

import (
	"maps"
	"regexp"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var fusedName = regexp.MustCompile(`^VF(N?)M(ADD|SUB)(132|213|231)PS$`)

// vector translates an instruction on vectors.
func (t *translator) vector() {
	name := t.source.Opcode
	if name == "VZEROUPPER" {
		return
	}
	o := slices.Clone(t.source.Operands)
	slices.Reverse(o) // The destination is first, as in Arm's syntax.
	switch {
	case name == "VXORPS" && o[1] == o[2]:
		t.apply(zero, t.register(o[0]))
	case plain[name] != form{}:
		t.apply(plain[name], t.register(o[0]), t.values(o[1:])...)
	case widenings[name].steps != nil && operand.IsMem(o[1]):
		w := widenings[name]
		t.copy(t.register(o[0]), t.through(w.steps, t.load(w.move, o[1].(operand.Mem), t.fresh(true))))
	case narrowings[name].steps != nil && operand.IsMem(o[0]) && len(o) == 2:
		t.store(narrowings[name].move, t.through(narrowings[name].steps, t.register(o[1])), o[0].(operand.Mem))
	case dots[name] != form{}:
		t.accumulate(dots[name], t.register(o[0]), t.value(o[1]), t.value(o[2]))
	case name == "VPMADDWD":
		a, b := t.value(o[1]), t.value(o[2])
		t.apply(addPairs, t.register(o[0]), t.result(multiplyLow, a, b), t.result(multiplyHigh, a, b))
	case name == "VPMADDUBSW":
		a, b := t.value(o[1]), t.value(o[2])
		t.apply(addPairsOfHalves, t.register(o[0]), t.result(multiplyLowBytes, a, b), t.result(multiplyHighBytes, a, b))
	case name == "VPHADDBD":
		t.apply(addHalves, t.register(o[0]), t.result(addBytes, t.value(o[1])))
	case shifts[name] != nil:
		t.apply(shifts[name](t.integer(o[2])), t.register(o[0]), t.value(o[1]))
	case name == "VPSRAVD":
		distance := t.result(leastUnsigned, t.value(o[2]), t.result(longestShift))
		t.apply(shiftSigned, t.register(o[0]), t.value(o[1]), t.result(negateIntegers, distance))
	case fusedName.MatchString(name):
		t.fused(fusedName.FindStringSubmatch(name)[1:], o)
	case (name == "VMOVUPS" || name == "VMOVAPS") && operand.IsMem(o[0]):
		t.store("FMOVQ", t.register(o[1]), o[0].(operand.Mem))
	case name == "VMOVUPS" || name == "VMOVAPS":
		t.setVector(t.register(o[0]), o[1])
	case name == "VMOVSS" && operand.IsMem(o[0]):
		t.store("FMOVS", t.register(o[1]), o[0].(operand.Mem))
	case name == "VMASKMOVPS":
		t.maskedMove(o[2], o[1], o[0])
	case name == "VBROADCASTSS" && operand.IsMem(o[1]):
		dst, lane := t.register(o[0]), t.load("FMOVS", o[1].(operand.Mem), t.fresh(true))
		t.apply(duplicate, dst, lane)
		t.known[fact{kind: "lane", a: dst}] = lane
	case name == "VBLENDVPS" && o[0] == o[1]:
		t.accumulate(insertWhere, t.register(o[0]), t.value(o[2]), t.register(o[3]))
	case name == "VCMPPS":
		t.compareLanes(t.integer(o[3]), t.register(o[0]), t.value(o[1]), t.value(o[2]))
	case name == "VROUNDPS":
		t.apply(roundings[t.integer(o[2])%4], t.register(o[0]), t.value(o[1]))
	case name == "VPERMILPS" && t.integer(o[2]) == 0x4e:
		x := t.value(o[1])
		t.apply(swapHalves, t.register(o[0]), x, x)
	case name == "VPERMILPS" && t.integer(o[2]) == 0xb1:
		t.apply(swapNeighbours, t.register(o[0]), t.value(o[1]))
	case name == "VCVTPS2PH" && operand.IsMem(o[0]) && t.integer(o[2]) == 0:
		t.store("FMOVD", t.result(narrowFloats, t.value(o[1])), o[0].(operand.Mem))
	default:
		t.unsupported()
	}
}

func (t *translator) encode(f form, operands ...any) {
	t.add(&instruction{opcode: f.opcode, syntax: f.syntax, encoding: f.encoding, operands: operands})
}

func (t *translator) apply(f form, dst register, sources ...register) {
	operands := []any{written(dst)}
	for _, r := range sources {
		operands = append(operands, r)
	}
	t.encode(f, operands...)
}

// result is like apply, with a new register for the result.
func (t *translator) result(f form, sources ...register) register {
	dst := t.fresh(true)
	t.apply(f, dst, sources...)
	return dst
}

func (t *translator) through(steps []form, x register) register {
	for _, f := range steps {
		x = t.result(f, x)
	}
	return x
}

// accumulate is like apply, for an instruction that also reads its destination.
func (t *translator) accumulate(f form, dst, a, b register) { t.encode(f, updated(dst), a, b) }

func (t *translator) setVector(dst register, src operand.Op) {
	if m, ok := src.(operand.Mem); ok {
		t.load("FMOVQ", m, dst)
	} else {
		t.copy(dst, t.register(src))
	}
}

// value returns a register that holds an operand. It must not be written. The last constant stays
// in its register, since vectors that go side by side want the same one.
func (t *translator) value(o operand.Op) register {
	m, ok := o.(operand.Mem)
	switch {
	case !ok:
		return t.register(o)
	case m.Base != reg.StaticBase || m.Index != nil:
		return t.load("FMOVQ", m, t.fresh(true))
	}
	return t.recall(fact{kind: "constant", n: t.constants[m.Symbol.Name] + m.Disp}, true, func(dst register) {
		maps.DeleteFunc(t.known, func(f fact, _ register) bool { return f.kind == "constant" })
		t.load("FMOVQ", m, dst)
	})
}

func (t *translator) values(operands []operand.Op) (registers []register) {
	for _, o := range operands {
		registers = append(registers, t.value(o))
	}
	return registers
}

// fused translates a multiply-add, given the parts of its name. NEON's overwrites only the addend,
// so where x86's overwrites a factor, the destination moves to a new register.
func (t *translator) fused(parts []string, o []operand.Op) {
	f := addProduct
	negated := parts[1] == "SUB"
	order := parts[2]
	if parts[0] == "N" {
		f = subtractProduct
	}
	a := t.value(o[order[0]-'1'])
	b := t.value(o[order[1]-'1'])
	addend := o[order[2]-'1']
	sum := t.fresh(true)
	switch {
	case negated:
		t.apply(negate, sum, t.value(addend))
		t.moved[t.home(o[0])] = sum
	case addend != o[0]:
		t.setVector(sum, addend)
		t.moved[t.home(o[0])] = sum
	default:
		sum = t.register(addend)
	}
	if lane, ok := t.known[fact{kind: "lane", a: a}]; ok {
		t.accumulate(f.byLane, sum, b, lane)
	} else if lane, ok := t.known[fact{kind: "lane", a: b}]; ok {
		t.accumulate(f.byLane, sum, a, lane)
	} else {
		t.accumulate(f.vectors, sum, a, b)
	}
}

func (t *translator) compareLanes(predicate int, dst, a, b register) {
	const quiet = 0x10 // Only says whether a NaN raises an exception.
	switch predicate &^ quiet {
	case 0:
		t.apply(equal, dst, a, b)
	case 1:
		t.apply(greater, dst, b, a)
	case 2:
		t.apply(greaterEqual, dst, b, a)
	case 3: // Unordered.
		t.apply(not, dst, t.result(and, t.result(equal, a, a), t.result(equal, b, b)))
	case 4:
		t.apply(not, dst, t.result(equal, a, b))
	case 5:
		t.apply(not, dst, t.result(greater, b, a))
	default:
		t.unsupported()
	}
}
