package simd

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
)

// A tileLine holds a line or a column of a tile, from its start.
type tileLine = [WinogradIn]float32

// A squareTransform is one of Winograd's algorithms for a window of 3 by 3.
type squareTransform struct {
	side    int // Of a tile of the data.
	in, out func(tileLine) tileLine
}

var smallTiles = squareTransform{
	side: 4,
	in:   func(d tileLine) tileLine { return tileLine{d[2] - d[0], d[1] + d[2], d[2] - d[1], d[3] - d[1]} },
	out:  func(m tileLine) tileLine { return tileLine{m[0] + m[1] + m[2], m[1] - m[2] + m[3]} },
}

var largeTiles = squareTransform{
	side: WinogradIn,
	in: func(d tileLine) tileLine {
		p := d[4] - 4*d[2]
		q := d[3] - 4*d[1]
		r := d[4] - d[2]
		s := d[3] - d[1]
		return tileLine{r + 4*(d[0]-d[2]), p + q, p - q, r + 2*s, r - 2*s, d[5] - d[3] - 4*s}
	},
	out: func(m tileLine) tileLine {
		p := m[1] + m[2]
		q := m[1] - m[2]
		r := m[3] + m[4]
		s := m[3] - m[4]
		return tileLine{m[0] + p + r, q + 2*s, p + 4*r, q + 8*s + m[5]}
	},
}

func (t squareTransform) transformIn(a *WinogradArgs) {
	t.measure(a)
	for n := range a.Tiles * a.Cols {
		tile, c := n/a.Cols, n%a.Cols
		var lines [WinogradIn]tileLine
		for y := range t.side {
			for x := range t.side {
				lines[y][x] = *element(a.Pixels[y*t.side+x].Plus(tile*a.PixelStep), c)
			}
			lines[y] = t.in(lines[y])
		}
		for x := range t.side {
			points := t.in(column(&lines, x))
			for y, point := range points[:t.side] {
				*element(a.Points.From(y*t.side+x, 0).Addr.Plus(tile*a.PointStep), c) = point
			}
		}
	}
}

// measure writes the energies.
func (t squareTransform) measure(a *WinogradArgs) {
	for tile := range a.Tiles {
		energyOf := func(pixel view.Addr) (sum float32) {
			for _, x := range view.Slice[float32](pixel.Plus(tile*a.PixelStep), a.Cols) {
				sum += x * x
			}
			return sum
		}
		energy := Energy{Least: float32(math.Inf(1))}
		for _, pixel := range a.Pixels[:t.side*t.side] {
			energy.Total += energyOf(pixel)
		}
		for _, core := range a.Cores {
			energy.Least = min(energy.Least, energyOf(core))
		}
		view.Slice[Energy](a.Energies, a.Tiles)[tile] = energy
	}
}

func (t squareTransform) transformOut(a *WinogradArgs) {
	results := t.side - 2
	for n := range a.Tiles * a.Cols {
		tile, c := n/a.Cols, n%a.Cols
		var lines [WinogradIn]tileLine
		for y := range t.side {
			for x := range t.side {
				lines[y][x] = *element(a.Points.From(y*t.side+x, 0).Addr.Plus(tile*a.PointStep), c)
			}
			lines[y] = t.out(lines[y])
		}
		for x := range results {
			values := t.out(column(&lines, x))
			for y, value := range values[:results] {
				i := y*results + x
				addend := *element(a.Addends[i].Plus(tile*a.AddendStep), c)
				*element(a.Pixels[i].Plus(tile*a.PixelStep), c) = a.clamp(value + *element(a.Bias, c) + addend)
			}
		}
	}
}

func column(lines *[WinogradIn]tileLine, x int) (c tileLine) {
	for y := range c {
		c[y] = lines[y][x]
	}
	return c
}
