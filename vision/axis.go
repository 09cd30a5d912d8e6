package vision

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/tensor"
)

// vector is the most floats in a vector of any processor, and those in a line of its cache.
const vector = 16

// An axis says how one axis of the image is resized, and which part of the result is wanted.
type axis struct {
	from, to     int // Its length, before and after.
	first, count int // The part of the resized axis that lies in the tensor.
	mirrored     bool
	tile         int // The length of a tile.
}

// cut chooses the length of a tile. It should read about so many pixels of the image, and be a multiple of
// a vector, unless the image shrinks so much that it would then read too many.
func (a *axis) cut(reads int) {
	const longest, mostReads = 256, 1024
	scale := float64(a.from) / float64(a.to)
	length := min(int(float64(reads)/scale)/vector*vector, longest)
	if length == 0 {
		length = max(min(int(mostReads/scale), vector), 1)
	}
	a.tile = min(length, ceilDiv(a.count, vector)*vector)
}

func (a *axis) tiles() int { return ceilDiv(a.count, a.tile) }

// A table holds the taps of one plane along one axis, tile by tile, as kernel.resample takes them. All
// its tiles have one shape, so that the program is bound only once.
type table struct {
	key   tableKey
	reads int // The most samples that any tile reads, rounded up to whole vectors.
	tiles []tableTile
}

type tableTile struct {
	first, count       int // The samples that it reads.
	positions, weights *tensor.Tensor
}

// A tableKey is all that a table depends on.
type tableKey struct {
	axis     axis
	filter   Filter
	sampling sampling
}

// recentTables holds the latest few, since the next image is often of the same size.
var recentTables struct {
	tables [8]atomic.Pointer[table]
	added  atomic.Uint32
}

func tableFor(key tableKey) *table {
	for i := range recentTables.tables {
		if t := recentTables.tables[i].Load(); t != nil && t.key == key {
			return t
		}
	}
	t := newTable(key)
	recentTables.tables[recentTables.added.Add(1)%uint32(len(recentTables.tables))].Store(t)
	return t
}

func newTable(key tableKey) *table {
	a := key.axis
	pixels := make([][]tap, a.count)
	width := 0
	var taps []tap
	for i := range pixels {
		taps = key.filter.taps(taps[:0], a.first+i, a.from, a.to)
		if a.mirrored {
			for j := range taps {
				taps[j].position = a.from - 1 - taps[j].position
			}
			slices.Reverse(taps)
		}
		pixels[i] = key.sampling.samples(taps)
		width = max(width, len(pixels[i]))
	}
	t := &table{key: key}
	for part := range slices.Chunk(pixels, a.tile) {
		tile := newTableTile(part, a.tile, width)
		t.tiles = append(t.tiles, tile)
		t.reads = max(t.reads, ceilDiv(tile.count, vector)*vector)
	}
	return t
}

// newTableTile pads the taps of some pixels, with weights of 0, to a length and a width.
func newTableTile(pixels [][]tap, length, width int) tableTile {
	first, last := math.MaxInt, 0
	for _, taps := range pixels {
		first = min(first, taps[0].position)
		last = max(last, taps[len(taps)-1].position)
	}
	positions, weights := make([]int64, length*width), make([]float32, length*width)
	for i, taps := range pixels {
		for j, t := range taps {
			positions[i*width+j] = int64(t.position - first)
			weights[i*width+j] = float32(t.weight)
		}
	}
	tile := tableTile{first: first, count: last + 1 - first}
	tile.positions, _ = tensor.New(positions, length, width) // The lengths agree.
	tile.weights, _ = tensor.New(weights, length, width)
	return tile
}

// A sampling says how a plane's samples lie along an axis. Those of a JPEG's colour often serve several pixels.
type sampling struct {
	pixels int // For each sample.
	origin int // The coordinate of the first pixel.
	length int // Of the axis, in pixels.
}

// samples returns the taps on samples that are equal to some on pixels. Where a sample serves two
// pixels, each is three parts that and one part its nearer neighbour, as when libjpeg decodes.
func (s sampling) samples(taps []tap) []tap {
	if s.pixels == 1 {
		return slices.Clone(taps)
	}
	sampleOf := func(position int) int {
		return (s.origin+max(min(position, s.length-1), 0))/s.pixels - s.origin/s.pixels
	}
	first := sampleOf(taps[0].position - 1)
	samples := make([]tap, sampleOf(taps[len(taps)-1].position+1)+1-first)
	for i := range samples {
		samples[i].position = first + i
	}
	for _, t := range taps {
		neighbour := t.position
		if s.pixels == 2 {
			neighbour += (s.origin+t.position)&1*2 - 1
		}
		samples[sampleOf(t.position)-first].weight += 0.75 * t.weight
		samples[sampleOf(neighbour)-first].weight += 0.25 * t.weight
	}
	return slices.DeleteFunc(samples, func(t tap) bool { return t.weight == 0 })
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
