package cpu

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

func init() { registerFamily(familyDef[kernel.Sort]{Bind: (*binder).sort, Scratch: sortScratch}) }

// A candidate is an element that may be among the first in order.
type candidate struct {
	key      uint64
	position int64
}

const (
	candidateBytes = 16
	// fewCandidates is the most that are better kept in order all along.
	fewCandidates = 64
)

// sortScratch has room for the whole row, or for twice the candidates that are wanted and some more.
func sortScratch(_ kernel.Sort, operands []types.Shape, result types.Shape) types.Dim {
	operand := operands[0]
	wanted := result[len(result)-1]
	room := types.Min(operand[len(operand)-1], wanted.Add(wanted).Add(types.Int(64)))
	return room.Mul(types.Int(candidateBytes))
}

// sort finds the positions of the first elements of each row, in order. It collects candidates in the
// scratch. Whenever that is full it keeps only as many as are wanted, and from then on skips every
// element that comes after the last of those.
func (b *binder) sort(s kernel.Sort) {
	b.claimScratch()
	f := b.lastAxis()
	x, out := f.of(&b.operands[0]), f.of(b.result)
	n := x.Shape[f.colAxis]
	nan := uint64(math.MaxUint64)
	if s.Descending {
		nan = 0
	}
	b.loop(f.rows, 8*n+100*f.cols, func(w *worker, row int) {
		kept := view.Slice[candidate](b.scratchOf(w), b.scratch/candidateBytes)[:0]
		threshold := uint64(math.MaxUint64)
		for i := 0; i < n && !w.stopped(); i += laneCount {
			keys := w.lanes(0, min(laneCount, n-i))
			keys.Load(x.DType, x.From(row, i).Addr, x.Col)
			keys.Keys(x.DType, s.Descending, nan)
			for j, key := range keys {
				if key > threshold {
					continue
				}
				if f.cols <= fewCandidates {
					kept = insert(kept, candidate{key, int64(i + j)}, f.cols)
					if len(kept) == f.cols {
						threshold = kept[f.cols-1].key
					}
					continue
				}
				if len(kept) == cap(kept) {
					kept = best(w, kept, f.cols)
					threshold = kept[f.cols-1].key
				}
				kept = append(kept, candidate{key, int64(i + j)})
			}
		}
		if w.stopped() {
			return
		}
		dst := out.From(row, 0)
		for i, c := range best(w, kept, f.cols) {
			*view.At[int64](dst.From(0, i).Addr) = c.position
		}
	})
}

// insert puts a later candidate among up to n that are in order.
func insert(kept []candidate, c candidate, n int) []candidate {
	if len(kept) < n {
		kept = append(kept, c)
	} else if c.key >= kept[n-1].key {
		return kept
	}
	i := len(kept) - 1
	for ; i > 0 && c.key < kept[i-1].key; i-- {
		kept[i] = kept[i-1]
	}
	kept[i] = c
	return kept
}

func (c candidate) compare(other candidate) int {
	if c.key != other.key {
		return cmp.Compare(c.key, other.key)
	}
	return cmp.Compare(c.position, other.position)
}

// best puts the first n candidates in order, and returns them. It splits a long list about random
// pivots, so that it can stop on the way and need not order the rest.
func best(w *worker, candidates []candidate, n int) []candidate {
	const piece = 1 << 12
	rest, wanted := candidates, n
	for len(rest) > piece && wanted > 0 {
		pivot, below := rest[rand.IntN(len(rest))], 0
		for i, c := range rest {
			if i%piece == 0 && w.stopped() {
				return candidates[:n]
			}
			if c.compare(pivot) < 0 {
				rest[i] = rest[below]
				rest[below] = c
				below++
			}
		}
		best(w, rest[:below], min(wanted, below))
		rest = rest[below:]
		wanted -= below
	}
	if wanted > 0 {
		slices.SortFunc(rest, candidate.compare)
	}
	return candidates[:n]
}
