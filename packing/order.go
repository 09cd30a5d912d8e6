package packing

import (
	"cmp"
	"slices"
)

// A priority gives each buffer a weight. The heavier are placed first.
type priority func(p *problem) []float64

// priorities are the orders that greedy placement tries. Those that most often
// give the lowest placement come first.
var priorities = []priority{byArea, byPeak, bySize, byLifetime}

func weights(p *problem, weight func(b int32) float64) []float64 {
	all := make([]float64, len(p.buffers))
	for _, b := range p.live {
		all[b] = weight(b)
	}
	return all
}

func (p *problem) lifetime(b int32) float64 {
	return float64(p.buffers[b].Upper) - float64(p.buffers[b].Lower)
}

func byArea(p *problem) []float64 {
	return weights(p, func(b int32) float64 { return float64(p.size[b]) * p.lifetime(b) })
}

func bySize(p *problem) []float64 {
	return weights(p, func(b int32) float64 { return float64(p.size[b]) })
}

func byLifetime(p *problem) []float64 { return weights(p, p.lifetime) }

// byPeak weighs a buffer by the greatest load in its lifetime.
func byPeak(p *problem) []float64 {
	n := int32(len(p.load))
	// This is a segment tree: each node is the greater of its two children.
	tree := append(make([]int64, n, 2*n), p.load...)
	for i := n - 1; i > 0; i-- {
		tree[i] = max(tree[2*i], tree[2*i+1])
	}
	return weights(p, func(b int32) float64 {
		var peak int64
		for l, r := p.spans[b].from+n, p.spans[b].to+n; l < r; l, r = (l+1)/2, r/2 {
			peak = max(peak, tree[l], tree[r-1])
		}
		return float64(peak)
	})
}

// heaviestFirst sorts the live buffers by weight, then by lifetime, then by size.
func heaviestFirst(p *problem, weight []float64) []int32 {
	order := slices.Clone(p.live)
	slices.SortFunc(order, func(a, b int32) int {
		if weight[a] != weight[b] {
			return cmp.Compare(weight[b], weight[a])
		}
		return cmp.Or(cmp.Compare(p.lifetime(b), p.lifetime(a)), cmp.Compare(p.size[b], p.size[a]), cmp.Compare(a, b))
	})
	return order
}
