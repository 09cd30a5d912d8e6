// Package winograd builds the matrices of the fast convolution algorithms that
// packings name.
//
// The algorithm F(m, r) computes a tile of m results of a convolution whose
// window has r taps. It takes m + r - 1 multiplications, where the direct
// method takes m * r. A convolution is a product of polynomials, and a product
// can be found by evaluating both factors at a few points, multiplying at each,
// and interpolating. So for a window g and data d, the results are
//
//	Out * ((Weights * g) ⊙ (In * d))
//
// where ⊙ multiplies element by element. The literature calls these three
// matrices Aᵀ, G and Bᵀ.
package winograd

import "slices"

// A Transform is the algorithm F(Results, Taps), along one axis or two.
type Transform struct {
	Axes, Taps, Results int
	Points              int // Results + Taps - 1, which is also the data that a tile reads.

	Weights [][]float64 // Points by Taps.
	In      [][]float64 // Points by Points.
	Out     [][]float64 // Results by Points.
}

var transforms = map[string]*Transform{
	"winograd4x3.v1":      build(2, 3, 6),
	"winograd2x3.v1":      build(2, 3, 4),
	"winograd6x3.line.v1": build(1, 3, 8),
	"winograd4x5.line.v1": build(1, 5, 8),
	"winograd2x7.line.v1": build(1, 7, 8),
}

// Of returns the transform of a packing, or nil if it has none.
func Of[P ~string](packing P) *Transform { return transforms[string(packing)] }

// build uses the first of 0, ±1, ±2 and ±1/2 as points, and infinity as the last.
func build(axes, taps, points int) *Transform {
	t := &Transform{Axes: axes, Taps: taps, Results: points - taps + 1, Points: points}
	finite := []float64{0, 1, -1, 2, -2, 0.5, -0.5}[:points-1]
	t.Out = make([][]float64, t.Results)
	for i, a := range finite {
		others := slices.Concat(finite[:i], finite[i+1:])
		scale := 1.0
		for _, b := range others {
			scale *= a - b
		}
		t.add(powers(1/scale, a, taps), append(withRoots(others), 0), powers(1, a, t.Results))
	}
	t.add(leading(taps), withRoots(finite), leading(t.Results))
	return t
}

func (t *Transform) add(weights, in, out []float64) {
	t.Weights, t.In = append(t.Weights, weights), append(t.In, in)
	for j, x := range out {
		t.Out[j] = append(t.Out[j], x)
	}
}

// powers returns the row that evaluates a polynomial of n coefficients at a, and scales it.
func powers(scale, a float64, n int) []float64 {
	row := make([]float64, n)
	for j := range row {
		row[j] = scale
		scale *= a
	}
	return row
}

// leading returns the row that picks the last of n coefficients.
func leading(n int) []float64 { return append(make([]float64, n-1), 1) }

// withRoots returns the coefficients of the monic polynomial that has the given roots.
func withRoots(roots []float64) []float64 {
	p := []float64{1}
	for _, a := range roots {
		p = slices.Insert(p, 0, 0)
		for j := range len(p) - 1 {
			p[j] -= a * p[j+1]
		}
	}
	return p
}

// Inverse returns the matrix that takes the points back to a window, by interpolating the finite ones.
func (t *Transform) Inverse() [][]float64 {
	inverse := make([][]float64, t.Taps)
	for j := range inverse {
		inverse[j] = make([]float64, t.Points)
		for i, row := range t.In[:t.Points-1] {
			inverse[j][i] = row[j]
		}
	}
	return inverse
}

// Whole returns the matrix that applies m along each of t's axes, to a window in row-major order.
func (t *Transform) Whole(m [][]float64) [][]float64 {
	if t.Axes == 1 {
		return m
	}
	var whole [][]float64
	for _, upper := range m {
		for _, lower := range m {
			var row []float64
			for _, a := range upper {
				for _, b := range lower {
					row = append(row, a*b)
				}
			}
			whole = append(whole, row)
		}
	}
	return whole
}

// Windows returns, for each result of a tile, the position in the tile's data of each of its taps.
// All three are counted in row-major order.
func (t *Transform) Windows() [][]int {
	lines, tapLines := 1, 1
	if t.Axes == 2 {
		lines, tapLines = t.Results, t.Taps
	}
	windows := make([][]int, lines*t.Results)
	for result := range windows {
		for tap := range tapLines * t.Taps {
			y := result/t.Results + tap/t.Taps
			x := result%t.Results + tap%t.Taps
			windows[result] = append(windows[result], y*t.Points+x)
		}
	}
	return windows
}

// Packed returns the extents that a window has once it is transformed, and
// reports whether t can take it. A transform of one axis takes a window with
// Taps taps along one axis and 1 along any other. A transform of two axes takes
// only a window of Taps by Taps.
func (t *Transform) Packed(window []int) ([]int, bool) { return t.resize(window, t.Taps, t.Points) }

// Unpacked is the inverse of [Transform.Packed].
func (t *Transform) Unpacked(window []int) ([]int, bool) { return t.resize(window, t.Points, t.Taps) }

func (t *Transform) resize(window []int, from, to int) ([]int, bool) {
	resized := slices.Clone(window)
	axes := 0
	for i, n := range window {
		if n == from {
			resized[i] = to
			axes++
		} else if n != 1 || t.Axes > 1 {
			return nil, false
		}
	}
	return resized, axes == t.Axes
}

// Slides reports whether t can move a window, packed or not, with these strides, dilations and
// pads: one step at a time, and with no padding along the axes that it does not transform.
func (t *Transform) Slides(window, strides, dilations, pads []int) bool {
	if n := len(window); len(strides) != n || len(dilations) != n || len(pads) != 2*n {
		return false
	}
	for i, n := range window {
		if strides[i] != 1 || dilations[i] != 1 || n == 1 && (pads[i] != 0 || pads[len(window)+i] != 0) {
			return false
		}
	}
	return true
}
