package gen

import (
	"math"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Attention]{Bind: (*planner).attention}) }

func (p *planner) attention(f kernel.Attention) {
	const threads = 128
	q := p.operand(0)
	k := p.operand(1)
	v := p.operand(2)
	out := p.result()
	rank := len(out.Shape)
	matrices := func(a array) []group {
		return []group{span(a.Layout, 0, rank-2), pick(a.Layout, rank-2), pick(a.Layout, rank-1)}
	}
	batches := matrices(out)[0].len()
	m := q.Shape[rank-2]
	n := k.Shape[rank-2]
	d := q.Shape[rank-1]
	e := v.Shape[rank-1]
	keys, chunk := 64, 64
	if out.dtype == tensor.Float64 {
		keys = 32
	}
	if out.dtype == tensor.Float64 || max(d, e) <= 32 {
		chunk = 32
	}
	// A warp takes more queries, and so makes more use of each key, while the device stays full.
	blocks := func(rows int) int { return batches * ceilDiv(m, threads/32*rows) * ceilDiv(e, chunk) }
	rows := 1
	for rows < 8 && blocks(rows) > p.Processors && blocks(2*rows) < blocks(rows) {
		rows *= 2
	}
	width := min(widthOf(d), widthOf(e))

	s := p.begin("attention", threads)
	s.constant("ROWS", rows)
	s.constant("KEYS", keys)
	s.constant("CHUNK", chunk)
	s.constant("W", width)
	s.flag("ZERO_NAN", f.ZeroNaN)
	s.printf("typedef %v value_t;", computed(out.dtype))
	s.real("scale", out.dtype, f.Scale)
	s.real("minus_infinity", out.dtype, math.Inf(-1))
	s.view("q", q, width, matrices(q)...)
	s.view("k", k, width, matrices(k)...)
	s.view("v", v, width, matrices(v)...)
	s.view("out", out, 1, matrices(out)...)
	score := "score"
	if f.Masked {
		s.view("mask", p.operand(3), 1, matrices(p.operand(3))...)
		score = "score + mask_load(p, batch, m, n).lane[0]"
	}
	if f.Selects {
		last := f.Traits().Operands - 1
		keep, fill := p.operand(last-1), p.operand(last)
		s.view("keep", keep, 1, matrices(keep)...)
		s.view("fill", fill, 1, matrices(fill)...)
		score = "keep_load(p, batch, m, n).lane[0] ? " + score + " : fill_load(p, batch, m, n).lane[0]"
	}
	s.printf("DEV value_t masked(const Params& p, idx batch, idx m, idx n, value_t score) { return %s; }", score)
	s.param("m", m)
	s.param("n", n)
	s.param("d", d)
	s.param("e", e)
	s.divisor("tiles_m", ceilDiv(m, threads/32*rows))
	s.divisor("tiles_e", ceilDiv(e, chunk))
	s.end(blocks(rows), "attention")
}
