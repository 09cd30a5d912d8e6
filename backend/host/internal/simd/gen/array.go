package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file and those named array_*.go write the loops over arrays, for AVX2 alone. Such a loop takes
// whole vectors, and stops before the first that is partial or that holds a value which it cannot do.
// It then records how far it got, and leaves the rest to Go.

// An element is the type of an array's elements. Its name is that of the dtype.
type element struct {
	name   string
	size   int
	signed bool
	float  bool
}

var (
	boolean = element{name: "Bool", size: 1}
	u8      = element{name: "Uint8", size: 1}
	u16     = element{name: "Uint16", size: 2}
	u32     = element{name: "Uint32", size: 4}
	u64     = element{name: "Uint64", size: 8}
	i8      = element{name: "Int8", size: 1, signed: true}
	i16     = element{name: "Int16", size: 2, signed: true}
	i32     = element{name: "Int32", size: 4, signed: true}
	i64     = element{name: "Int64", size: 8, signed: true}
	f32     = element{name: "Float32", size: 4, signed: true, float: true}
	f64     = element{name: "Float64", size: 8, signed: true, float: true}
)

// vectorBytes is the size of a vector of AVX2.
const vectorBytes = 32

// An arrayOp is an operation on vectors of one element type. It must not overwrite its operands.
type arrayOp struct {
	name string // As in package kernel.
	element
	operands int
	f        func(s arrayStep, x []vec) vec
}

// An arrayStep is one turn of a loop over arrays.
type arrayStep struct {
	*gen
	lanes    int // The elements that it takes.
	position reg.Register
	arrays   map[string]reg.Register
	exit     operand.LabelRef
	offset   int // In bytes, of the vector that it loads.
}

// at returns the step's place in the array that a field of the arguments names.
func (s arrayStep) at(field string, e element) operand.Mem {
	return at(s.arrays[field], 0).Idx(s.position, uint8(e.size))
}

func (s arrayStep) load(field string, e element) vec {
	return s.copies(1, vec{s.at(field, e).Offset(s.offset)})
}

// require leaves the loop unless the condition holds in every lane.
func (s arrayStep) require(condition vec) {
	bits := s.GP32()
	s.VPMOVMSKB(condition[0], bits)
	s.INCL(bits)
	s.JNZ(s.exit)
}

// steps writes a loop over the arrays in some fields, which takes so many elements at a time.
func (g *gen) steps(lanes int, fields []string, body func(arrayStep)) {
	s := arrayStep{gen: g, lanes: lanes, position: g.word(g.field("from")), arrays: map[string]reg.Register{}, exit: g.newLabel("exit")}
	for _, field := range fields {
		s.arrays[field] = g.word(g.field(field))
	}
	last := g.word(g.field("end"))
	top := g.newLabel("vector")
	g.SUBQ(imm(lanes), last)
	g.CMPQ(s.position, last)
	g.JG(s.exit)
	g.Label(string(top))
	body(s)
	g.ADDQ(imm(lanes), s.position)
	g.CMPQ(s.position, last)
	g.JLE(top)
	g.Label(string(s.exit))
	g.MOVQ(s.position, g.field("from"))
}

// arrayLoop writes a function that is one such loop, and returns its name.
func (g *gen) arrayLoop(name string, lanes, operands int, body func(arrayStep)) string {
	return g.function(name, "ArrayArgs", func() { g.steps(lanes, []string{"dst", "a", "b", "c"}[:1+operands], body) })
}

func (s arrayStep) operands(op arrayOp) []vec {
	var x []vec
	for _, field := range []string{"a", "b"}[:op.operands] {
		x = append(x, s.load(field, op.element))
	}
	return x
}

