package cuda

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
)

func TestTuningTimesOnceAndIsFollowed(t *testing.T) {
	d := openWithTensorCores(t)
	launches := counter(t, "launches")
	d.tuning = &backend.Tuning{Measure: true}
	product := func(rows int) trial { return matMulTrial(rows, 32, 16).in(f16).bind(t, d) }
	winner := product(17)
	choices := d.tuning.Choices()
	require.Len(t, choices, 1)
	assert.Zero(t, d.Stats().Bytes, "the timing's buffers are not the device's")
	winner.check(t, d)

	before := launches()
	for problem, choice := range choices {
		assert.Equal(t, "matmul "+choice, product(30).launch.String(), "a length nearby")
		assert.Equal(t, before, launches(), "it is not timed again")

		const unlikely = "mma 128x128x32/64x32/256/1"
		d.tuning.Keep(problem, unlikely)
		assert.Equal(t, "matmul "+unlikely, product(17).launch.String())

		d.tuning.Keep(problem, "a tile of some other release")
		ignoring := product(17).launch.String()
		d.tuning = nil
		assert.Equal(t, product(17).launch.String(), ignoring)
	}
}

func TestTheShortlistHasTheLibraryAndManyTiles(t *testing.T) {
	tr := plainMatMul(dense(1, 256, 4096), dense(1, 4096, 256)).in(f16)
	options := gen.Options{Processors: 108, Capability: 80, Library: func() int { return 1 }}
	list := shortlist(gen.NewSurvey(tr.kernel, tr.call, options).Methods)
	require.Len(t, list, 16)
	assert.Equal(t, []gen.Method{{Algorithm: 1}, {Algorithm: 2}, {Algorithm: 3}}, list[:3])

	options.Library = nil
	plan, err := gen.New(tr.kernel, tr.call, options)
	require.NoError(t, err)
	assert.Equal(t, plan.Name, fmt.Sprint("matmul ", list[3]), "what would be chosen without tuning is a candidate")
}

var tilingTimes = flag.String("tiling-times", os.DevNull, "the CSV `file` that BenchmarkTilings writes")

// BenchmarkTilings times the candidates for the products in testdata/products.txt, in float32 and in
// float16, and reports how much longer the cost model's choices take than the best.
func BenchmarkTilings(b *testing.B) {
	d := open(b, "cuda")
	text, err := os.ReadFile("testdata/products.txt")
	require.NoError(b, err)
	var csv strings.Builder
	var excess, products float64
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var batch, height, width, channels, outputs, size, stride int
		_, err := fmt.Sscan(line, &batch, &height, &width, &channels, &outputs, &size, &stride)
		require.NoError(b, err)
		exact := convTrial(batch, height, width, channels, outputs, size, stride)
		narrow := convTrial(batch, height, width, channels, outputs, size, stride).in(f16)
		for _, tr := range []trial{exact.bind(b, d), narrow.bind(b, d)} {
			methods := append([]gen.Method{{}}, shortlist(gen.NewSurvey(tr.kernel, tr.call, d.options).Methods)...)
			times, err := d.timeMethods(tr.kernel, tr.call, methods)
			require.NoError(b, err)
			for i, method := range methods[1:] {
				fmt.Fprintf(&csv, "%s,%v,%v,%.2f\n", strings.TrimSpace(line), tr.kernel.Operands[0], method, times[1+i].Seconds()*1e6)
			}
			excess += times[0].Seconds()/slices.Min(times).Seconds() - 1
			products++
		}
	}
	require.NoError(b, os.WriteFile(*tilingTimes, []byte(csv.String()), 0o600))
	b.ReportMetric(100*excess/products, "%-over-best")
}
