package passes_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
)

// Each network is tiled to its smallest arena and to two larger ones. The text of each must run,
// with dead memory poisoned, and give what the untiled program does.
func TestTiledNetworks(t *testing.T) {
	var loops, nests, bands int
	for seed := range *networks {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source, batch := randomNetwork(seed, 60), 1+int(seed%4)
			t.Log(source)
			m, config := parse(t, []byte(source)), hostConfig(t)
			inputs := tenon.Values{"x": sampler{random: rand.New(rand.NewPCG(5, 6))}.sample(t, m.Def(ir.Main).Fn.Params[0], batch)}
			require.NoError(t, passes.Run(m, config, passes.Lower))
			want := runText(t, m.String(), inputs)

			config.ArenaLimit, config.Dims = 1, map[string]int64{backend.Threads: 1, "n": int64(batch)}
			plain, err := passes.Measure(m, config.Dims)
			require.NoError(t, err)
			_, _, err = passes.Fit(m, config)
			refusal, refused := errors.AsType[*passes.LimitError](err)
			if !refused {
				require.NoError(t, err)
				require.Zero(t, plain.ArenaBytes)
				return
			}
			for part := range int64(3) {
				config.ArenaLimit = refusal.Least + part*(plain.ArenaBytes-refusal.Least)/3
				fitted, _, err := passes.Fit(m, config)
				require.NoError(t, err)
				report, err := passes.Measure(fitted, config.Dims)
				require.NoError(t, err)
				require.LessOrEqual(t, report.ArenaBytes, config.ArenaLimit)
				text := fitted.String()
				loops, nests, bands = loops+strings.Count(text, "\n  for"), nests+strings.Count(text, "\n    for"), bands+strings.Count(text, "band=")
				for name, got := range runText(t, text, inputs) {
					require.Equal(t, want[name].String(), got.String())
					for i := range got.Len() {
						require.InDelta(t, want[name].At(i).Float(), got.At(i).Float(), 1e-5, "element %d of %s", i, name)
					}
				}
			}
		})
	}
	t.Logf("%d loops, %d nested ones and %d bands", loops, nests, bands)
	assert.Positive(t, min(loops, nests, bands))
}

func runText(t *testing.T, text string, inputs tenon.Values) tenon.Values {
	program, err := tenon.LoadBytes("lowered.relay", []byte(text), tenon.WithPoison(), tenon.WithThreads(1))
	require.NoError(t, err)
	defer program.Close()
	outputs, err := program.Run(t.Context(), inputs)
	require.NoError(t, err)
	return outputs
}
