package packing

import (
	"cmp"
	"slices"
)

// maxConflicts bounds the pairs of buffers, live together, for which [Place] tries orders other
// than that of time. Their cost grows with the pairs, and a sweep's only with the buffers.
const maxConflicts = 1 << 20

// Place returns an offset for each buffer: the lowest of several greedy placements. The same
// buffers always get the same offsets. If every size is a multiple of some number, so is every
// offset.
func Place(buffers []Buffer) []int64 {
	timeline, load := events(buffers), Load(buffers)
	best := sweep(buffers, timeline)
	if Height(buffers, best) == load {
		return best
	}
	conflicts, ok := findConflicts(len(buffers), timeline)
	if !ok {
		return best
	}
	for _, weight := range []func(Buffer) float64{
		func(b Buffer) float64 { return float64(b.Size) },
		func(b Buffer) float64 { return float64(b.Size) * float64(b.Upper-b.Lower) },
		func(b Buffer) float64 { return float64(b.Upper - b.Lower) },
	} {
		offsets := improve(buffers, conflicts, heaviestFirst(buffers, weight), load)
		if Height(buffers, offsets) < Height(buffers, best) {
			best = offsets
		}
		if Height(buffers, best) == load {
			break
		}
	}
	return best
}

func heaviestFirst(buffers []Buffer, weight func(Buffer) float64) []int {
	order := make([]int, len(buffers))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(weight(buffers[j]), weight(buffers[i])) })
	return order
}

// improve places buffers in the given order and then, a few times over, moves the one that ends
// highest to the front and tries again. It returns the lowest placement that it meets.
func improve(buffers []Buffer, conflicts [][]int32, order []int, load int64) []int64 {
	work := len(buffers)
	for _, list := range conflicts {
		work += len(list)
	}
	const budget, maxRounds = 100_000, 16
	var best []int64
	for range min(budget/work+1, maxRounds) {
		offsets := firstFit(buffers, conflicts, order)
		height := Height(buffers, offsets)
		if best == nil || height < Height(buffers, best) {
			best = offsets
		}
		if height == load {
			break
		}
		at := slices.IndexFunc(order, func(i int) bool { return offsets[i]+buffers[i].Size == height })
		top := order[at]
		copy(order[1:], order[:at])
		order[0] = top
	}
	return best
}

// findConflicts lists the buffers that each is live with, unless there are too many.
func findConflicts(n int, timeline []event) ([][]int32, bool) {
	conflicts := make([][]int32, n)
	var live []int32
	pairs := 0
	for _, e := range timeline {
		i := int32(e.buffer)
		if !e.starts {
			at := slices.Index(live, i)
			live = slices.Delete(live, at, at+1)
			continue
		}
		if pairs += len(live); pairs > maxConflicts {
			return nil, false
		}
		conflicts[i] = slices.Clone(live)
		for _, other := range live {
			conflicts[other] = append(conflicts[other], i)
		}
		live = append(live, i)
	}
	return conflicts, true
}

// An extent is a range of bytes.
type extent struct{ begin, end int64 }

// firstFit puts each buffer in turn into the lowest gap among those placed before it.
func firstFit(buffers []Buffer, conflicts [][]int32, order []int) []int64 {
	offsets, placed := make([]int64, len(buffers)), make([]bool, len(buffers))
	var taken []extent
	for _, i := range order {
		taken = taken[:0]
		for _, other := range conflicts[i] {
			if placed[other] {
				taken = append(taken, extent{offsets[other], offsets[other] + buffers[other].Size})
			}
		}
		slices.SortFunc(taken, func(a, b extent) int { return cmp.Compare(a.begin, b.begin) })
		for _, e := range taken {
			if offsets[i]+buffers[i].Size <= e.begin {
				break
			}
			offsets[i] = max(offsets[i], e.end)
		}
		placed[i] = true
	}
	return offsets
}

// sweep places buffers as an allocator would, in order of time, each into the lowest free gap.
func sweep(buffers []Buffer, timeline []event) []int64 {
	offsets := make([]int64, len(buffers))
	const open = 1<<63 - 1
	free := []extent{{0, open}}
	for _, e := range timeline {
		size := buffers[e.buffer].Size
		if e.starts {
			at := slices.IndexFunc(free, func(gap extent) bool { return gap.end-gap.begin >= size })
			offsets[e.buffer] = free[at].begin
			if free[at].begin += size; free[at].begin == free[at].end {
				free = slices.Delete(free, at, at+1)
			}
			continue
		}
		gap := extent{offsets[e.buffer], offsets[e.buffer] + size}
		from, _ := slices.BinarySearchFunc(free, gap, func(a, b extent) int { return cmp.Compare(a.begin, b.begin) })
		to := from
		if free[to].begin == gap.end {
			gap.end, to = free[to].end, to+1
		}
		if from > 0 && free[from-1].end == gap.begin {
			gap.begin, from = free[from-1].begin, from-1
		}
		free = slices.Replace(free, from, to, gap)
	}
	return offsets
}
