package packing

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// Plan returns a stacking that is low at the buffers' own sizes, and also at
// each sample. A sample gives another size for each buffer, and must add up to
// less than 2^60. Plan aims for the [Load] at the buffers' own sizes, and for
// at most 5% above it at each sample.
//
// It reads only lifetimes and sizes. Its effort is counted in steps of work and
// not in time, so the same input gives the same stacking on every machine.
func Plan(buffers []Buffer, samples ...[]int64) Stacking {
	// A buffer that is never live lies on nothing.
	var live, dead []int
	for i, b := range buffers {
		if b.Lower < b.Upper {
			live = append(live, i)
		} else {
			dead = append(dead, i)
		}
	}
	if len(live) == 0 {
		return Stacking{dead, make([][]int, len(buffers))}
	}
	sized := func(size func(i int) int64) []Buffer {
		all := make([]Buffer, len(live))
		for j, i := range live {
			all[j] = Buffer{Lower: buffers[i].Lower, Upper: buffers[i].Upper, Size: max(size(i), 1)}
		}
		return all
	}
	layers := []*problem{newProblem(sized(func(i int) int64 { return buffers[i].Size }), 1)}
	for _, sample := range samples {
		l := layers[0].resized(sized(func(i int) int64 { return sample[i] }))
		if !slices.ContainsFunc(layers, func(p *problem) bool { return slices.Equal(p.size, l.size) }) {
			layers = append(layers, l)
		}
	}
	found := plan(layers)
	whole := Stacking{dead, make([][]int, len(buffers))}
	for _, j := range found.Order {
		for at, below := range found.Below[j] {
			found.Below[j][at] = live[below]
		}
		whole.Order = append(whole.Order, live[j])
		whole.Below[live[j]] = found.Below[j]
	}
	return whole
}

// An excess is how far a stacking's height is above the load, as a fraction of
// the load. It has one figure for the first layer, and one for the worst of the
// other layers.
type excess struct{ first, others float64 }

// acceptable is the excess that a plan settles for if it cannot find less.
var acceptable = excess{0.01, 0.05}

func (e excess) within(goal excess) bool { return e.first <= goal.first && e.others <= goal.others }

// betterThan ranks two excesses. Getting down to an acceptable excess in the
// first layer matters most, then doing so in the other layers, and only then
// being lower still.
func (e excess) betterThan(f excess) bool {
	rank := func(e excess) []float64 {
		return []float64{max(e.first, acceptable.first), max(e.others, acceptable.others), e.first, e.others}
	}
	return slices.Compare(rank(e), rank(f)) < 0
}

// minRepaired is the fewest buffers for which a repair is worth trying after a
// search of the whole problem has failed.
const minRepaired = 100

// A planner keeps the best stacking that it has met.
type planner struct {
	layers []*problem
	random *rand.Rand
	graph  *graph // Nil if there are too many buffers to search them all at once.

	best    Stacking
	offsets [][]int64 // By layer.
	excess  excess
}

// plan starts from the best greedy placement, and then searches for a series of
// goals, each with a budget of steps.
func plan(layers []*problem) Stacking {
	unbounded := math.Inf(1)
	pl := &planner{layers: layers, random: rand.New(rand.NewPCG(1, 1)), excess: excess{unbounded, unbounded}}
	pl.placeGreedily()
	if pl.excess == (excess{}) {
		return pl.best
	}
	const maxBuffers, maxPairs = 600, 30_000
	n := len(layers[0].live)
	if n <= maxBuffers {
		pl.graph = newGraph(layers[0], maxPairs)
	}
	steps := min(20_000*n, 2_000_000) + 2000*n
	// The main goal is no excess in the first layer. If it is met, try to lower the others too.
	if pl.reach(excess{0, acceptable.others}, steps) {
		if n <= maxBuffers && !pl.reach(excess{}, steps/8) {
			pl.reach(excess{0, pl.excess.others / 2}, steps/8)
		}
		return pl.best
	}
	if pl.reach(acceptable, steps/2) {
		return pl.best
	}
	// No stacking was found that suits every layer. Lower the first layer alone.
	for _, first := range []float64{0, acceptable.first, pl.excess.first / 4, pl.excess.first / 2, pl.excess.first * 0.75} {
		if pl.reach(excess{first, unbounded}, steps/2) {
			break
		}
	}
	// Then bisect the excess of the others, between a goal that was missed and the best so far.
	missed := acceptable.others
	for tries := 3; tries > 0 && pl.excess.others > missed; tries-- {
		between := math.Sqrt(missed * pl.excess.others)
		if !pl.reach(excess{max(pl.excess.first, acceptable.first), between}, steps/4) {
			missed = between
		}
	}
	return pl.best
}

func (pl *planner) placeGreedily() {
	const maxPlaced = 200_000
	index := newSpanIndex(pl.layers[0])
	placed := 0
	for _, priority := range priorities {
		for _, p := range pl.layers {
			pl.consider(skyline(p, index, heaviestFirst(p, priority(p))))
			placed += len(p.live)
			if pl.excess == (excess{}) || placed >= maxPlaced {
				return
			}
		}
	}
}

// consider keeps the stacking of a placement, in any layer, if it is the best yet.
func (pl *planner) consider(placement []int64) {
	stacking := stack(pl.layers[0], placement)
	offsets := make([][]int64, len(pl.layers))
	var e excess
	for k, p := range pl.layers {
		var height int64
		offsets[k], height = stacking.Offsets(p.size)
		share := float64(height-p.peak) / float64(p.peak)
		if k == 0 {
			e.first = share
		} else {
			e.others = max(e.others, share)
		}
	}
	if e.betterThan(pl.excess) {
		pl.best = stacking
		pl.offsets = offsets
		pl.excess = e
	}
}

// reach looks for a stacking that is within a goal, and reports whether the best one now is.
func (pl *planner) reach(goal excess, steps int) bool {
	if pl.excess.within(goal) {
		return true
	}
	layers := pl.layers
	if math.IsInf(goal.others, 1) {
		layers = layers[:1]
	}
	capacities := make([]int64, len(layers))
	share := goal.first
	for k, p := range layers {
		capacities[k] = p.peak + int64(min(share*float64(p.peak), maxBytes))
		share = goal.others
	}
	if pl.graph != nil {
		s := newSearch(pl.graph, pl.random, layers...)
		if s.decide(context.Background(), capacities, steps) == fits {
			pl.consider(s.layers[0].offsets)
		}
		if pl.excess.within(goal) || len(layers[0].live) < minRepaired {
			return pl.excess.within(goal)
		}
	}
	offsets := make([][]int64, len(layers))
	for k := range offsets {
		offsets[k] = slices.Clone(pl.offsets[k])
	}
	if newRepairer(pl.random, layers...).repair(context.Background(), offsets, capacities, steps) {
		pl.consider(offsets[0])
	}
	return pl.excess.within(goal)
}
