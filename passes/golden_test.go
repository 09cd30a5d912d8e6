package passes_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/interp"
	_ "github.com/tenon/tenon/internal/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Each file names its passes in a line "passes: a, b", where "...b" is the pipeline as far as b.
// A line "limit: bytes" before it sets an arena limit, at n = 2.
// Parameters whose names begin with "w" become random constants. The result must be the text in
// want.relay, less its metadata, or the error in want.error. That text is then parsed and run, and
// must compute what in.relay does, so -update cannot accept a wrong rewrite.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("../testdata/passes/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			source, want := archive.Files[0].Data, &archive.Files[1]

			m := parse(t, source)
			var got, text string
			config := hostConfig(t)
			if _, line, limited := strings.Cut(string(archive.Comment), "limit: "); limited {
				_, err := fmt.Sscan(line, &config.ArenaLimit)
				require.NoError(t, err)
				config.Dims = map[string]int64{backend.Threads: 2, "n": 2}
			}
			if err := passes.Run(m, config, passNames(t, string(archive.Comment))...); want.Name == "want.error" {
				require.Error(t, err)
				got = err.Error() + "\n"
			} else {
				require.NoError(t, err)
				text = m.String()
				got, _, _ = strings.Cut(text, "\n#[metadata]")
			}
			if *update {
				want.Data = []byte(got)
				require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
			require.Empty(t, cmp.Diff(string(want.Data), got), "-want +got")
			if text != "" {
				requireEquivalent(t, source, text, config.ArenaLimit > 0)
			}
		})
	}
}

func passNames(t *testing.T, comment string) []string {
	_, line, found := strings.Cut(comment, "passes: ")
	require.True(t, found, "the file names no passes")
	last, upTo := strings.CutPrefix(strings.TrimSpace(line), "...")
	if !upTo {
		return strings.Split(last, ", ")
	}
	var names []string
	for _, pass := range passes.Pipeline() {
		names = append(names, pass.Name)
	}
	require.Contains(t, names, last)
	return names[:slices.Index(names, last)+1]
}

func hostConfig(t *testing.T) passes.Config {
	host, err := backend.Open("host", backend.Options{Threads: 1})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, host.Close()) })
	return passes.Config{Device: "host", Verify: true, Open: func(string) (backend.Device, error) { return host, nil }}
}

func parse(t *testing.T, source []byte) *ir.Module {
	m, err := parser.Parse("in.relay", source)
	require.NoError(t, err)
	require.NoError(t, passes.Infer(m))
	main, random := m.Def(ir.Main).Fn, rand.New(rand.NewPCG(1, 2))
	main.Params = slices.DeleteFunc(main.Params, func(p *ir.Value) bool {
		if strings.HasPrefix(p.Name, "w") {
			p.Expr, p.Args = ir.Alias{}, []*ir.Value{ir.NewConst(sample(t, random, p, 0))}
			main.Body.Bindings = slices.Insert(main.Body.Bindings, 0, p)
		}
		return p.Expr == ir.Alias{}
	})
	return m
}

// sample returns a value for a parameter, with every symbol at size. A bool says whether that is odd.
func sample(t *testing.T, random *rand.Rand, p *ir.Value, size int) *tensor.Tensor {
	var shape []int
	for _, d := range p.Shape() {
		n, err := d.Eval(func(string) (int64, bool) { return int64(size), true })
		require.NoError(t, err)
		shape = append(shape, int(n))
	}
	value, err := tensor.Zeros(p.DType(), shape...)
	require.NoError(t, err)
	for i := range value.Len() {
		x := 2*random.Float64() - 1
		if p.DType() == tensor.Bool {
			x = float64((size + i) % 2)
		} else if p.DType().IsInteger() {
			x = float64(random.IntN(8) - 1)
		}
		value.Set(i, tensor.FloatScalar(tensor.Float64, x))
	}
	return value
}

func requireEquivalent(t *testing.T, source []byte, rewritten string, limited bool) {
	program, err := tenon.LoadBytes("want.relay", []byte(rewritten), tenon.WithPoison())
	require.NoError(t, err)
	defer program.Close()
	original, random := parse(t, source), rand.New(rand.NewPCG(3, 4))
	sizes := []int{2, 1, 5}
	if limited {
		sizes = sizes[:1]
	}
	for _, size := range sizes {
		inputs := tenon.Values{}
		for _, p := range original.Def(ir.Main).Fn.Params {
			inputs[p.Name] = sample(t, random, p, size)
		}
		got, err := program.Run(t.Context(), inputs)
		require.NoError(t, err)
		for i, want := range evaluate(t, original, inputs) {
			result := got[program.Outputs()[i].Name]
			require.Equal(t, want.String(), result.String())
			for j := range want.Len() {
				require.InDelta(t, want.At(j).Float(), result.At(j).Float(), 1e-4, "result %d, element %d, at size %d", i, j, size)
			}
		}
	}
}

// evaluate uses the plain evaluator, unless the source is in the memory dialect, which that lacks.
func evaluate(t *testing.T, m *ir.Module, inputs tenon.Values) (results []*tensor.Tensor) {
	if !strings.Contains(m.String(), "memory.") {
		results, err := interp.Run(m, inputs)
		require.NoError(t, err)
		return results
	}
	program, err := tenon.LoadBytes("in.relay", []byte(m.String()))
	require.NoError(t, err)
	defer program.Close()
	outputs, err := program.Run(t.Context(), inputs)
	require.NoError(t, err)
	for _, port := range program.Outputs() {
		results = append(results, outputs[port.Name])
	}
	return results
}

func TestEveryPassHasAGoldenFile(t *testing.T) {
	for _, pass := range append(passes.Pipeline(), passes.Pass{Name: "verify"}) {
		paths, err := filepath.Glob("../testdata/passes/" + pass.Name + "_*.txtar")
		require.NoError(t, err)
		assert.NotEmpty(t, paths, pass.Name)
	}
}

func TestAPanicNamesItsPass(t *testing.T) {
	broken := passes.Pass{Name: "broken", Run: func(*ir.Module, passes.Config) error { panic("a bug") }}
	m := parse(t, []byte(`def @main() { 1 }`))
	assert.ErrorContains(t, passes.Run(m, passes.Config{Passes: []passes.Pass{broken}}, passes.Lower), "internal error in pass broken: a bug")
}
