//go:build (amd64 || arm64) && !race

package simd

import (
	"math"

	"github.com/tenon/tenon/kernel"
)

// An assembly lists the generated loops of one level.
type assembly struct {
	logLanes uint // A vector has 1 << logLanes elements.
	// gemm holds a tile by its rows and its vectors, less one each. It repeats down the rows.
	gemm [TileRows][8]func(*GemmArgs)
	// window holds a tile by its rows, less one. It repeats likewise.
	window                  [windowOps][]func(*WindowArgs)
	depthwise               map[Comb]func(*DepthwiseArgs)
	maps                    [mapOps]func(*MapArgs)
	rows                    [rowOps]func(*RowArgs)
	winogradIn, winogradOut func(*WinogradArgs)
}

func (asm *assembly) level(name string, m moves) *Level {
	l := &Level{
		Name: name, Gemm: asm.multiply, Map: asm.maps, Row: asm.rows, Depthwise: asm.depthwise,
		WinogradIn: asm.winogradIn, WinogradOut: asm.winogradOut, moves: m,
	}
	l.Map[Sin], l.Map[Cos] = periodic(asm.maps[Sin], math.Sin), periodic(asm.maps[Cos], math.Cos)
	var strips [TileRows]int
	for i := range strips {
		for v, tile := range asm.gemm[i] {
			if tile != nil {
				strips[i] = (v + 1) << asm.logLanes
			}
		}
	}
	l.Strip = func(rows int) int { return strips[min(rows, TileRows)-1] }
	for op, tiles := range asm.window {
		l.Window[op] = func(a *WindowArgs) { slide(a, tiles) }
	}
	return l
}

// multiply cuts the rows into tiles of nearly equal height, since a low one waits on its own sums.
func (asm *assembly) multiply(a *GemmArgs) {
	tiles, vectors := (a.Rows+TileRows-1)/TileRows, (a.Cols-1)>>asm.logLanes+1
	height, taller := TileRows-1, a.Rows-(TileRows-1)*tiles
	for ; taller < 0; height-- {
		taller += tiles
	}
	a.aheadStep = aheadSteps[min(tiles, len(aheadSteps))-1]
	if a.tiles = taller; taller > 0 {
		asm.gemm[height][vectors-1](a)
	}
	if a.tiles = tiles - taller; a.tiles > 0 {
		asm.gemm[height-1][vectors-1](a)
	}
}

// aheadSteps gives, by the number of tiles, how far to fetch ahead for every four rows of a panel,
// so that between them the tiles cover it once. One step can cover only two rows.
var aheadSteps = func() (steps [16]int) {
	const row = 4 * kernel.PanelWidth
	for i := range steps {
		steps[i] = min(2*row, (4*row+i)/(i+1))
	}
	return steps
}()

func slide(a *WindowArgs, tiles []func(*WindowArgs)) {
	if a.TapStride != 0 {
		tiles = tiles[:1]
	}
	rest := a.Rows % len(tiles)
	if a.tiles = a.Rows / len(tiles); a.tiles > 0 {
		tiles[len(tiles)-1](a)
	}
	if a.tiles = 1; rest > 0 {
		tiles[rest-1](a)
	}
}

// periodic completes a loop that leaves as they are the arguments that are too large to reduce.
func periodic(loop func(*MapArgs), exact func(float64) float64) func(*MapArgs) {
	return func(a *MapArgs) {
		dst, rows, cols := a.Dst, a.Rows, a.Cols
		loop(a)
		for r := range rows {
			row := dst.row(r, cols)
			for i, y := range row {
				if y*y > 4 {
					row[i] = float32(exact(float64(y)))
				}
			}
		}
	}
}

// narrow returns the loops that use the given tiles, which have the shapes of those of asm.
func (asm assembly) narrow(pairs, quads, halves [TileRows][8]func(*GemmArgs), moves narrowMoves, granule int) Narrow {
	ofPairs, ofQuads, ofHalves := asm, asm, asm
	ofPairs.gemm, ofQuads.gemm, ofHalves.gemm, moves.granule = pairs, quads, halves, granule
	return Narrow{ofPairs.multiply, ofQuads.multiply, ofHalves.multiply, moves}
}
