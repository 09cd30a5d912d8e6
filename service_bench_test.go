package tenon_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
)

// BenchmarkCancellation reports the time from the end of a context to the return of its run.
func BenchmarkCancellation(b *testing.B) {
	for name, body := range map[string]string{
		"product":     `nn.dense(%x, %x)`,
		"convolution": `nn.conv2d(reshape(%x, newshape=[1, 64, 512, 512]), ones(shape=[64, 64, 3, 3], dtype="float32"))`,
		"attention":   `let %q = reshape(%x, newshape=[1, -1, 64]); nn.batch_matmul(nn.softmax(nn.batch_matmul(%q, %q, transpose_b=True)), %q)`,
		"map":         `sin(cast(%x, dtype="float64"))`,
		"sort":        `argsort(reshape(%x, newshape=[-1]), dtype="int32")`,
		"loop":        `@forever(1)`,
	} {
		b.Run(name, func(b *testing.B) {
			runner := newRunner(b, load(b, `
				def @forever(%i: int32) -> int32 { if (%i == 0) { %i } else { @forever(negative(%i)) } }
				def @main(%x: Tensor[(4096, 4096), float32]) { `+body+` }`))
			inputs, outputs := tenon.Values{"x": wave(b, 4096, 4096)}, tenon.Values{}
			var delays []time.Duration
			for b.Loop() {
				ctx, cancel := context.WithCancel(b.Context())
				ended := make(chan time.Time, 1)
				time.AfterFunc(time.Duration(5+len(delays)%20)*time.Millisecond, func() {
					ended <- time.Now()
					cancel()
				})
				require.ErrorIs(b, runner.RunInto(ctx, inputs, outputs), context.Canceled)
				delays = append(delays, time.Since(<-ended))
			}
			slices.Sort(delays)
			b.ReportMetric(delays[len(delays)/2].Seconds()*1e3, "median-ms")
			b.ReportMetric(delays[len(delays)-1].Seconds()*1e3, "worst-ms")
		})
	}
}
