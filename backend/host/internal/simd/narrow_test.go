package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestQuantiseRoundsTiesAsDivisionDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		divisor := float32(math.Ldexp(1+random.Float64(), random.IntN(120)-60))
		var x, want []float32
		for level := -100; level < 155; level++ {
			tie := (float32(level) + 0.5) * divisor
			x = append(x, math.Nextafter32(tie, 0), tie, math.Nextafter32(tie, 2*tie))
		}
		for _, x := range x {
			want = append(want, float32(math.RoundToEven(float64(x/divisor)))+100)
		}
		x, want = append(x, float32(math.NaN()), float32(math.Inf(-1)), float32(math.Inf(1))), append(want, 0, 0, 255)
		for _, l := range Levels() {
			got := make([]float32, len(x))
			l.Map[Quantise](&MapArgs{
				Rows: 1, Cols: len(x), Dst: rowOf(got), A: rowOf(x),
				Bounds: Bounds{-100 * divisor, 155 * divisor}, Divisor: divisor, Scale: 1, Shift: 100,
			})
			require.Equal(t, want, got, "by %v on %s", divisor, l.Name)
		}
	}
}
