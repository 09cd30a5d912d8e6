package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Scan]{Bind: (*binder).scan}) }

func (b *binder) scan(s kernel.Scan) {
	f := b.lastAxis()
	x, out := f.of(&b.operands[0]), f.of(b.result)
	op, identity := wide.Combiner(s.Op, x.DType)
	b.loop(f.rows, 6*f.cols, func(w *worker, row int) {
		total := identity
		for i := 0; i < f.cols && !w.stopped(); i += laneCount {
			n := min(laneCount, f.cols-i)
			totals := w.values(n + 1)
			totals[0] = total
			totals[1:].Load(x.DType, x.From(row, i).Addr, x.Col)
			// Each lane is written before the next step reads it, which makes the total run.
			wide.Apply(op, x.DType, totals[1:], totals[1:], totals[:n])
			total = totals[n]
			if !s.Exclusive {
				totals = totals[1:]
			}
			totals[:n].Round(x.DType)
			totals[:n].Store(x.DType, out.From(row, i).Addr, out.Col)
		}
	})
}
