package gen

import (
	"math"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Attention]{Bind: (*planner).attention}) }

// An attentionSize counts the queries (m) and the keys (n) of each batch, and the elements of a key (d) and of a value (e).
type attentionSize struct{ batches, m, n, d, e int }

func (p *planner) attention(f kernel.Attention) {
	q, v := p.call.Operands[0], p.call.Operands[2]
	rank := len(q.Shape)
	z := attentionSize{
		batches: span(q, 0, rank-2).len(),
		m:       q.Shape[rank-2], n: v.Shape[rank-2],
		d: q.Shape[rank-1], e: v.Shape[rank-1],
	}
	if p.attendsOnTensorCores(f, z) && p.take(MMAAttention, z.d >= 16) {
		p.mmaAttention(f, z)
		return
	}
	p.plainAttention(f, z)
}

func (p *planner) plainAttention(f kernel.Attention, z attentionSize) {
	const threads = 128
	out := p.result()
	keys, chunk := 64, 64
	if out.dtype == tensor.Float64 {
		keys = 32
	}
	if out.dtype == tensor.Float64 || max(z.d, z.e) <= 32 {
		chunk = 32
	}
	// A warp takes more queries, and so makes more use of each key, while the device stays full.
	blocks := func(rows int) int { return z.batches * ceilDiv(z.m, threads/32*rows) * ceilDiv(z.e, chunk) }
	rows := 1
	for rows < 8 && blocks(rows) > p.Processors && blocks(2*rows) < blocks(rows) {
		rows *= 2
	}
	width := min(widthOf(z.d), widthOf(z.e))

	s := p.begin("attention", threads)
	s.constant("ROWS", rows)
	s.constant("KEYS", keys)
	s.constant("CHUNK", chunk)
	s.constant("W", width)
	s.matrices("q", p.operand(0), width)
	s.matrices("k", p.operand(1), width)
	s.matrices("v", p.operand(2), width)
	s.matrices("out", out, 1)
	s.scores(f, z)
	s.divisor("tiles_m", ceilDiv(z.m, threads/32*rows))
	s.divisor("tiles_e", ceilDiv(z.e, chunk))
	s.end(blocks(rows), "attention")
}

// matrices declares a view whose indices are the batch, the row and the column.
func (s *source) matrices(name string, a array, width int) {
	rank := len(a.Shape)
	s.view(name, a, width, span(a.Layout, 0, rank-2), pick(a.Layout, rank-2), pick(a.Layout, rank-1))
}

// scores declares the size of an attention, and how its scores are scaled and masked.
func (s *source) scores(f kernel.Attention, z attentionSize) {
	p := s.planner
	d := p.kernel.Result()
	s.flag("ZERO_NAN", f.ZeroNaN)
	s.printf("typedef %v value_t;", computed(d))
	s.real("scale", d, f.Scale)
	s.real("minus_infinity", d, math.Inf(-1))
	score := "score"
	if f.Masked {
		s.matrices("mask", p.operand(3), 1)
		score = "score + mask_load(p, batch, m, n).lane[0]"
	}
	if f.Selects {
		last := f.Traits().Operands - 1
		s.matrices("keep", p.operand(last-1), 1)
		s.matrices("fill", p.operand(last), 1)
		score = "keep_load(p, batch, m, n).lane[0] ? " + score + " : fill_load(p, batch, m, n).lane[0]"
	}
	s.printf("DEV value_t masked(const Params& p, idx batch, idx m, idx n, value_t score) { return %s; }", score)
	s.param("m", z.m)
	s.param("n", z.n)
	s.param("d", z.d)
	s.param("e", z.e)
}
