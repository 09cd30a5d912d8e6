package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// A whole number below exactLimit in magnitude, added to the float64 exactShift, lies in its low bits
// as a two's complement. That converts between int64 and float64, for which AVX2 has no instruction.
const (
	exactLimit = 1 << 51
	exactShift = 3 * exactLimit
)

// conversions writes the casts among the common dtypes, and returns their entries in the table.
func (g *gen) conversions() []string {
	var table []string
	for _, from := range []element{u8, i8, i16, i32, u32, i64, u64, f32, f64} {
		for _, to := range []element{boolean, u8, i8, i32, i64, u64, f32, f64} {
			if from.size == to.size && from.float == to.float && to != boolean {
				continue // No bit changes, so nothing need run.
			}
			widest := max(from.size, to.size, 4)
			if from == u32 && to.float { // It is converted as an int64.
				widest = i64.size
			}
			loop := g.arrayLoop("convert"+from.name+"To"+to.name, vectorBytes/widest, 1, func(s arrayStep) { s.convert(from, to) })
			table = append(table, fmt.Sprintf("{tensor.%s, tensor.%s}: %s", from.name, to.name, loop))
		}
	}
	return table
}

func (s arrayStep) convert(from, to element) {
	switch {
	case to == boolean && from.float:
		s.storeBools(s.compareFloats(from, notEqual, s.load("a", from), s.repeated(from, 0)))
	case to == boolean:
		s.storeBools(s.not(s.equal(s.lane(), s.loadIntegers("a", from), s.repeated(from, 0))))
	case !from.float && !to.float:
		s.storeIntegers(s.loadIntegers("a", from), to)
	case s.lane() == i64:
		s.storeFloat64(s.loadFloat64("a", from), to)
	case to.float:
		s.VMOVUPS(s.do(s.VCVTDQ2PS, s.loadIntegers("a", from))[0], s.at("dst", to))
	default:
		x := s.load("a", from)
		s.require(s.compareFloats(f32, less, s.abs(x), s.constant(1<<31)))
		s.storeIntegers(s.do(s.VCVTTPS2DQ, x), to)
	}
}

// lane returns the signed integer that is as wide as each of the step's lanes.
func (s arrayStep) lane() element { return map[int]element{32: i8, 16: i16, 8: i32, 4: i64}[s.lanes] }

// loadIntegers extends each element to the width of a lane.
func (s arrayStep) loadIntegers(field string, e element) vec {
	type sizes struct{ from, to int }
	extensions := map[sizes][2]instruction{ // Without a sign, and with one.
		{1, 2}: {s.VPMOVZXBW, s.VPMOVSXBW}, {1, 4}: {s.VPMOVZXBD, s.VPMOVSXBD}, {1, 8}: {s.VPMOVZXBQ, s.VPMOVSXBQ},
		{2, 4}: {s.VPMOVZXWD, s.VPMOVSXWD}, {2, 8}: {s.VPMOVZXWQ, s.VPMOVSXWQ}, {4, 8}: {s.VPMOVZXDQ, s.VPMOVSXDQ},
	}
	extension, narrower := extensions[sizes{e.size, s.lane().size}]
	switch {
	case !narrower:
		return s.load(field, e)
	case e.signed:
		return s.do(extension[1], vec{s.at(field, e)})
	}
	return s.do(extension[0], vec{s.at(field, e)})
}

// storeIntegers stores the low bytes of each lane, which has 4 or 8. It overwrites x.
func (s arrayStep) storeIntegers(x vec, e element) {
	dst := s.at("dst", e)
	switch {
	case e.size == s.lane().size:
		s.VMOVUPS(x[0], dst)
	case s.lane() == i32:
		s.storeLow(dst, x[0], e.size)
	default:
		words := lowHalf(s.do(s.VPERMQ, s.do(s.VPSHUFD, x, immediate(0x08)), immediate(0x08)))[0]
		if e.size == 4 {
			s.VMOVUPS(words, dst)
			return
		}
		s.VPSHUFB(s.repeated(u32, 0x0c080400)[0], words, words)
		s.VPEXTRD(operand.U8(0), words, dst)
	}
}

// loadFloat64 gives the exact value of each of four elements.
func (s arrayStep) loadFloat64(field string, e element) vec {
	switch e {
	case f64:
		return s.load(field, e)
	case f32:
		return s.do(s.VCVTPS2PD, vec{s.at(field, e)})
	case i32:
		return s.do(s.VCVTDQ2PD, vec{s.at(field, e)})
	}
	x := s.loadIntegers(field, e)
	switch e {
	case i64:
		s.require(s.greater(u64, s.inRegister(s.repeated(u64, 2*exactLimit)), s.do(s.VPADDQ, x, s.repeated(u64, exactLimit))))
	case u64:
		s.require(s.greater(u64, s.inRegister(s.repeated(u64, exactLimit)), x))
	}
	return s.do(s.VSUBPD, s.do(s.VPADDQ, x, s.double(exactShift)), s.double(exactShift))
}

// storeFloat64 casts four numbers to elements.
func (s arrayStep) storeFloat64(x vec, e element) {
	switch e {
	case f64:
		s.VMOVUPS(x[0], s.at("dst", e))
	case f32:
		narrow := lowHalf(s.fresh(1))[0]
		s.VCVTPD2PSY(x[0], narrow)
		s.VMOVUPS(narrow, s.at("dst", e))
	default:
		s.requireBelow(x, exactLimit)
		s.storeIntegers(s.do(s.VPSUBQ, s.do(s.VADDPD, s.roundFloat64(x, towardZero), s.double(exactShift)), s.double(exactShift)), e)
	}
}

func (g *gen) absFloat64(x vec) vec { return g.do(g.VANDPS, x, g.repeated(f64, math.MaxInt64)) }

// requireBelow leaves the loop unless every float64 is less than the limit in magnitude, as NaN is not.
func (s arrayStep) requireBelow(x vec, limit float64) {
	s.require(s.compareFloats(f64, less, s.absFloat64(x), s.double(limit)))
}
