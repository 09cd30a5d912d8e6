package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	depthwisePixels = 8
	largestGroup    = 8
)

// A depthwiseLoop is a depthwise convolution with the given taps in a line of its window. It loads
// each pixel once, and adds it to all the results of a line that it is under.
type depthwiseLoop struct {
	*gen
	taps, pace int
	grouped    bool
	onBytes    bool // The data is uint8.
}

func (g *gen) depthwises() string {
	var table []string
	for stride := 1; stride <= 2; stride++ {
		for taps := 1; taps <= 5 || taps == 7 && g.registers > 16; taps += 2 {
			table = append(table, depthwiseLoop{gen: g, taps: taps, pace: stride}.entry("depthwise"))
			if taps <= 5 {
				table = append(table, depthwiseLoop{gen: g, taps: taps, pace: stride, onBytes: true}.entry("depthwiseBytes"))
			}
		}
		if g.lanes >= largestGroup {
			table = append(table, depthwiseLoop{gen: g, taps: 3, pace: stride, grouped: true}.entry("grouped"))
		}
	}
	return literal("map[DepthwiseKind]func(*DepthwiseArgs)", table)
}

// entry writes the loop, and returns its entry in the table.
func (c depthwiseLoop) entry(name string) string {
	write := c.write
	if c.name == "AVX2" {
		write = leanDepthwise{depthwiseLoop: c}.write
	}
	name = c.function(fmt.Sprintf("%s%dBy%d", name, c.taps, c.pace), "DepthwiseArgs", write)
	return fmt.Sprintf("{%d, %d, %t, %t}: %s", c.taps, c.pace, c.grouped, c.onBytes, name)
}

// reach is the number of pixels under a line of windows.
func (c depthwiseLoop) reach() int { return (depthwisePixels-1)*c.pace + c.taps }

func (c depthwiseLoop) write() {
	unroll := 1
	if 2*(depthwisePixels+c.taps+1) <= c.registers {
		unroll = 2
	}
	bytes := c.AllocLocal(8)
	step := c.word(c.field("SrcStep"))
	width := c.word(c.field("Width"))
	c.MOVQ(c.bytes("Cols"), bytes)
	c.repeat("line", c.field("Lines"), func() {
		c.sweep(bytes, unroll, func(s span) {
			if c.onBytes && s.partial != nil && !c.masks {
				return
			}
			sums := c.start(s)
			line := c.eachTapLine(s, func(line, weights reg.Register) {
				c.eachMember(weights, func(weights reg.Register, member vec) { c.add(s, sums, line, weights, step, width, member) })
			})
			if !c.onBytes { // They are few enough to be in the cache.
				c.fetchLines(s, line, step)
			}
			c.store(s, sums)
		})
		c.ADDQ(imm(c.pace), c.field("Y"))
		c.skip("Dst", 1)
	})
}

// eachTapLine writes a loop over the lines of the window that are not padding. It gives body the span's place in
// the line of the data, with the given offsets added, and in the weights. It returns the place in the line after the last.
func (c depthwiseLoop) eachTapLine(s span, body func(line, weights reg.Register), offsets ...operand.Mem) reg.Register {
	y := c.word(c.field("Y"))
	line := c.word(c.field("Y"))
	weights := c.word(c.field("Weights"))
	c.IMULQ(c.stride("Src"), line)
	c.ADDQ(c.field("Src"), line)
	for _, offset := range offsets {
		c.ADDQ(offset, line)
	}
	if c.onBytes {
		c.LEAQ(s.narrowIn(line), line)
	} else {
		c.ADDQ(s.offset, line)
	}
	c.ADDQ(s.offset, weights)
	c.repeat("taps", c.word(c.field("Taps")), func() {
		c.CMPQ(y, c.field("Height"))
		c.unless(c.JCC, func() { body(line, weights) })
		c.INCQ(y)
		c.ADDQ(c.stride("Src"), line)
		c.ADDQ(c.stride("Weights"), weights)
	})
	return line
}

