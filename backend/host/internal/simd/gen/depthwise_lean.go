package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A leanDepthwise is a [depthwiseLoop] for AVX2, which has the registers for only one vector of each pixel.
// Decoding then bounds the loop, so this one spends fewer instructions on addresses and on the edges of the image.
type leanDepthwise struct {
	depthwiseLoop
	step    reg.Register // From one pixel of the data to the next.
	present reg.Register // Bit i says that pixel i of the reach is not padding.
}

func (c leanDepthwise) write() {
	c.step = c.word(c.field("SrcStep"))
	c.present = c.findPresent()
	bytes := c.AllocLocal(8)
	c.MOVQ(c.bytes("Cols"), bytes)
	// Only the outermost pixels are padding, unless the strip is narrow or the padding is wide.
	inner := 0
	for i := c.taps / 2; i < c.reach()-c.taps/2-c.pace; i++ {
		inner |= 1 << i
	}
	narrow, end := c.newLabel("narrow"), c.newLabel("end")
	missing := c.word(c.present)
	c.NOTQ(missing)
	c.TESTQ(operand.I32(inner), missing)
	c.JNZ(narrow)
	c.lines(bytes, inner)
	c.JMP(end)
	c.Label(string(narrow))
	c.lines(bytes, 0)
	c.Label(string(end))
}

func (c leanDepthwise) findPresent() reg.Register {
	present, x := c.word(imm(0)), c.GP64()
	c.IMUL3Q(operand.U32(c.reach()), c.step, x)
	c.ADDQ(c.field("X"), x)
	c.repeat("pixel", c.word(imm(c.reach())), func() {
		c.SUBQ(c.step, x)
		c.CMPQ(x, c.field("Width"))
		c.ADCQ(present, present)
	})
	return present
}

// lines writes the whole loop, for the case that the pixels whose bits are set in known are present.
func (c leanDepthwise) lines(bytes operand.Mem, known int) {
	c.repeat("line", c.field("Lines"), func() {
		c.sweep(bytes, 1, func(s span) {
			if c.onBytes && s.partial != nil {
				return
			}
			sums := c.startLean(s)
			line := c.eachTapLine(s, func(line, weights reg.Register) { c.addLine(s, sums, line, weights, known) }, c.field("X"))
			c.clampFinite(sums)
			c.eachPixel(s, sums, func(sum vec, dst reg.Register) { s.store(at(dst, 0), sum) })
			if !c.onBytes { // Those are few enough to be in the cache.
				c.TESTQ(operand.I32(c.size()), s.offset) // Two vectors share a line of the cache.
				c.unless(c.JNZ, func() { c.fetchNext(s, line) })
			}
		})
		c.ADDQ(imm(c.pace), c.field("Y"))
		c.skip("Dst", 1)
	})
}

// startLean is like [depthwiseLoop.start], but clears the sums only where it resumes.
func (c leanDepthwise) startLean(s span) []vec {
	sums := make([]vec, depthwisePixels)
	bias := c.word(c.field("Bias"))
	resume, end := c.newLabel("resume"), c.newLabel("started")
	c.TESTQ(bias, bias)
	c.JZ(resume)
	for i := range sums {
		sums[i] = s.load(s.in(bias))
	}
	c.JMP(end)
	c.Label(string(resume))
	for _, sum := range sums {
		c.into(sum, c.VXORPS, sum, sum)
	}
	c.eachPixel(s, sums, func(sum vec, dst reg.Register) { c.into(sum, c.VMOVUPS, s.operand(at(dst, 0))) })
	c.Label(string(end))
	return sums
}

// addLine takes in one line of the window, for each channel of a group.
func (c leanDepthwise) addLine(s span, sums []vec, line, weights reg.Register, known int) {
	if !c.grouped {
		taps := c.tapWeights(s, c.word(weights))
		c.add(sums, c.word(line), taps, known, func(src operand.Mem) vec { return c.loadPixel(s, src) })
		return
	}
	// A group that fills a vector needs a broadcast, and any other lies within one half of it.
	end := c.newLabel("added")
	if s.partial == nil {
		c.CMPQ(c.field("Group"), imm(c.lanes))
		c.unless(c.JNE, func() {
			member, own := c.word(imm(0)), c.word(weights)
			top := c.newLabel("member")
			c.Label(string(top))
			taps := c.tapWeights(s, c.word(own))
			first := c.GP64()
			c.LEAQ(at(line, 0).Idx(member, 4), first)
			c.add(sums, first, taps, known, c.broadcast)
			c.ADDQ(c.field("MemberStep"), own)
			c.INCQ(member)
			c.CMPQ(member, imm(c.lanes))
			c.JL(top)
			c.JMP(end)
		})
	}
	c.eachMember(weights, func(weights reg.Register, member vec) {
		taps := c.tapWeights(s, weights)
		c.add(sums, c.word(line), taps, known, func(src operand.Mem) vec {
			pixel := s.load(src)
			return c.into(pixel, c.VPERMILPS, pixel, member)
		})
	})
	c.Label(string(end))
}

// add adds each pixel of a line to the sums that it is under. It changes the register.
func (c leanDepthwise) add(sums []vec, first reg.Register, weights []vec, known int, load func(operand.Mem) vec) {
	c.alongLine(first, func(i int, src operand.Mem) {
		multiply := func() { c.addPixel(sums, i, load(src), weights) }
		switch {
		case i%c.pace >= c.taps: // It lies between two windows.
		case known>>i&1 == 1:
			multiply()
		default:
			c.TESTQ(operand.I32(1<<i), c.present)
			c.unless(c.JZ, multiply)
		}
	})
}

// alongLine gives the place of each pixel of the reach. It changes the register.
func (c leanDepthwise) alongLine(first reg.Register, body func(i int, pixel operand.Mem)) {
	for i := range c.reach() {
		if i > 2 && i%2 == 1 {
			c.LEAQ(at(first, 0).Idx(c.step, 2), first)
		}
		if i == 0 {
			body(i, at(first, 0))
		} else {
			body(i, at(first, 0).Idx(c.step, uint8(2-i%2)))
		}
	}
}

// fetchNext asks for what the next line of windows adds, which starts at line, and for its results.
func (c leanDepthwise) fetchNext(s span, line reg.Register) {
	for range c.pace {
		c.alongLine(c.word(line), func(_ int, pixel operand.Mem) { s.fetchNear(pixel) })
		c.ADDQ(c.stride("Src"), line)
	}
	below, step := c.word(c.field("Dst")), c.word(c.field("DstStep"))
	c.ADDQ(c.stride("Dst"), below)
	c.ADDQ(s.offset, below)
	for range depthwisePixels / 2 {
		s.fetchNear(at(below, 0))
		s.fetchNear(at(below, 0).Idx(step, 1))
		c.LEAQ(at(below, 0).Idx(step, 2), below)
	}
}
