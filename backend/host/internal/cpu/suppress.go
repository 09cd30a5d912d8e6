package cpu

import (
	"errors"
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Suppress]{Bind: (*binder).suppress, Scratch: suppressScratch})
}

// A box holds its least and its greatest coordinates.
type box struct{ x0, y0, x1, y1 float32 }

// A ranking is a box's position and its score, as a number that is greater for a box that is visited sooner.
type ranking uint64

const boxBytes, rankingBytes = 16, 8

// suppressScratch has room for a ranking of every box, and for the boxes that are kept.
func suppressScratch(_ kernel.Suppress, operands []types.Shape, result types.Shape) types.Dim {
	return operands[1][2].Mul(types.Int(rankingBytes)).Add(result[2].Mul(types.Int(boxBytes)))
}

// A suppression is a [kernel.Suppress] at known shapes. Its unit of work is one class of one image. It puts
// the eligible boxes in a heap, since it often keeps all that it wants long before it has visited them all.
type suppression struct {
	kernel.Suppress
	*Task
	boxes    *view.Operand
	scores   view.Matrix
	reader   caster
	eligible simd.ArrayLoop // It compares a threshold with the scores.
	n, room  int
}

func (b *binder) suppress(f kernel.Suppress) {
	b.claimScratch()
	fr := b.lastAxis()
	s := &suppression{Suppress: f, Task: b.Task, boxes: &b.operands[0], scores: fr.of(&b.operands[1]), n: b.operands[1].Shape[2], room: fr.cols}
	if uint64(s.n) > math.MaxUint32 {
		b.err = errors.New("an image has more than 2³² boxes")
	}
	s.reader = b.caster(tensor.Float32, tensor.Float32)
	s.eligible = b.level.Operation(kernel.LessEqual, tensor.Float32)
	if f.Thresholded {
		s.eligible = b.level.Operation(kernel.Less, tensor.Float32)
	}
	out, classes := fr.of(b.result), b.result.Shape[1]
	b.loop(fr.rows, s.n+20*s.room, func(w *worker, row int) { s.keep(w, out.From(row, 0), row/classes, s.rank(w, row)) })
}

// rank returns the rankings of the eligible boxes in a row of scores, as a heap.
func (s *suppression) rank(w *worker, row int) []ranking {
	threshold := math.Inf(-1)
	if s.Thresholded {
		threshold = float64(*view.At[float32](s.operands[3].Addr))
	}
	thresholds, flags := w.array(1), w.array(2)
	w.fill(thresholds, min(s.n, arrayLength), tensor.FloatScalar(tensor.Float32, threshold))
	heap := view.Slice[ranking](s.scratchOf(w), s.n)[:0]
	for first := 0; first < s.n && !w.stopped(); first += arrayLength {
		n := min(arrayLength, s.n-first)
		scores := s.reader.read(w, w.array(0), s.scores.From(row, first).Addr, s.scores.Col, n)
		w.apply(s.eligible, n, flags, thresholds, scores)
		for _, i := range truePositions(view.Slice[int64](w.tile, n), view.Slice[byte](flags, n), 0) {
			heap = append(heap, newRanking(view.Slice[int32](scores, n)[i], first+int(i)))
		}
	}
	for i := len(heap)/2 - 1; i >= 0; i-- {
		sink(heap, i, heap[i])
	}
	return heap
}

// newRanking takes the bits of a score. The two zeros rank alike.
func newRanking(score int32, position int) ranking {
	negative := score >> 31
	key := (score&math.MaxInt32 ^ negative) - negative
	return ranking(uint32(key)^1<<31)<<32 | ranking(^uint32(position))
}

func (r ranking) position() int { return int(^uint32(r)) }

// sink puts r at position i of a heap, or as far below as it belongs.
func sink(heap []ranking, i int, r ranking) {
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) {
			child += oneIf(heap[child+1] > heap[child])
		}
		if heap[child] < r {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = r
}

// keep visits the boxes of a heap, and writes a row of the result.
func (s *suppression) keep(w *worker, dst view.Plane, image int, heap []ranking) {
	overlap := *view.At[float32](s.operands[2].Addr)
	kept := view.Slice[box](s.scratchOf(w).Plus(s.n*rankingBytes), s.room)[:0]
	for len(heap) > 0 && len(kept) < s.room && !w.stopped() {
		position, last := heap[0].position(), heap[len(heap)-1]
		heap = heap[:len(heap)-1]
		if len(heap) > 0 {
			sink(heap, 0, last)
		}
		if b := s.box(image, position); !b.overlapsAny(kept, overlap) {
			*view.At[int64](dst.From(0, len(kept)).Addr) = int64(position)
			kept = append(kept, b)
		}
	}
	*view.At[int64](w.tile) = -1
	w.copyRun(dst.From(0, len(kept)).Addr, dst.Col, w.tile, 0, s.room-len(kept), 8)
}

func (s *suppression) box(image, i int) box {
	first := s.boxes.Addr.Plus(image*s.boxes.Strides[0] + i*s.boxes.Strides[1])
	var v [4]float32
	for j := range v {
		v[j] = *view.At[float32](first.Plus(j * s.boxes.Strides[2]))
	}
	if s.Centred {
		return box{v[0] - v[2]/2, v[1] - v[3]/2, v[0] + v[2]/2, v[1] + v[3]/2}
	}
	return box{min(v[0], v[2]), min(v[1], v[3]), max(v[0], v[2]), max(v[1], v[3])}
}

// area is rounded, so that no processor fuses its product with a sum.
func (b box) area() float32 { return float32((b.x1 - b.x0) * (b.y1 - b.y0)) }

func (b box) overlapsAny(kept []box, most float32) bool {
	for i := range kept {
		k := &kept[i]
		if oneIf(b.x0 < k.x1)&oneIf(k.x0 < b.x1)&oneIf(b.y0 < k.y1)&oneIf(k.y0 < b.y1) == 0 {
			continue
		}
		shared := box{max(b.x0, k.x0), max(b.y0, k.y0), min(b.x1, k.x1), min(b.y1, k.y1)}
		if shared.area()/(b.area()+k.area()-shared.area()) > most && shared.x0 < shared.x1 && shared.y0 < shared.y1 {
			return true
		}
	}
	return false
}
