//go:build (amd64 || arm64) && !race

package simd

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

// An assembly lists the generated loops of one level.
type assembly struct {
	logLanes uint      // A vector has 1 << logLanes elements.
	gemm     tileTable // The microkernel for [Floats].
	// window holds the loop for a tile of r rows at index r-1. Each repeats down the rows.
	window    [windowOps][]func(*WindowArgs)
	depthwise map[DepthwiseKind]func(*DepthwiseArgs)
	planar    [PlanarChannels]func(*PlanarArgs)
	maps      [mapOps]func(*MapArgs)
	rows      [rowOps]func(*RowArgs)
	winograd  map[int]WinogradLoops
}

// level returns a level with the loops of asm, whose only microkernel is that for [Floats]. The
// narrow moves take columns in multiples of the granule.
func (asm *assembly) level(m moves, narrow narrowMoves, granule int) *Level {
	narrow.granule = granule
	l := &Level{
		Map: asm.maps, Row: asm.rows, Depthwise: asm.depthwise, Planar: asm.planar,
		Winograd: asm.winograd, moves: m, narrowMoves: narrow,
		arrays: vectorArrays,
	}
	l.Map[Sin] = periodic(asm.maps[Sin], math.Sin)
	l.Map[Cos] = periodic(asm.maps[Cos], math.Cos)
	for op, tiles := range asm.window {
		l.Window[op] = func(a *WindowArgs) { tileWindows(a, tiles) }
	}
	return l.With(asm.microkernel(Floats, &asm.gemm))
}

// generatedRows is the height of the tallest tile that the generator writes.
const generatedRows = 6

// A tileTable holds the generated loops of one microkernel. The loop for a tile of r rows by v
// vectors is at [r-1][v-1], and is nil if there is none. Each repeats down the rows.
type tileTable [generatedRows][8]func(*GemmArgs)

// microkernel returns the record of some tiles that have vectors as wide as those of asm.
func (asm *assembly) microkernel(f Format, table *tileTable) *Microkernel {
	var strips [generatedRows]int
	for i, tiles := range table {
		for v, tile := range tiles {
			if tile != nil {
				strips[i] = (v + 1) << asm.logLanes
			}
		}
	}
	logLanes := asm.logLanes
	return &Microkernel{
		Format:   f,
		TileRows: generatedRows,
		Strip:    func(rows int) int { return strips[min(rows, generatedRows)-1] },
		Loop:     func(a *GemmArgs) { table.multiply(a, logLanes) },
	}
}

// multiply cuts the rows into tiles of nearly equal height, since a low tile waits on its own sums.
// The first tiles have one row more than the rest.
func (table *tileTable) multiply(a *GemmArgs, logLanes uint) {
	table.multiplyIn(a, logLanes, (a.Rows+generatedRows-1)/generatedRows, generatedRows)
}

// multiplyIn is multiply, given the number of tiles and their greatest height.
func (table *tileTable) multiplyIn(a *GemmArgs, logLanes uint, tiles, tallest int) {
	vectors := (a.Cols-1)>>logLanes + 1
	height := tallest - 1           // That of the lower tiles.
	taller := a.Rows - height*tiles // The number of the others.
	for ; taller < 0; height-- {
		taller += tiles
	}
	a.aheadStep = aheadSteps[min(tiles, len(aheadSteps))-1]
	if taller > 0 {
		a.tiles = taller
		table[height][vectors-1](a)
	}
	if taller < tiles {
		a.tiles = tiles - taller
		table[height-1][vectors-1](a)
	}
}

// While the tiles of one call multiply, they fetch the next call's panel into the cache, each a part
// of it. aheadSteps[n-1] is the bytes that each of n tiles fetches for every four terms that it adds.
// One such step can cover at most two rows of the panel.
var aheadSteps = func() (steps [16]int) {
	const row = 4 * kernel.PanelWidth
	for i := range steps {
		steps[i] = min(2*row, (4*row+i)/(i+1))
	}
	return steps
}()

// tileWindows runs the tallest tile of a [WindowOp] down the rows, and then one tile for the rest.
func tileWindows(a *WindowArgs, tiles []func(*WindowArgs)) {
	if a.TapStride != 0 {
		tiles = tiles[:1]
	}
	rest := a.Rows % len(tiles)
	a.tiles = a.Rows / len(tiles)
	if a.tiles > 0 {
		tiles[len(tiles)-1](a)
	}
	a.tiles = 1
	if rest > 0 {
		tiles[rest-1](a)
	}
}

// periodic completes the loop for a sine or a cosine. That loop copies an argument that is too large
// for it, so any result above 2 in magnitude is such an argument, and goes to the exact function.
func periodic(loop func(*MapArgs), exact func(float64) float64) func(*MapArgs) {
	return func(a *MapArgs) {
		dst := a.Dst
		rows := a.Rows
		cols := a.Cols
		loop(a)
		for r := range rows {
			row := dst.row(r, cols)
			if !reachesTwo(row) {
				continue
			}
			for i, y := range row {
				if y*y > 4 {
					row[i] = float32(exact(float64(y)))
				}
			}
		}
	}
}

// reachesTwo reports whether an element is NaN, or at least 2 in magnitude. One bit of each says so.
func reachesTwo(row []float32) bool {
	const highestOfExponent = 1<<62 | 1<<30
	var bits uint64
	for ; len(row) >= 8; row = row[8:] {
		pairs := view.At[[4]uint64](view.Of(row))
		bits |= pairs[0] | pairs[1] | pairs[2] | pairs[3]
	}
	for _, y := range row {
		bits |= uint64(math.Float32bits(y))
	}
	return bits&highestOfExponent != 0
}
