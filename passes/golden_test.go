package passes_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/testing/interp"
	_ "github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Each file in testdata/passes applies one pass to its in.relay. Its opening comment may have these lines:
//
//	pass: name         the pass, which is required
//	device: name       the program's own device, if that is not the host
//	precision: dtype   the precision
//	limit: bytes       an arena limit, at n = 2
//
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

			pass, config := settings(t, string(archive.Comment))
			require.True(t, strings.HasPrefix(filepath.Base(path), pass+"_"), "the file is not named after its pass, %q", pass)

			m := parseWith(t, source, newSampler(config, 1))
			var got, text string
			err = passes.Run(m, config, pass)
			if want.Name == "want.error" {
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
				requireEquivalent(t, source, text, config)
			}
		})
	}
}

var settingLine = regexp.MustCompile(`(?m)^(pass|device|precision|limit): (.+)$`)

// settings reads the opening comment of a golden file.
func settings(t *testing.T, comment string) (pass string, config passes.Config) {
	lines := map[string]string{"device": "host"}
	for _, match := range settingLine.FindAllStringSubmatch(comment, -1) {
		lines[match[1]] = match[2]
	}
	config = configFor(t, lines["device"])
	if name, ok := lines["precision"]; ok {
		require.Equal(t, tensor.BFloat16.String(), name)
		config.Precision = tensor.BFloat16
	}
	if limit, ok := lines["limit"]; ok {
		_, err := fmt.Sscan(limit, &config.ArenaLimit)
		require.NoError(t, err)
		config.Dims = map[string]int64{backend.Threads: 2, "n": 2}
	}
	return lines["pass"], config
}

func hostConfig(t *testing.T) passes.Config { return configFor(t, "host") }

func configFor(t *testing.T, name string) passes.Config {
	device, err := backend.Open(name, backend.Options{Threads: 1})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, device.Close()) })
	return passes.Config{Device: name, Verify: true, Open: func(string) (backend.Device, error) { return device, nil }}
}

func parse(t *testing.T, source []byte) *ir.Module {
	return parseWith(t, source, newSampler(passes.Config{}, 1))
}

// parseWith returns a typed module, in which the parameters whose names begin with "w" are constants.
func parseWith(t *testing.T, source []byte, weights sampler) *ir.Module {
	m, err := parser.Parse("in.relay", source)
	require.NoError(t, err)
	require.NoError(t, passes.Infer(m))
	main := m.Def(ir.Main).Fn
	main.Params = slices.DeleteFunc(main.Params, func(p *ir.Value) bool {
		if strings.HasPrefix(p.Name, "w") {
			*p = *ir.NewConst(weights.sample(t, p, 0))
		}
		return p.IsAtom()
	})
	return m
}

// A sampler makes random tensors. Where a pass may change what is rounded, its floats are multiples
// of 1/4, whose short sums of products are exact in every dtype.
type sampler struct {
	random *rand.Rand
	coarse bool
}

func newSampler(config passes.Config, seed uint64) sampler {
	return sampler{rand.New(rand.NewPCG(seed, seed+1)), config.Precision != 0}
}

// sample returns a value for a parameter, with every symbol at size. A bool says whether that is odd.
func (s sampler) sample(t *testing.T, p *ir.Value, size int) *tensor.Tensor {
	var shape []int
	for _, d := range p.Shape() {
		n, err := d.Eval(func(string) (int64, bool) { return int64(size), true })
		require.NoError(t, err)
		shape = append(shape, int(n))
	}
	value, err := tensor.Zeros(p.DType(), shape...)
	require.NoError(t, err)
	for i := range value.Len() {
		x := 2*s.random.Float64() - 1
		switch {
		case p.DType() == tensor.Bool:
			x = float64((size + i) % 2)
		case p.DType().IsInteger():
			x = float64(s.random.IntN(8) - 1)
		case s.coarse || p.DType() == tensor.Float16:
			x = math.Round(4*x) / 4
		}
		value.Set(i, tensor.FloatScalar(tensor.Float64, x))
	}
	return value
}

func requireEquivalent(t *testing.T, source []byte, rewritten string, config passes.Config) {
	program, err := tenon.LoadBytes("want.relay", []byte(rewritten), tenon.WithPoison())
	require.NoError(t, err)
	defer program.Close()
	original := parseWith(t, source, newSampler(config, 1))
	random := newSampler(config, 3)
	sizes := []int{2, 1, 5}
	if config.ArenaLimit > 0 {
		sizes = sizes[:1]
	}
	for _, size := range sizes {
		inputs := tenon.Values{}
		for _, p := range original.Def(ir.Main).Fn.Params {
			inputs[p.Name] = random.sample(t, p, size)
		}
		got := resultsOf(t, program, inputs)
		for i, want := range evaluate(t, original, inputs) {
			result := got[i]
			require.Equal(t, want.String(), result.String())
			for j := range want.Len() {
				require.InDelta(t, want.At(j).Float(), result.At(j).Float(), 1e-4, "result %d, element %d, at size %d", i, j, size)
			}
		}
	}
}

// resultsOf runs a program, and returns its results in order. If it has states, they are among the inputs,
// each that grows has the length n, and they come last among the results.
func resultsOf(t *testing.T, program *tenon.Program, inputs tenon.Values) (results []*tensor.Tensor) {
	dims := tenon.Dims{}
	given, before := maps.Clone(inputs), tenon.Values{}
	for _, state := range program.States() {
		if state.Axis >= 0 {
			dims["n"] = 16
		}
		before[state.Input] = given[state.Input]
		delete(given, state.Input)
	}
	session, err := program.NewSession(dims)
	require.NoError(t, err)
	require.NoError(t, session.SetState(before))
	outputs, err := session.Run(t.Context(), given)
	require.NoError(t, err)
	after, err := session.State()
	require.NoError(t, err)
	for _, port := range program.Outputs() {
		results = append(results, outputs[port.Name])
	}
	for _, state := range program.States() {
		results = append(results, after[state.Input])
	}
	return results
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
