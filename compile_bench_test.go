package tenon_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
)

// longProgram has n bindings that cannot be fused, each of which reads a value from 1,000 before it.
func longProgram(n int) []byte {
	const live = 1000
	var text strings.Builder
	text.WriteString("def @main(%v0: Tensor[(4, 4), float32]) {\n")
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, "  let %%v%d = nn.matmul(%%v%d, %%v%d);\n", i, i-1, max(i-live, 0))
	}
	fmt.Fprintf(&text, "  %%v%d\n}\n", n)
	return []byte(text.String())
}

// BenchmarkCompile goes from text to a loaded program. Its heap figure is all that the process has
// taken from the system, so run one size at a time to read it.
func BenchmarkCompile(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			text := longProgram(n)
			for b.Loop() {
				program, err := tenon.LoadBytes("long.relay", text)
				require.NoError(b, err)
				require.NoError(b, program.Close())
			}
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.Sys)/(1<<20), "MiB")
		})
	}
}

func BenchmarkLoopStep(b *testing.B) {
	runner := newRunner(b, load(b, countdown))
	b.ResetTimer()
	_, err := runner.Run(b.Context(), tenon.Values{"steps": scalar(int32(b.N))})
	require.NoError(b, err)
}