// start returns the sums as they are before any tap.
func (c depthwiseLoop) start(s span) []vec {
	sums := make([]vec, depthwisePixels)
	bias := c.word(c.field("Bias"))
	resume := c.newLabel("resume")
	end := c.newLabel("started")
	for i := range sums {
		sums[i] = c.zeros(s.count)
	}
	c.TESTQ(bias, bias)
	c.JZ(resume)
	c.into(slices.Concat(sums...), c.VMOVUPS, s.load(s.in(bias)))
	c.JMP(end)
	c.Label(string(resume))
	c.eachPixel(s, sums, func(sum vec, dst reg.Register) { c.into(sum, c.VMOVUPS, s.operand(at(dst, 0))) })
	c.Label(string(end))
	return sums
}

// eachMember writes body once for each channel of a group. It gives it the weights, which it may
// change, and for each lane the lane of that channel. Without groups there is no such vector.
func (c depthwiseLoop) eachMember(weights reg.Register, body func(weights reg.Register, member vec)) {
	if !c.grouped {
		body(c.word(weights), nil)
		return
	}
	lanes := make([]uint32, c.lanes)
	for i := range lanes {
		lanes[i] = uint32(i)
	}
	member := c.do(c.VPSUBD, c.zeros(1), c.broadcast(c.field("Group")))
	c.into(member, c.VANDPS, member, vec{c.table("lanes", lanes)})
	own := c.word(weights)
	c.repeat("member", c.word(c.field("Group")), func() {
		body(c.word(own), member)
		c.ADDQ(c.field("MemberStep"), own)
		c.into(member, c.VPSUBD, member, c.bits(0xffffffff))
	})
}

// add takes in one line of the window.
func (c depthwiseLoop) add(s span, sums []vec, line, weight, step, width reg.Register, member vec) {
	weights := c.tapWeights(s, weight)
	x := c.word(c.field("X"))
	for i := range c.reach() {
		if i%c.pace >= c.taps { // It lies between two windows.
			c.ADDQ(step, x)
			continue
		}
		c.CMPQ(x, width)
		c.unless(c.JCC, func() {
			pixel := c.loadPixel(s, at(line, 0).Idx(x, 1))
			if member != nil {
				c.into(pixel, c.VPERMPS, member, pixel)
			}
			c.addPixel(sums, i, pixel, weights)
		})
		c.ADDQ(step, x)
	}
}

// tapWeights loads the weights of one line of the window. It changes the register.
func (c depthwiseLoop) tapWeights(s span, weight reg.Register) (weights []vec) {
	for range c.taps {
		weights = append(weights, s.load(at(weight, 0)))
		c.ADDQ(c.field("WeightStep"), weight)
	}
	return weights
}

// addPixel adds pixel i of the reach to each sum that it is under.
func (c depthwiseLoop) addPixel(sums []vec, i int, pixel vec, weights []vec) {
	for p, sum := range sums {
		if tap := i - p*c.pace; 0 <= tap && tap < c.taps {
			c.into(sum, c.VFMADD231PS, pixel, weights[tap])
		}
	}
}

func (c depthwiseLoop) loadPixel(s span, src operand.Mem) vec {
	if c.onBytes {
		return s.loadBytes(src, c.VPMOVZXBD)
	}
	return s.load(src)
}

// fetchLines asks for what the next line of windows adds, which starts at line.
func (c depthwiseLoop) fetchLines(s span, line, step reg.Register) {
	c.ADDQ(c.field("X"), line)
	for range c.pace {
		pixel := c.word(line)
		for range c.reach() {
			s.fetchNear(at(pixel, 0))
			c.ADDQ(step, pixel)
		}
		c.ADDQ(c.stride("Src"), line)
	}
}

func (c depthwiseLoop) store(s span, sums []vec) {
	c.bound(slices.Concat(sums...))
	below := c.word(c.stride("Dst"))
	c.eachPixel(s, sums, func(sum vec, dst reg.Register) {
		s.store(at(dst, 0), sum)
		s.fetchNear(at(dst, 0).Idx(below, 1))
	})
}

// eachPixel writes body for each of the sums that is wanted, given its place in Dst.
func (c depthwiseLoop) eachPixel(s span, sums []vec, body func(sum vec, dst reg.Register)) {
	dst := c.word(c.field("Dst"))
	left := c.word(c.field("Pixels"))
	end := c.newLabel("pixels")
	c.ADDQ(s.offset, dst)
	for _, sum := range sums {
		body(sum, dst)
		c.ADDQ(c.field("DstStep"), dst)
		c.DECQ(left)
		c.JZ(end)
	}
	c.Label(string(end))
}
