package tenon_test

import (
	"flag"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

var (
	realModels = flag.String("models", "", "folders, separated by spaces, each with a model.onnx that carries state")
	realPoison = flag.Bool("poison", false, "run the sessions of those models under poison")
)

// statePatterns are the names by which published models pair their outputs and inputs.
var statePatterns = []map[string]string{
	{"present.*": "past_key_values.*"},
	{"present.*": "past.*"},
	{"stateN": "state"},
	{"*_cache_out": "*_cache"},
}

// A decoder is fed tokens. Any other model is fed noise, of the shapes in the first input.npz beside it.
func TestRealSessionsEqualFeedingBackByHand(t *testing.T) {
	if *realModels == "" {
		t.Skip("make test-sessions gives it models")
	}
	for folder := range strings.FieldsSeq(*realModels) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			plain, err := tenon.Load(filepath.Join(folder, "model.onnx"))
			require.NoError(t, err)
			defer plain.Close()
			program := loadWithState(t, filepath.Join(folder, "model.onnx"))
			defer program.Close()

			m := stateful{pairs: map[string]string{}}
			dims := tenon.Dims{}
			for _, state := range program.States() {
				m.pairs[state.Output] = state.Input
				if state.Axis >= 0 {
					name, _ := state.Type.Shape[state.Axis].Symbol()
					dims[name] = 64
				}
			}
			s := newSession(t, program, dims)
			state, got := stateOf(t, s), tenon.Values{}
			var before, after runtime.MemStats
			done := 0
			for _, rows := range []int{5, 5, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1} {
				inputs := realStep(t, folder, program, done, rows)
				runtime.ReadMemStats(&before)
				err := s.RunInto(t.Context(), inputs, got)
				runtime.ReadMemStats(&after)
				require.NoError(t, err)
				var want tenon.Values
				want, state = m.byHand(t, plain, state, inputs)
				requireSame(t, want, got)
				requireSame(t, state, stateOf(t, s))
				done += rows
			}
			t.Logf("allocations in the last step: %d; compilations: %d; going back: %v", after.Mallocs-before.Mallocs, program.Compilations(), s.Rewind(0))
		})
	}
}

func loadWithState(t *testing.T, path string) *tenon.Program {
	for _, pairs := range statePatterns {
		options := []tenon.Option{tenon.WithState(pairs)}
		if *realPoison {
			options = append(options, tenon.WithPoison())
		}
		program, err := tenon.Load(path, options...)
		if err == nil {
			return program
		}
		require.ErrorIs(t, err, tenon.ErrInput)
	}
	require.FailNow(t, "no pattern pairs its outputs and inputs")
	return nil
}

// realStep returns the inputs of a step that adds some rows after the given number.
func realStep(t *testing.T, folder string, program *tenon.Program, done, rows int) tenon.Values {
	counting := func(first, step int) *tensor.Tensor {
		x := filled[int64](t, 0, 1, rows)
		for i := range rows {
			x.Set(i, tensor.IntScalar(tensor.Int64, int64(first+i*step)))
		}
		return x
	}
	inputs := tenon.Values{"input_ids": counting(3+done, 7), "position_ids": counting(done, 1), "attention_mask": filled[int64](t, 1, 1, done+rows)}
	if inputs[program.Inputs()[0].Name] == nil {
		cases, err := filepath.Glob(filepath.Join(folder, "*", "input.npz"))
		require.NoError(t, err)
		require.NotEmpty(t, cases)
		inputs, err = tensor.ReadFile(cases[0])
		require.NoError(t, err)
	}
	maps.DeleteFunc(inputs, func(name string, _ *tensor.Tensor) bool {
		return !slices.ContainsFunc(program.Inputs(), func(p tenon.Port) bool { return p.Name == name })
	})
	for name, x := range inputs {
		if x.DType() == tensor.Float32 {
			inputs[name] = noise(t, done, x.Shape()...)
		}
	}
	return inputs
}
