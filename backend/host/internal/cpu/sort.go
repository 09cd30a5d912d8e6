package cpu

import (
	"math"
	"math/bits"
	"math/rand/v2"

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
	reader := b.keyReader(x.DType)
	flip := uint64(reader.flip ^ math.MinInt64) // It also makes the keys unsigned.
	if s.Descending {
		flip = ^flip
	}
	b.loop(f.rows, 2*n+100*f.cols, func(w *worker, row int) {
		kept := view.Slice[candidate](b.scratchOf(w), b.scratch/candidateBytes)[:0]
		threshold := uint64(math.MaxUint64)
		for i := 0; i < n && !w.stopped(); i += arrayLength {
			keys := reader.keys(w, w.array(0), x.From(row, i).Addr, x.Col, min(arrayLength, n-i))
			for j := firstWithin(keys, 0, flip, threshold); j < len(keys); j = firstWithin(keys, j+1, flip, threshold) {
				key := uint64(keys[j]) ^ flip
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

// firstWithin returns the position of the first key, from the given one, that is at most the threshold
// once it is flipped. If there is none, it returns the number of keys.
func firstWithin(keys []int64, from int, flip, threshold uint64) int {
	for ; from+4 <= len(keys); from += 4 {
		four := keys[from : from+4 : from+4]
		if uint64(four[0])^flip <= threshold || uint64(four[1])^flip <= threshold ||
			uint64(four[2])^flip <= threshold || uint64(four[3])^flip <= threshold {
			break
		}
	}
	for from < len(keys) && uint64(keys[from])^flip > threshold {
		from++
	}
	return from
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

// precedes returns 1 if c comes before the other candidate, and otherwise 0. It does not branch.
func (c candidate) precedes(other candidate) int {
	_, borrow := bits.Sub64(uint64(c.position), uint64(other.position), 0)
	_, borrow = bits.Sub64(c.key, other.key, borrow)
	return int(borrow)
}

// best puts the first n candidates in order, and returns them. It is a quicksort about random pivots,
// which leaves alone any part that lies wholly beyond those.
func best(w *worker, candidates []candidate, n int) []candidate {
	const short = 12
	rest, wanted := candidates, n
	for len(rest) > short && wanted > 0 {
		if len(rest) > arrayLength && w.stopped() {
			return candidates[:n]
		}
		below := partition(rest, rest[rand.IntN(len(rest))])
		best(w, rest[:below], min(wanted, below))
		rest = rest[below:]
		wanted -= below
	}
	for i := 1; i < len(rest) && wanted > 0; i++ {
		c, j := rest[i], i
		for ; j > 0 && c.precedes(rest[j-1]) == 1; j-- {
			rest[j] = rest[j-1]
		}
		rest[j] = c
	}
	return candidates[:n]
}

// partition moves the candidates that precede the pivot to the front, and returns their number.
func partition(candidates []candidate, pivot candidate) int {
	below := 0
	for i, c := range candidates {
		candidates[i] = candidates[below]
		candidates[below] = c
		below += c.precedes(pivot)
	}
	return below
}
