// Package simd holds the float32 inner loops, once for each instruction-set level.
//
// A loop takes one pointer, to its arguments, and may change them. It reads and writes exactly
// the elements that they describe, at any alignment. Strides count bytes, and the elements of a
// row are contiguous. The assembly is written by the program in the folder gen.
package simd

import (
	"fmt"
	"strings"
)

// A Level is the set of inner loops for one instruction set.
type Level struct {
	Name string

	// Gemm multiplies a block of rows by one strip of columns.
	Gemm func(*GemmArgs)
	// Strip returns the most columns that Gemm takes with that many rows. Gemm also takes any
	// number up to Strip([TileRows]).
	Strip func(rows int) int

	Map    [mapOps]func(*MapArgs)
	Row    [rowOps]func(*RowArgs)
	Window [windowOps]func(*WindowArgs)
	// Depthwise has the loops that pay at this level, which may be none. A grouped one takes groups
	// of 2, 4 or 8 channels.
	Depthwise map[Comb]func(*DepthwiseArgs)

	// WinogradIn and WinogradOut are the transforms of F(4x4, 3x3).
	WinogradIn, WinogradOut func(*WinogradArgs)

	moves
	Narrow
}

// moves are the loops that only rearrange or convert. Memory bounds them, so levels share them.
type moves struct {
	// transpose takes extents that are multiples of [block]. It may be nil, as may the conversions.
	transpose              func(*MapArgs)
	fromFloat16, toFloat16 func(*MapArgs) // The columns are a multiple of [block].
	fromBFloat16           func(*MapArgs)
	// weave[n] merges n rows of A into the one of Dst, an element from each in turn, and unweave[n]
	// is its inverse. The n rows have at least a [block] of columns. Any may be nil.
	weave, unweave [mostStrands + 1]func(*MapArgs)
}

// Levels returns the levels that this processor can run, from the narrowest.
func Levels() []*Level {
	levels := append([]*Level{&portable}, native()...)
	for i, l := range levels {
		variants := l.Variants()
		levels[i] = variants[len(variants)-1]
	}
	return levels
}

// Choose returns the named level, or for "" the best one.
func Choose(name string) (*Level, error) {
	var chosen *Level
	var names []string
	for _, l := range Levels() {
		if name == l.Name || name == "" {
			chosen = l
		}
		names = append(names, l.Name)
	}
	if chosen == nil {
		return nil, fmt.Errorf("%q is not an instruction-set level of this processor, which has %s", name, strings.Join(names, ", "))
	}
	return chosen, nil
}