func (g *gen) arrayTables() string {
	var operations, folds []string
	entry := func(op string, e element, loop string) string {
		return fmt.Sprintf("{kernel.%s, tensor.%s}: %s", op, e.name, loop)
	}
	for _, op := range slices.Concat(g.integerOps(), g.float64Ops()) {
		loop := g.arrayLoop("array"+op.name+op.element.name, vectorBytes/op.size, op.operands, func(s arrayStep) {
			s.VMOVUPS(op.f(s, s.operands(op))[0], s.at("dst", op.element))
		})
		operations = append(operations, entry(op.name, op.element, loop))
		if slices.Contains([]string{"Add", "Mul", "Min", "Max"}, op.name) {
			folds = append(folds, entry(op.name, op.element, g.foldLoop(op)))
		}
	}
	for _, op := range g.extremes(f32) {
		folds = append(folds, entry(op.name, op.element, g.foldLoop(op)))
	}
	for _, op := range g.comparisons() {
		operations = append(operations, entry(op.name, op.element, g.comparisonLoop(op)))
	}
	for _, op := range g.byWayOfFloat64() {
		loop := g.arrayLoop("array"+op.name+op.element.name, vectorBytes/f64.size, op.operands, func(s arrayStep) {
			s.storeFloat64(op.f(s, []vec{s.loadFloat64("a", op.element), s.loadFloat64("b", op.element)}), op.element)
		})
		operations = append(operations, entry(op.name, op.element, loop))
	}
	for _, op := range []arrayOp{{"ShiftLeft", u8, 2, single(g.VPSLLVD)}, {"ShiftRight", u8, 2, single(g.VPSRLVD)}} {
		loop := g.arrayLoop("array"+op.name+op.element.name, vectorBytes/u32.size, op.operands, func(s arrayStep) { // Bytes are shifted as words.
			s.storeIntegers(op.f(s, []vec{s.loadIntegers("a", u8), s.loadIntegers("b", u8)}), u8)
		})
		operations = append(operations, entry(op.name, op.element, loop))
	}
	for _, e := range []element{u8, u16, u32, u64} {
		operations = append(operations, entry("Select", e, g.selectLoop(e)))
	}
	imports := "import (\n\"github.com/tenon/tenon/kernel\"\n\"github.com/tenon/tenon/tensor\"\n)\n\n"
	return imports + "var vectorArrays = " + literal("arrayLoops", []string{
		"operations: " + literal("map[operation]ArrayLoop", operations),
		"folds: " + literal("map[operation]ArrayLoop", folds),
		"conversions: " + literal("map[conversion]ArrayLoop", g.conversions()),
		"floatKeys: " + g.arrayLoop("floatKeys", vectorBytes/f64.size, 1, arrayStep.floatKeys),
		"splats: " + literal("[9]func(*MapArgs)", []string{g.splatLoop(u8), g.splatLoop(u16), g.splatLoop(u64)}),
	}) + "\n"
}

// repeated returns a read-only vector in memory, each of whose elements has the given bits.
func (g *gen) repeated(e element, bits uint64) vec {
	for width := 8 * e.size; width < 64; width *= 2 {
		bits = bits&(1<<width-1) | bits<<width
	}
	return vec{g.table(fmt.Sprintf("each%016x", bits), slices.Repeat([]uint32{uint32(bits), uint32(bits >> 32)}, 4))}
}

func (g *gen) double(x float64) vec { return g.repeated(f64, math.Float64bits(x)) }

// inRegister copies a constant to a register.
func (g *gen) inRegister(v vec) vec { return g.copies(1, v) }

// threeOperands adapts an instruction that has only one form.
func threeOperands(f func(a, b, c operand.Op)) instruction {
	return func(o ...operand.Op) { f(o[0], o[1], o[2]) }
}

func lowHalf(v vec) vec { return vec{v[0].(reg.VecVirtual).AsX()} }

// bySize picks among the instructions for elements of 1, 2, 4 and 8 bytes.
func (e element) bySize(instructions ...instruction) instruction {
	return instructions[slices.Index([]int{1, 2, 4, 8}, e.size)]
}

// blend takes x in the lanes where the condition holds, and y in the others.
func (g *gen) blend(condition, x, y vec) vec {
	return g.do(func(o ...operand.Op) { g.VPBLENDVB(o[0], o[1], o[2], o[3]) }, y, x, condition)
}

func (g *gen) not(x vec) vec { return g.do(g.VXORPS, x, g.repeated(u8, math.MaxUint8)) }

// storeBools stores a condition as a byte for each lane.
func (s arrayStep) storeBools(condition vec) {
	dst := s.at("dst", boolean)
	if s.lanes == vectorBytes {
		s.VMOVUPS(s.do(s.VANDPS, condition, s.repeated(u8, 1))[0], dst)
		return
	}
	words := make([]uint32, 2<<8) // Entry i has a byte for each bit of i.
	for i := range 1 << 8 {
		for bit := range 8 {
			words[2*i+bit/4] |= uint32(i >> bit & 1 << (8 * (bit % 4)))
		}
	}
	bits, table := s.GP64(), s.GP64()
	s.LEAQ(s.table("bitsAsBytes", words), table)
	if s.lanes == 4 {
		s.VMOVMSKPD(condition[0], bits.As32())
		s.MOVL(at(table, 0).Idx(bits, 8), bits.As32())
		s.MOVL(bits.As32(), dst)
		return
	}
	s.VMOVMSKPS(condition[0], bits.As32())
	s.MOVQ(at(table, 0).Idx(bits, 8), bits)
	s.MOVQ(bits, dst)
}

