package kernel

import (
	"fmt"
	"slices"
)

// These packings suit instructions that multiply several narrow terms at once. Each is [Panels]
// in which a column keeps consecutive rows side by side, so that 4 bytes hold the factors of one
// such instruction. The rows are those of the axis before the last, and must fill whole groups.
const (
	// Pairs is for 2-byte elements: (batch..., rows..., k, n) becomes
	// (batch..., ceil(n/16), rows..., k/2, 32), whose last axis counts 16 columns by 2 rows.
	Pairs Packing = "panel16x2.v1"
	// Quads is the same for single bytes, with 16 columns by 4 rows.
	Quads Packing = "panel16x4.v1"
)

// Interleave returns the number of rows that p keeps side by side: 2 for [Pairs], 4 for [Quads],
// and otherwise 1.
func (p Packing) Interleave() int {
	switch p {
	case Pairs:
		return 2
	case Quads:
		return 4
	}
	return 1
}

// panelShape returns the shape that interleaved weights would have in [Panels].
func (p Packing) panelShape(shape []int) ([]int, error) {
	n, last := p.Interleave(), len(shape)-1
	if last < 2 || shape[last] != n*PanelWidth {
		return nil, fmt.Errorf("shape %v is not in the packing %s", shape, p)
	}
	return slices.Concat(shape[:last-1], []int{n * shape[last-1], PanelWidth}), nil
}

// asPanels calls check with weights that are interleaved by p as if they were in [Panels].
func (p Packing) asPanels(w placed, check func(w placed) error) (err error) {
	if w.shape, err = p.panelShape(w.shape); err != nil {
		return err
	}
	return check(w)
}

// inPanels turns the coordinates of an interleaved element into those that it has in [Panels].
func (p Packing) inPanels(at []int) {
	n, last := p.Interleave(), len(at)-1
	at[last-1], at[last] = n*at[last-1]+at[last]%n, at[last]/n
}

// toPanels returns a copy of interleaved weights in [Panels].
func (p Packing) toPanels(w view) view {
	shape, _ := p.panelShape(w.Shape)
	panels, to := view{Layout: Dense(shape...), dtype: w.dtype}, make([]int, len(shape))
	panels.bytes = make([]byte, panels.Len()*w.dtype.Size())
	for at := range coordinates(w.Shape) {
		copy(to, at)
		p.inPanels(to)
		panels.set(to, w.get(at))
	}
	return panels
}
