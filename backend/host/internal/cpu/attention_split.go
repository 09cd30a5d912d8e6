package cpu

import (
	"math"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

// A step of a decoder has few queries and many keys, and may have fewer heads than there are threads.
// So the keys are cut into segments, which the threads share. Each segment gives a partial softmax,
// and a second phase merges those. The cuts do not depend on the number of threads, so neither does
// the rounding.

const (
	// segmentKeys is the fewest keys that are worth a segment.
	segmentKeys = 256
	// enoughUnits is a number of heads, or of segments in all, that keeps the threads of most machines busy.
	enoughUnits = 32
)

// A splitAttention is a [vectorAttention] in which the queries of a head are one block.
type splitAttention struct {
	*vectorAttention
	length   int // The keys in every segment but the last.
	segments int // Of each head.
}

// A partial is what one segment gives, for each query: see [vectorAttention.accumulate].
type partial struct {
	peaks, sums []float32
	weighted    []float32 // A row for each query.
}

// splitAttention returns a function that arranges an attention in segments, if that is worth while for
// the keys that it has then, and reports whether it was.
func (b *binder) splitAttention(whole *vectorAttention, m *simd.Microkernel) func() bool {
	a := &splitAttention{vectorAttention: whole}
	attendToSegment, merge := a.attendToSegment, a.merge
	// A split that comes with a later resizing must find its memory ready.
	b.noteShapes()
	b.phases = slices.Grow(b.phases, 2)
	return func() bool {
		// The partials lie in the first thread's scratch, which is otherwise for packed keys and values.
		room := min(a.keys, heldKeys) * (a.depth + a.width) / (a.heads * a.partialFloats())
		segments := min(a.keys/segmentKeys, enoughUnits/a.heads, room)
		if segments < 2 {
			return false
		}
		b.method = "split"
		b.claimScratch()
		a.length = roundUp(ceilDiv(a.keys, segments), kernel.PanelWidth)
		a.segments = ceilDiv(a.keys, a.length)
		b.productLoop(m, a.heads*a.segments, max(a.queries, m.TileRows)*a.length*(a.depth+a.width+16)/16, attendToSegment)
		b.productLoop(m, a.heads, a.segments*a.partialFloats(), merge)
		return true
	}
}

func (a *splitAttention) partialFloats() int { return a.queries * (2 + a.width) }

// partial returns that of a segment. They are numbered through all the heads.
func (a *splitAttention) partial(unit int) partial {
	size := a.partialFloats()
	floats := view.Slice[float32](a.scratchAddr.Plus(4*size*unit), size)
	return partial{peaks: floats[:a.queries], sums: floats[a.queries : 2*a.queries], weighted: floats[2*a.queries:]}
}

func (a *splitAttention) attendToSegment(w *worker, unit int) {
	begin := unit % a.segments * a.length
	a.accumulate(w, queryBlock{head: unit / a.segments, rows: a.queries}, begin, min(begin+a.length, a.keys))
	p := a.partial(unit)
	copy(p.peaks, w.peaks[:])
	copy(p.sums, w.sums[:])
	copy(p.weighted, view.Slice[float32](a.weighted(w).Addr, len(p.weighted)))
}

// merge scales the partials of a head to their common peak, adds them, and writes the results.
func (a *splitAttention) merge(w *worker, head int) {
	first := head * a.segments
	for r := range a.queries {
		peak := float32(-math.MaxFloat32) // So that a row that is all masked weighs 0.
		for s := range a.segments {
			peak = max(peak, a.partial(first + s).peaks[r])
		}
		weighted := view.Slice[float32](a.weighted(w).From(r, 0).Addr, a.width)
		clear(weighted)
		w.sums[r] = 0
		for s := range a.segments {
			p := a.partial(first + s)
			scale := float32(math.Exp(float64(p.peaks[r] - peak)))
			w.sums[r] += scale * p.sums[r]
			for i, x := range p.weighted[r*a.width:][:a.width] {
				weighted[i] += scale * x
			}
		}
	}
	a.store(w, queryBlock{head: head, rows: a.queries})
}