// comparisonLoop takes enough vectors at a time to fill one with bools, if their elements have 4 bytes.
func (g *gen) comparisonLoop(op arrayOp) string {
	fields := []string{"dst", "a", "b"}[:1+op.operands]
	return g.function("array"+op.name+op.element.name, "ArrayArgs", func() {
		if op.size == 4 {
			g.steps(vectorBytes, fields, func(s arrayStep) {
				var conditions []vec
				for ; s.offset < 4*vectorBytes; s.offset += vectorBytes {
					conditions = append(conditions, op.f(s, s.operands(op)))
				}
				// Packing works within each half of a vector, and a permutation then restores the order.
				packed := s.do(s.VPACKSSWB, s.do(s.VPACKSSDW, conditions[0], conditions[1]), s.do(s.VPACKSSDW, conditions[2], conditions[3]))
				order := s.inRegister(vec{s.table("packedOrder", []uint32{0, 4, 1, 5, 2, 6, 3, 7})})
				s.storeBools(s.do(s.VPERMD, order, packed))
			})
		}
		g.steps(vectorBytes/op.size, fields, func(s arrayStep) { s.storeBools(op.f(s, s.operands(op))) })
	})
}

func (g *gen) selectLoop(e element) string {
	return g.arrayLoop("arraySelect"+e.name, vectorBytes/e.size, 3, func(s arrayStep) {
		isFalse := s.equal(e, s.loadIntegers("a", boolean), s.repeated(e, 0))
		s.VMOVUPS(s.blend(isFalse, s.load("c", e), s.load("b", e))[0], s.at("dst", e))
	})
}

// foldLoop writes a loop that combines an array into one element. It keeps four vectors of totals,
// which start as the first four of the array.
func (g *gen) foldLoop(op arrayOp) string {
	const totalCount = 4
	lanes := vectorBytes / op.size
	broadcast := op.bySize(g.VPBROADCASTB, g.VPBROADCASTW, g.VPBROADCASTD, g.VPBROADCASTQ)
	combine := func(total, x vec) { g.VMOVUPS(op.f(arrayStep{gen: g}, []vec{total, x})[0], total[0]) }
	return g.function("fold"+op.name+op.element.name, "ArrayArgs", func() {
		first, next := g.word(g.field("a")), g.word(g.field("from"))
		g.LEAQ(at(first, 0).Idx(next, uint8(op.size)), first)
		g.ADDQ(imm(totalCount*lanes), next)
		g.CMPQ(next, g.field("end"))
		g.unless(g.JG, func() {
			totals := span{gen: g, count: totalCount}.load(at(first, 0))
			g.MOVQ(next, g.field("from"))
			for _, count := range []int{totalCount, 1} {
				g.steps(count*lanes, []string{"a"}, func(s arrayStep) {
					for i := range count {
						combine(totals[i:i+1], s.copies(1, vec{s.at("a", op.element).Offset(i * vectorBytes)}))
					}
				})
			}
			total := totals[:1]
			for i := 1; i < totalCount; i++ {
				combine(total, totals[i:i+1])
			}
			combine(total, g.do(g.VPERMQ, total, immediate(0x4e)))
			for bytes := 8; bytes >= op.size; bytes /= 2 {
				combine(total, g.do(threeOperands(g.VPSRLDQ), total, immediate(uint8(bytes))))
			}
			dst := at(g.word(g.field("dst")), 0)
			combine(total, g.do(broadcast, vec{dst}))
			store := op.bySize(threeOperands(g.VPEXTRB), threeOperands(g.VPEXTRW), threeOperands(g.VPEXTRD), threeOperands(g.VPEXTRQ))
			store(operand.U8(0), lowHalf(total)[0], dst)
		})
	})
}

// splatLoop writes a loop that fills each row with one element. Its last vector may overlap the one before.
func (g *gen) splatLoop(e element) string {
	return fmt.Sprint(e.size, ": ", g.function("splat"+e.name, "MapArgs", func() {
		last := g.GP64()
		g.IMUL3Q(operand.U32(e.size), g.field("Cols"), last)
		g.SUBQ(imm(vectorBytes), last)
		g.eachRow([]string{"Dst", "A"}, func(rows []reg.Register) {
			x := g.do(e.bySize(g.VPBROADCASTB, g.VPBROADCASTW, g.VPBROADCASTD, g.VPBROADCASTQ), vec{at(rows[1], 0)})
			offset, top := g.word(imm(0)), g.newLabel("vector")
			g.Label(string(top))
			g.VMOVUPS(x[0], at(rows[0], 0).Idx(offset, 1))
			g.ADDQ(imm(vectorBytes), offset)
			g.CMPQ(offset, last)
			g.JL(top)
			g.VMOVUPS(x[0], at(rows[0], 0).Idx(last, 1))
		})
	}))
}
