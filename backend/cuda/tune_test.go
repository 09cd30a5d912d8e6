package cuda

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
)

var tilingTimes = flag.String("tiling-times", os.DevNull, "the CSV `file` that BenchmarkTilings writes")

// BenchmarkTilings times every tiling on the products in testdata/products.txt, and reports how
// much longer the chosen ones take than the best.
func BenchmarkTilings(b *testing.B) {
	d := open(b, "cuda")
	text, err := os.ReadFile("testdata/products.txt")
	require.NoError(b, err)
	var lines []string
	var candidates [][]trial
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "#") {
			lines, candidates = append(lines, strings.TrimSpace(line)), append(candidates, bindCandidates(b, d, line))
		}
	}
	file, err := os.Create(*tilingTimes)
	require.NoError(b, err)
	clock := newStopwatch(b, d)
	var excess float64
	for i, trials := range candidates {
		var times []float64
		for _, tr := range trials {
			us := clock.time(b, tr).Seconds() * 1e6
			times = append(times, us)
			_, err := fmt.Fprintf(file, "%s,%v,%.2f\n", lines[i], tr.launch, us)
			require.NoError(b, err)
		}
		excess += times[0]/slices.Min(times) - 1
	}
	require.NoError(b, file.Close())
	b.ReportMetric(100*excess/float64(len(lines)), "%-over-best")
}

// bindCandidates returns the product as the back end would bind it, then with each tiling.
func bindCandidates(b *testing.B, d *device, line string) []trial {
	var batch, height, width, channels, outputs, size, stride int
	_, err := fmt.Sscan(line, &batch, &height, &width, &channels, &outputs, &size, &stride)
	require.NoError(b, err)
	tr := convTrial(batch, height, width, channels, outputs, size, stride)
	d.options.Tiling = gen.Tiling{}
	trials, rows := []trial{tr.bind(b, d)}, tr.call.Result.Len()/outputs
	for _, d.options.Tiling = range gen.Tilings {
		tiling := &d.options.Tiling
		blocks := (rows + tiling.M - 1) / tiling.M * ((outputs + tiling.N - 1) / tiling.N)
		if tiling.M <= 8 && rows > 8*tiling.M || tiling.M > 16 && tiling.M > 4*rows {
			continue
		}
		for _, tiling.Parts = range []int{1, 2, 3, 4, 5, 6, 8, 10, 12, 16} {
			bound := tr.bind(b, d)
			if tiling.Parts == 1 || blocks*tiling.Parts <= 5*d.options.Processors && bound.launch.String() != trials[len(trials)-1].launch.String() {
				trials = append(trials, bound)
			}
		}
	}
	return trials
}

// A stopwatch times a launch as a model runs it: in a graph, with weights that are in no cache.
type stopwatch struct {
	stream                               *stream
	start, end                           backend.Event
	data, weights, result, scratch, junk backend.Buffer
}

func newStopwatch(b *testing.B, d *device) *stopwatch {
	w := &stopwatch{stream: newStream(b, d)}
	bytes := noise(f32, dense(48<<20), rand.New(rand.NewPCG(1, 2)))
	for _, buffer := range []*backend.Buffer{&w.data, &w.weights, &w.result, &w.scratch, &w.junk} {
		*buffer = upload(b, d, bytes)
	}
	for _, event := range []*backend.Event{&w.start, &w.end} {
		var err error
		*event, err = d.NewEvent()
		require.NoError(b, err)
	}
	return w
}

func (w *stopwatch) time(b *testing.B, tr trial) time.Duration {
	const repeats = 10
	size := tr.call.Operands[1].Len() * f32.Size()
	g, err := w.stream.Capture(func() error {
		for i := range repeats {
			weights, err := w.weights.Sub(i%(w.weights.Len()/size)*size, size)
			require.NoError(b, err)
			require.NoError(b, w.stream.Launch(tr.launch, []backend.Buffer{w.data, weights, w.data, w.result, w.scratch}))
		}
		return nil
	})
	require.NoError(b, err)
	best := time.Hour
	for range 3 {
		require.NoError(b, w.stream.Fill(w.junk, 0))
		require.NoError(b, w.stream.Record(w.start))
		require.NoError(b, w.stream.Replay(g))
		require.NoError(b, w.stream.Record(w.end))
		elapsed, err := w.end.Since(w.start)
		require.NoError(b, err)
		best = min(best, elapsed/repeats)
	}
	require.NoError(b, g.Close())
	return best
}
