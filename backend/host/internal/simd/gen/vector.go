package main

import (
	"math"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A vec is several vectors that go through the same instructions side by side, so that each
// hides the others' latency. A vec of one vector stands for as many copies as are needed.
// Only the last operand of an operation may be in memory.
type vec []operand.Op

func (v vec) at(i int) operand.Op { return v[i%len(v)] }

// An instruction takes its operands in the Go assembler's order, with the destination last.
type instruction func(...operand.Op)

func (g *gen) size() int { return 4 * g.lanes }

func (g *gen) fresh(n int) vec {
	v := make(vec, n)
	for i := range v {
		v[i] = g.Vec(map[int]reg.Spec{4: reg.S128, 8: reg.S256, 16: reg.S512}[g.lanes])
	}
	return v
}

// into applies an instruction to each vector of dst. The operands are in their natural order.
func (g *gen) into(dst vec, f instruction, operands ...vec) vec {
	for i := range dst {
		var ops []operand.Op
		for _, v := range slices.Backward(operands) {
			ops = append(ops, v.at(i))
		}
		f(append(ops, dst[i])...)
	}
	return dst
}

// do is like into, with new registers for the result.
func (g *gen) do(f instruction, operands ...vec) vec {
	n := 0
	for _, v := range operands {
		n = max(n, len(v))
	}
	return g.into(g.fresh(n), f, operands...)
}

func immediate(n uint8) vec { return vec{operand.U8(n)} }

// copies returns n copies of v in registers.
func (g *gen) copies(n int, v vec) vec { return g.into(g.fresh(n), g.VMOVUPS, v) }

func (g *gen) zeros(n int) vec {
	v := g.fresh(n)
	return g.into(v, g.VXORPS, v, v)
}

func (g *gen) broadcast(m operand.Mem) vec { return g.do(g.VBROADCASTSS, vec{m}) }

// table returns read-only words.
func (g *gen) table(name string, words []uint32) operand.Mem {
	m, ok := g.constants[name]
	if !ok {
		m = g.StaticGlobal(name)
		g.DataAttributes(attr.RODATA | attr.NOPTR)
		for i := 0; i < len(words); i += 2 {
			g.AppendDatum(operand.U64(uint64(words[i+1])<<32 | uint64(words[i])))
		}
		g.constants[name] = m
	}
	return m
}

// clamp bounds x, which may be NaN and stays so, in place.
func (g *gen) clamp(x, lo, hi vec) vec {
	return g.into(x, g.VMINPS, hi, g.into(x, g.VMAXPS, lo, x))
}

// bound clamps x by the Bounds in the arguments.
func (g *gen) bound(x vec) vec {
	g.into(x, g.VMAXPS, g.broadcast(g.field("Bounds")), x)
	return g.into(x, g.VMINPS, g.broadcast(g.field("Bounds").Offset(4)), x)
}

// clampFinite is like [gen.bound], but spends no instruction on a bound that is infinite.
func (g *gen) clampFinite(sums []vec) {
	for i, side := range []struct {
		infinity uint32
		f        instruction
	}{{0xff800000, g.VMAXPS}, {0x7f800000, g.VMINPS}} {
		limit := g.field("Bounds").Offset(4 * i)
		g.CMPL(limit, operand.U32(side.infinity))
		g.unless(g.JE, func() {
			bound := g.broadcast(limit)
			for _, sum := range sums {
				g.into(sum, side.f, bound, sum)
			}
		})
	}
}

// The predicates of a comparison.
const (
	equal     = 0x00
	unordered = 0x03
	notEqual  = 0x04
	less      = 0x11
	lessEqual = 0x12
	notLess   = 0x15
)

// A mask is a condition on each lane of a vec.
type mask vec

func (g *gen) compare(predicate uint8, a, b vec) mask {
	if !g.masks {
		return mask(g.do(g.VCMPPS, a, b, immediate(predicate)))
	}
	m := make(vec, max(len(a), len(b)))
	for i := range m {
		m[i] = g.K()
	}
	return mask(g.into(m, g.VCMPPS, a, b, immediate(predicate)))
}

// replace sets the lanes of x for which m holds to those of y.
func (g *gen) replace(x vec, m mask, y vec) vec {
	for i := range x {
		if g.masks {
			g.VMOVUPS(y.at(i), vec(m).at(i), x[i])
		} else {
			g.VBLENDVPS(vec(m).at(i), y.at(i), x[i], x[i])
		}
	}
	return x
}

// extend takes x, which is in registers, into a running VMAXPS or VMINPS that keeps any NaN.
func (g *gen) extend(total vec, f instruction, x vec) {
	g.into(total, f, x, total) // If either is NaN, this gives the second.
	if g.arch == "arm64" {     // There it gives the NaN.
		return
	}
	if nan := g.compare(unordered, x, x); g.masks {
		g.replace(total, nan, x)
	} else {
		g.into(total, g.VORPS, total, vec(nan))
	}
}

// round rounds to whole numbers, in the direction that mode gives.
func (g *gen) round(x vec, mode uint8) vec {
	const quietly = 8
	if g.masks {
		return g.do(g.VRNDSCALEPS, x, immediate(mode|quietly))
	}
	return g.do(func(o ...operand.Op) { g.VROUNDPS(o[0], o[1], o[2]) }, x, immediate(mode|quietly))
}

// fold combines all the lanes of x, which is in registers, and stores the result.
func (g *gen) fold(dst operand.Mem, x vec, combine func(total, x vec)) {
	total := x[:1]
	for i := 1; i < len(x); i++ {
		combine(total, x[i:i+1])
	}
	switch g.lanes {
	case 16:
		combine(total, g.do(g.VSHUFF32X4, total, total, immediate(0x4e)))
		combine(total, g.do(g.VSHUFF32X4, total, total, immediate(0xb1)))
	case 8:
		combine(total, g.do(func(o ...operand.Op) { g.VPERM2F128(o[0], o[1], o[2], o[3]) }, total, total, immediate(1)))
	}
	combine(total, g.do(g.VPERMILPS, total, immediate(0x4e)))
	combine(total, g.do(g.VPERMILPS, total, immediate(0xb1)))
	g.VMOVSS(total[0].(reg.VecVirtual).AsX(), dst)
}

// firstLanes returns the mask of a partial vector, given minus its size in bytes, from -4 down
// to that of a whole one.
func (g *gen) firstLanes(minusBytes reg.Register) mask {
	words := make([]uint32, 2*g.lanes)
	for i := range g.lanes {
		words[i] = math.MaxUint32
		if g.masks {
			words[i] = 1<<(g.lanes-i) - 1
		}
	}
	base := g.GP64()
	g.LEAQ(g.table("firstLanes", words), base)
	entry := at(base, g.size()).Idx(minusBytes, 1)
	if !g.masks {
		return mask(g.copies(1, vec{entry}))
	}
	k := g.K()
	g.KMOVW(entry, k)
	return mask{k}
}

// A span is a run of vectors within a row. If it has a mask, the last vector is partial.
type span struct {
	*gen
	count   int
	partial mask
	offset  reg.Register // From the start of the row. It may be nil.
}

// in returns the span's place in the row that starts at base.
func (s span) in(base reg.Register) operand.Mem {
	if s.offset == nil {
		return at(base, 0)
	}
	return at(base, 0).Idx(s.offset, 1)
}

// operand returns the vectors from m. They stay in memory where they can.
// The lanes beyond a partial one are 0.
func (s span) operand(m operand.Mem) vec {
	v := make(vec, s.count)
	for i := range v {
		v[i] = m.Offset(i * s.size())
	}
	if last := s.count - 1; s.partial != nil {
		r := s.fresh(1)[0]
		if s.masks {
			s.VMOVUPS_Z(v[last], s.partial[0], r)
		} else {
			s.VMASKMOVPS(v[last], s.partial[0], r)
		}
		v[last] = r
	}
	return v
}

// load is like operand, but leaves nothing in memory.
func (s span) load(m operand.Mem) vec {
	v := s.operand(m)
	for i, x := range v {
		if operand.IsMem(x) {
			v[i] = s.copies(1, vec{x})[0]
		}
	}
	return v
}

func (s span) store(m operand.Mem, v vec) {
	for i := range s.count {
		dst := m.Offset(i * s.size())
		switch {
		case s.partial == nil || i < s.count-1:
			s.VMOVUPS(v.at(i), dst)
		case s.masks:
			s.VMOVUPS(v.at(i), s.partial[0], dst)
		default:
			s.VMASKMOVPS(v.at(i), s.partial[0], dst)
		}
	}
}

// fetch brings the span at m into the second-level cache.
func (s span) fetch(m operand.Mem) {
	for offset := 0; offset < s.count*s.size(); offset += cacheLine {
		s.PREFETCHT1(m.Offset(offset))
	}
}

// fetchNear brings it into the first-level cache.
func (s span) fetchNear(m operand.Mem) {
	for offset := 0; offset < s.count*s.size(); offset += cacheLine {
		s.PREFETCHT0(m.Offset(offset))
	}
}

// padded returns x, a span of one vector if it is partial, with a constant beyond its end.
func (s span) padded(x vec, padding float64) vec {
	if s.partial == nil {
		return x
	}
	return s.replace(s.copies(1, s.constant(padding)), s.partial, x)
}

// sweep writes loops along a row of the given size: for spans of unroll vectors, then of one,
// and then for what is left.
func (g *gen) sweep(bytes operand.Op, unroll int, body func(span)) {
	offset := g.GP64()
	g.XORQ(offset, offset)
	for _, count := range slices.Compact([]int{unroll, 1}) {
		top := g.newLabel("span")
		test := g.newLabel("fits")
		end := g.GP64()
		g.JMP(test)
		g.Label(string(top))
		body(span{g, count, nil, offset})
		g.ADDQ(imm(count*g.size()), offset)
		g.Label(string(test))
		g.LEAQ(at(offset, count*g.size()), end)
		g.CMPQ(end, bytes)
		g.JLE(top)
	}
	left := g.word(offset)
	g.SUBQ(bytes, left)
	g.unless(g.JZ, func() { body(span{g, 1, g.firstLanes(left), offset}) })
}

// literal returns a Go composite literal with one element on each line.
func literal(typ string, elements []string) string {
	return typ + "{\n" + strings.Join(append(elements, "}"), ",\n")
}
