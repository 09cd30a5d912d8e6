package packing

import "slices"

// Plan returns a stacking that is low at the buffers' own sizes, and at each sample of other sizes,
// which has one for each buffer. Its effort is counted in steps, so the same input gives the same
// stacking on every machine.
func Plan(buffers []Buffer, samples ...[]int64) Stacking {
	own := make([]int64, len(buffers))
	for i, b := range buffers {
		own[i] = b.Size
	}
	samples = append([][]int64{own}, samples...)
	resized, loads := make([][]Buffer, len(samples)), make([]int64, len(samples))
	for k, sizes := range samples {
		resized[k] = slices.Clone(buffers)
		for i, size := range sizes {
			resized[k][i].Size = max(size, 1)
		}
		loads[k] = max(Load(resized[k]), 1)
	}
	var best Stacking
	var least float64
	for k := range samples {
		stacking, worst := Stack(resized[k], Place(resized[k])), 0.0
		for j, sizes := range samples {
			_, height := stacking.Offsets(sizes)
			worst = max(worst, float64(height)/float64(loads[j]))
		}
		if k == 0 || worst < least {
			best, least = stacking, worst
		}
	}
	return best
}

// Offsets returns the placement that the stacking gives to buffers of these sizes, and its height.
func (s Stacking) Offsets(sizes []int64) (offsets []int64, height int64) {
	offsets = make([]int64, len(sizes))
	for _, i := range s.Order {
		for _, below := range s.Below[i] {
			offsets[i] = max(offsets[i], offsets[below]+sizes[below])
		}
		height = max(height, offsets[i]+sizes[i])
	}
	return offsets, height
}
