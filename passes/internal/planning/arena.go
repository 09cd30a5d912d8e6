package planning

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/packing"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// maxStackings bounds the stackings that an arena chooses among when its sizes are known. A stacking says
// which slot lies on which, and so gives offsets at any sizes.
const maxStackings = 3

// buildArena adds the storage for some slots, moves their tensors into it, and notes the storages
// that they leave.
func buildArena(b *ir.Builder, device string, slots []*slot, samples []Sample, replaced map[*ir.Value]bool) *ir.Value {
	names := maxima{b, map[types.Dim]types.Dim{}}
	stackings := stack(slots, samples)
	offsets, height := names.place(slots, stackings[0])
	for _, stacking := range stackings[1:] {
		others, other := names.place(slots, stacking)
		// Dimensions have no conditionals. So lower is 1 if the other stacking is lower, and otherwise 0,
		// and each offset is offset + lower * (the other's offset - offset).
		lower := names.name(types.Min(types.Max(height.Sub(other), types.Int(0)), types.Int(1)))
		for i, offset := range offsets {
			if offset != others[i] {
				offsets[i] = names.name(offset.Add(lower.Mul(others[i].Sub(offset))))
			}
		}
		height = names.name(types.Min(height, other))
	}
	arena := dialect.NewStorage(b, device, height)
	arena.Name = "arena"
	for i, s := range slots {
		for _, tensor := range s.tensors {
			replaced[tensor.Args[0]] = true
			tensor.Args[0], tensor.Args[1] = arena, ir.NewDim(offsets[i])
		}
	}
	return arena
}

// stack decides which slot lies on which. One stacking is usually tight at every sample. A sample at
// which none is gets one of its own.
func stack(slots []*slot, samples []Sample) []packing.Stacking {
	var sizes [][]int64
	for _, sample := range samples {
		own := make([]int64, len(slots))
		for i, s := range slots {
			own[i] = sample.Size(s.size)
		}
		if !slices.ContainsFunc(sizes, func(other []int64) bool { return slices.Equal(own, other) }) {
			sizes = append(sizes, own)
		}
	}
	at := func(sizes []int64) []packing.Buffer {
		buffers := make([]packing.Buffer, len(slots))
		for i, s := range slots {
			buffers[i] = packing.Buffer{Lower: s.lower, Upper: s.upper, Size: sizes[i]}
		}
		return buffers
	}
	stackings := []packing.Stacking{packing.Plan(at(sizes[0]), sizes[1:]...)}
	for k := 1; k < len(sizes) && len(stackings) < maxStackings; k++ {
		suits := func(height int64) bool {
			const slack = 100
			return slices.ContainsFunc(stackings, func(s packing.Stacking) bool { return heightOf(s, sizes[k]) <= height+height/slack })
		}
		if !suits(packing.Load(at(sizes[k]))) {
			if own := packing.Plan(at(sizes[k]), sizes[k+1:]...); !suits(heightOf(own, sizes[k])) {
				stackings = append(stackings, own)
			}
		}
	}
	return stackings
}

func heightOf(s packing.Stacking, sizes []int64) int64 {
	_, height := s.Offsets(sizes)
	return height
}

// place returns the offsets that a stacking gives to slots, and its height.
func (m maxima) place(slots []*slot, stacking packing.Stacking) (offsets []types.Dim, height types.Dim) {
	offsets = make([]types.Dim, len(slots))
	tops, covered := make([]types.Dim, len(slots)), make([]bool, len(slots))
	for _, i := range stacking.Order {
		offsets[i] = m.shortened(m.of(strided.Permute(tops, stacking.Below[i])), mentionsInOffset)
		tops[i] = offsets[i].Add(m.shortened(slots[i].size, mentionsInSize))
		for _, below := range stacking.Below[i] {
			covered[below] = true
		}
	}
	var summits []types.Dim
	for i, top := range tops {
		if !covered[i] {
			summits = append(summits, top)
		}
	}
	return offsets, m.of(summits)
}

// maxima names each maximum that it cannot work out, so that offsets stay short however many
// buffers lie beneath them.
type maxima struct {
	*ir.Builder
	names map[types.Dim]types.Dim
}

// of returns the greatest of some dimensions. It drops each that is provably at most another.
func (m maxima) of(dims []types.Dim) types.Dim {
	var peaks []types.Dim
	for _, d := range dims {
		if !slices.ContainsFunc(peaks, d.AtMost) {
			peaks = append(slices.DeleteFunc(peaks, func(peak types.Dim) bool { return peak.AtMost(d) }), d)
		}
		if len(peaks) > 2 {
			peaks = append(peaks[2:], m.name(types.Max(peaks[0], peaks[1])))
		}
	}
	switch len(peaks) {
	case 0:
		return types.Int(0)
	case 1:
		return peaks[0]
	}
	return m.name(types.Max(peaks[0], peaks[1]))
}

// The most mentions of symbols in a dimension that is written out. An offset has many if it lies on buffers
// of unrelated sizes. A size has many if its extents are nested functions, about which proofs are slow.
const mentionsInOffset, mentionsInSize = 128, 4

// shortened names d, if it mentions symbols more than the given number of times.
func (m maxima) shortened(d types.Dim, most int) types.Dim {
	mentions := 0
	for range d.Symbols() {
		mentions++
	}
	if mentions > most {
		return m.name(d)
	}
	return d
}

// name returns a symbol for d, which a shape.let defines the first time.
func (m maxima) name(d types.Dim) types.Dim {
	if _, ok := m.names[d]; !ok {
		m.names[d] = m.Fresh()
		ir.ShapeLet.Call(m.Builder, ir.LetAttrs{Name: m.names[d], Dim: d})
	}
	return m.names[d]
}
