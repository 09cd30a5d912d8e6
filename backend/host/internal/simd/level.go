// Package simd holds the host's inner loops, once for each level. A level is an instruction set,
// such as AVX2. The level "portable" is written in Go, and defines what the others compute.
//
// A loop takes one pointer, to its arguments, and may change them. It reads and writes exactly
// the elements that they describe, at any alignment. Strides count bytes, and the elements of a
// row are contiguous. The loop of a matrix product comes in a record, the [Microkernel], which
// also tells its caller how to cut the product.
//
// Each level has a file level_NAME.go, which builds it and registers it. The assembly that those
// files use is written by the program in the folder gen. Builds for the race detector leave the
// assembly out, because the detector cannot see what it reads and writes.
package simd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Level is the set of inner loops for one instruction set.
type Level struct {
	Name string

	Map    [mapOps]func(*MapArgs)
	Row    [rowOps]func(*RowArgs)
	Window [windowOps]func(*WindowArgs)
	// Depthwise has the loops that pay at this level, which may be none.
	Depthwise map[DepthwiseKind]func(*DepthwiseArgs)
	// Planar holds the loop for n channels at index n-1.
	Planar [PlanarChannels]func(*PlanarArgs)

	// Winograd holds the transforms for tiles of m by m results, where m is 2 or 4.
	Winograd map[int]WinogradLoops

	microkernels []*Microkernel // Of two for one format, the later counts.
	variants     []*Level
	arrays       arrayLoops
	wide         wideLoops
	moves
	narrowMoves
	blockLoops
}

// moves are the loops that only rearrange or convert. Memory bounds them, so levels share them.
type moves struct {
	// transpose takes extents that are multiples of [block]. It may be nil, as may the conversions.
	transpose              func(*MapArgs)
	fromFloat16, toFloat16 func(*MapArgs) // The columns are a multiple of [block].
	fromAlternate          func(*MapArgs) // Likewise. It copies every other element of each row of A.
	fromBFloat16           func(*MapArgs)
	// weave[n] merges n rows of A into the one of Dst, an element from each in turn, and unweave[n]
	// is its inverse. The n rows have at least a [block] of columns. Any may be nil.
	weave, unweave [mostStrands + 1]func(*MapArgs)
}

// A registration is a level that this build knows, whether or not this processor can run it.
type registration struct {
	name     string
	rank     int
	variants func() []*Level
}

// registered holds the levels by rising rank. Only init functions write it.
var registered []registration

// registerLevel adds a level. Of those that a processor can run, the one with the highest rank is
// its default.
//
// A level may have variants, whose microkernels use optional instructions such as VNNI. The given
// function returns those that this processor can run, from the slowest, or none if it lacks the level.
func registerLevel(name string, rank int, variants func() []*Level) {
	registered = append(registered, registration{name, rank, variants})
	slices.SortFunc(registered, func(a, b registration) int { return cmp.Compare(a.rank, b.rank) })
}

// Levels returns the fastest variant of each level that this processor can run, by rising rank.
func Levels() []*Level {
	var levels []*Level
	for _, r := range registered {
		variants := r.variants()
		for _, variant := range variants {
			variant.Name = r.name
			variant.variants = variants
		}
		if len(variants) > 0 {
			levels = append(levels, variants[len(variants)-1])
		}
	}
	return levels
}

// Variants returns each variant of l that this processor can run, from the slowest. Tests use it
// to run what the level would be on older processors.
func (l *Level) Variants() []*Level { return l.variants }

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
