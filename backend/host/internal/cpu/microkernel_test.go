package cpu

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/kernel"
)

// A matrixUnit stands for a part of the processor that stays on from a product until it is released.
type matrixUnit struct {
	on    atomic.Bool
	loops atomic.Int64
}

// engine returns one whose microkernels compute as the portable ones do, but need the unit and have
// the given tile.
func (u *matrixUnit) engine(t *testing.T, rows, strip, threads int) *Engine {
	level := simd.Levels()[0]
	for _, f := range []simd.Format{simd.Floats, simd.Pairs, simd.Quads} {
		portable := level.Microkernel(f)
		level = level.With(&simd.Microkernel{
			Format:   f,
			TileRows: rows,
			Strip:    func(int) int { return strip },
			Release:  func() { u.on.Store(false) },
			Loop: func(a *simd.GemmArgs) {
				u.loops.Add(1)
				u.on.Store(true)
				for col := 0; col < a.Cols; col += kernel.PanelWidth {
					portable.Loop(onePanel(*a, col))
				}
			},
		})
	}
	e := newEngine(level, threads)
	t.Cleanup(e.Close)
	return e
}

// onePanel cuts a call down to the panel that starts at the given column.
func onePanel(a simd.GemmArgs, col int) *simd.GemmArgs {
	a.Cols = min(kernel.PanelWidth, a.Cols-col)
	a.B.Addr = a.B.Addr.Plus(col / kernel.PanelWidth * a.Panel)
	a.Start, a.Dst = a.Start.From(0, col), a.Dst.From(0, col)
	if a.Addend.Addr != 0 {
		a.Addend = a.Addend.From(0, col)
	}
	return &a
}

func TestDriversFollowTheMicrokernelsRecord(t *testing.T) {
	products := slices.DeleteFunc(slices.Clone(generators), func(g generator) bool {
		return !slices.ContainsFunc(g.reaches, func(method string) bool {
			return strings.Contains(method, "gemm") || method == "conv/winograd" || method == "attention/vector"
		})
	})
	require.NotEmpty(t, products)
	products = append(products,
		generator{name: "bf16", build: func(t *trial) { t.wordConv(kernel.Pairs) }},
		generator{name: "int8", build: func(t *trial) { t.wordMatMul(kernel.Quads) }})
	for _, g := range products {
		t.Run(g.name, func(t *testing.T) {
			var unit matrixUnit
			all := []*Engine{
				unit.engine(t, 1, kernel.PanelWidth, 1),
				unit.engine(t, 32, 32, 3),
				unit.engine(t, simd.MaxTileRows, simd.MaxStrip, 2),
			}
			for seed := range 12 {
				g.trial(t, seed).check(all)
			}
			assert.Positive(t, unit.loops.Load())
			assert.False(t, unit.on.Load())
		})
	}
}

func TestAStoppedTaskReleasesItsMicrokernel(t *testing.T) {
	var unit matrixUnit
	trial := newTrial(t, 0)
	trial.convolution(kernel.Panels, 32, 16, 16, 3, 1)
	task, buffers := trial.bind(unit.engine(t, 16, 32, 1))
	var stop atomic.Bool
	task.phases[0].body = func(*worker, int) {
		unit.on.Store(true)
		stop.Store(true)
	}
	require.ErrorIs(t, task.Run(buffers, &stop), ErrStopped)
	assert.False(t, unit.on.Load())
}
