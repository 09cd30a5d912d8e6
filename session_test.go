package tenon_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// requireFeedsBack compares some steps of a new session with the plain program's.
func requireFeedsBack(t *testing.T, m stateful, plain, program *tenon.Program) {
	dims := tenon.Dims{}
	for _, state := range program.States() {
		for axis, d := range state.Type.Shape {
			if name, free := d.Symbol(); free && axis == state.Axis {
				dims[name] = 40
			} else if free {
				dims[name] = 2
			}
		}
	}
	s := newSession(t, program, dims)
	state, done := stateOf(t, s), 0
	for _, rows := range []int{3, 1, 1, 1, 1, 4, 4, 4, 1, 1} {
		inputs := m.step(t, done, rows)
		got, err := s.Run(t.Context(), inputs)
		require.NoError(t, err)
		var want tenon.Values
		want, state = m.byHand(t, plain, state, inputs)
		requireSame(t, want, got)
		requireSame(t, state, stateOf(t, s))
		done += rows
	}
	require.NoError(t, s.Close())
}

func TestSessionEqualsFeedingBackByHand(t *testing.T) {
	for name, m := range statefuls {
		t.Run(name, func(t *testing.T) {
			plain := m.load(t, false)
			testdevice.Each(t, func(t *testing.T, device string) {
				requireFeedsBack(t, m, plain, m.load(t, true, tenon.WithDevice(device)))
				requireFeedsBack(t, m, plain, m.load(t, true, tenon.WithDevice(device), tenon.WithPoison()))
			})
			t.Run("under a cap and a limit", func(t *testing.T) {
				requireFeedsBack(t, m, plain, m.load(t, true, tenon.WithMemoryCap(1<<20), tenon.WithArenaLimit(1<<19)))
			})
			t.Run("from a compiled file", func(t *testing.T) {
				var file bytes.Buffer
				require.NoError(t, m.load(t, true).SaveTo(t.Context(), &file))
				requireFeedsBack(t, m, plain, stateful{file: "m.tenon", source: file.Bytes()}.load(t, false, tenon.WithPoison()))
			})
			t.Run("from lowered text", func(t *testing.T) {
				var text bytes.Buffer
				write := func(module *ir.Module) error { return module.Print(&text) }
				first := tenon.WithExample(m.firstStep(t))
				require.NoError(t, tenon.InspectBytes(m.file, m.source, []string{passes.Lower}, write, tenon.WithState(m.pairs), first))
				requireFeedsBack(t, m, plain, load(t, text.String(), tenon.WithPoison()))
			})
		})
	}
}

func TestPlanCountsTheState(t *testing.T) {
	for name, m := range statefuls {
		t.Run(name, func(t *testing.T) {
			program := m.load(t, true)
			s := newSession(t, program, m.dims(50))
			want := 0
			for _, state := range program.States() {
				shape := stateOf(t, s)[state.Input].Shape()
				if state.Axis >= 0 {
					shape[state.Axis] = 50
				}
				size, err := tensor.ByteSize(state.Type.DType, shape)
				require.NoError(t, err)
				want += m.places * size
			}
			assert.EqualValues(t, want, s.HeldBytes())

			dims := m.dims(50)
			dims["b"] = 2
			dims["n"] = 2
			if m.step(t, 0, 1)["mask"] != nil {
				dims["total"] = 50
			}
			need, err := program.Memory(dims)
			require.NoError(t, err)
			assert.EqualValues(t, want, need.StateBytes)
			assert.Equal(t, need.ArenaBytes+need.WeightBytes+need.StateBytes+need.InputBytes+need.OutputBytes, need.TotalBytes)
			assert.Less(t, need.OutputBytes, int64(300), "the state is no output")

			_, err = program.MemoryFor(m.firstStep(t))
			require.NoError(t, err)
		})
	}
}

// A sessionModel is what a session should hold, worked out by feeding the plain program by hand.
type sessionModel struct {
	done  int
	state tenon.Values
}

func TestSessionSurvivesFailuresAndCancellations(t *testing.T) {
	const capacity = 14
	names := slices.Sorted(maps.Keys(statefuls))
	plain := map[string]*tenon.Program{}
	programs := map[string][]*tenon.Program{}
	for name, m := range statefuls {
		plain[name] = m.load(t, false)
		programs[name] = []*tenon.Program{m.load(t, true), m.load(t, true, tenon.WithPoison()), m.load(t, true, tenon.WithDevice(testdevice.Remote))}
	}
	rapid.Check(t, func(r *rapid.T) {
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 3, 3).Draw(r, "models") {
			m := statefuls[name]
			s := newSession(t, rapid.SampledFrom(programs[name]).Draw(r, "program"), m.dims(capacity))
			history := []sessionModel{{0, stateOf(r, s)}}
			for range rapid.IntRange(4, 16).Draw(r, "actions") {
				s, history = m.act(t, r, plain[name], s, history)
				requireSame(r, history[len(history)-1].state, stateOf(r, s))
			}
			require.NoError(r, s.Close())
		}
	})
}

// act does one thing to a session. It returns the session to go on with, and what that has held so far.
func (m stateful) act(t *testing.T, r *rapid.T, plain *tenon.Program, s *tenon.Session, history []sessionModel) (*tenon.Session, []sessionModel) {
	now := history[len(history)-1]
	rows := rapid.SampledFrom([]int{1, 1, 1, 2, 5}).Draw(r, "rows")
	inputs := m.step(t, now.done, rows)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	switch rapid.SampledFrom([]string{"step", "step", "step", "fail", "cancel", "rewind", "clone", "rewrite", "reset"}).Draw(r, "action") {
	case "fail":
		inputs["pick"] = tensor.Vector[int64](1000)
		_, err := s.Run(ctx, inputs)
		_, badIndex := errors.AsType[*tenon.IndexError](err)
		require.True(r, badIndex || errors.Is(err, tenon.ErrFull), "got %v", err)
		return s, history
	case "cancel":
		go cancel()
	case "rewind":
		if m.rewinds {
			history = history[:rapid.IntRange(1, len(history)).Draw(r, "steps kept")]
			require.NoError(r, s.Rewind(history[len(history)-1].done))
		}
		return s, history
	case "clone":
		clone, err := s.Clone()
		require.NoError(r, errors.Join(err, s.Close()))
		return clone, history
	case "rewrite":
		require.NoError(r, errors.Join(s.Reset(), s.SetState(now.state)))
		return s, history
	case "reset":
		require.NoError(r, s.Reset())
		return s, history[:1]
	}
	got, err := s.Run(ctx, inputs)
	if errors.Is(err, context.Canceled) {
		return s, history
	}
	if m.places == 1 && s.Cap() > 0 && now.done+rows > s.Cap() {
		require.ErrorIs(r, err, tenon.ErrFull)
		return s, history
	}
	require.NoError(r, err)
	want, next := m.byHand(t, plain, now.state, inputs)
	requireSame(r, want, got)
	return s, append(history, sessionModel{now.done + rows, next})
}

func TestSessionSaysWhatIsWrong(t *testing.T) {
	m := statefuls["Attention"]
	program := m.load(t, true)
	assert.Len(t, program.Inputs(), 4)
	assert.Len(t, program.Outputs(), 1)
	assert.Equal(t, "Tensor[(b, 2, past, 8), float32]", program.States()[0].Type.String())
	assert.Equal(t, 2, program.States()[0].Axis)

	_, err := program.Run(t.Context(), m.step(t, 0, 1))
	require.ErrorContains(t, err, "runs only in a session")
	_, err = program.NewSession(nil)
	require.ErrorContains(t, err, `dimension past needs a value, of 0 or more: it is the capacity of the state "past_k"`)
	_, err = program.NewSession(tenon.Dims{"past": 4, "pasts": 2})
	require.ErrorContains(t, err, `there is no dimension "pasts"`)
	_, err = program.NewSession(tenon.Dims{"past": 1 << 50})
	require.ErrorIs(t, err, tenon.ErrOutOfMemory)

	s := newSession(t, program, m.dims(4))
	_, err = s.Run(t.Context(), m.step(t, 0, 5))
	require.EqualError(t, err, "the session is full: the step needs 5 rows, and there is room for 4")
	inputs := m.step(t, 0, 1)
	inputs["past_k"] = wave(t, 2, 2, 0, 8)
	_, err = s.Run(t.Context(), inputs)
	require.ErrorContains(t, err, `"past_k" is a state`)
	require.ErrorContains(t, s.Rewind(1), "cannot go back to the length 1")
	require.ErrorContains(t, s.SetState(tenon.Values{"past_q": wave(t, 1)}), `there is no state "past_q"`)
	require.ErrorIs(t, s.SetState(tenon.Values{"past_k": wave(t, 2, 2, 1, 8), "past_v": wave(t, 2, 2, 5, 8)}), tenon.ErrFull)
	require.ErrorIs(t, s.SetState(tenon.Values{"past_k": wave(t, 2, 3, 1, 8)}), tenon.ErrShape)
	assert.Zero(t, s.Len())
	require.NoError(t, s.Close())
	require.ErrorIs(t, s.Reset(), tenon.ErrClosed)

	for want, pairs := range map[string]map[string]string{
		`there is no output "present"`:       {"present": "past_k"},
		`there is no input "past"`:           {"present_k": "past"},
		`output "out" cannot feed input "pi`: {"out": "pick"},
		`are to feed the input "past_k"`:     {"present_k": "past_k", "present_v": "past_k"},
	} {
		_, err := tenon.LoadBytes(m.file, m.source, tenon.WithState(pairs))
		require.ErrorContains(t, err, want)
	}
}

func TestOnlyAppendedStatesRewind(t *testing.T) {
	for _, name := range []string{"TensorScatter", "a sliding window", "a recurrent pair"} {
		m := statefuls[name]
		s := newSession(t, m.load(t, true), m.dims(8))
		_, err := s.Run(t.Context(), m.step(t, 0, 2))
		require.NoError(t, err)
		require.ErrorIs(t, s.Rewind(0), errors.ErrUnsupported, name)
	}
}

func TestSessionsCountAgainstTheCap(t *testing.T) {
	m := statefuls["Attention"]
	const stateBytes = 2 * 2 * 2 * 1000 * 8 * 4
	program := m.load(t, true, tenon.WithMemoryCap(5*stateBytes/2))
	sessions := []*tenon.Session{newSession(t, program, m.dims(1000)), newSession(t, program, m.dims(1000))}
	_, err := program.NewSession(m.dims(1000))
	require.ErrorIs(t, err, tenon.ErrOutOfMemory)
	assert.EqualValues(t, 2*stateBytes, program.HeldBytes())

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var group sync.WaitGroup
	for _, s := range sessions {
		group.Go(func() {
			for done := range 20 {
				if _, err := s.Run(ctx, m.step(t, done, 1)); err != nil {
					t.Error(err)
					return
				}
				assert.LessOrEqual(t, program.HeldBytes(), int64(5*stateBytes/2))
			}
		})
	}
	group.Wait()
	requireSame(t, stateOf(t, sessions[0]), stateOf(t, sessions[1]))

	require.NoError(t, sessions[0].Close())
	newSession(t, program, m.dims(1000))
}

func TestStateInFloat16(t *testing.T) {
	for _, name := range []string{"GroupQueryAttention", "Attention", "an append between transposes", "a sliding window"} {
		t.Run(name, func(t *testing.T) {
			m := statefuls[name]
			testdevice.Each(t, func(t *testing.T, device string) {
				program := m.load(t, true, tenon.WithStatePrecision(tensor.Float16), tenon.WithDevice(device), tenon.WithPoison())
				half, full := newSession(t, program, m.dims(32)), newSession(t, m.load(t, true), m.dims(32))
				assert.Equal(t, full.HeldBytes(), 2*half.HeldBytes())
				done := 0
				for _, rows := range []int{4, 1, 1, 1} {
					want, err := full.Run(t.Context(), m.step(t, done, rows))
					require.NoError(t, err)
					got, err := half.Run(t.Context(), m.step(t, done, rows))
					require.NoError(t, err)
					for name := range want {
						// Each element is below 1, so rounding moves it by at most 2^-12, and at most 7 are summed.
						assert.InDeltaSlice(t, floats(t, want[name]), floats(t, got[name]), 7*0x1p-12)
					}
					done += rows
				}
				kept := stateOf(t, half)
				require.NoError(t, half.SetState(stateOf(t, full)))
				requireSame(t, kept, stateOf(t, half))
			})
		})
	}
}

func TestAttentionReadsACacheWhereItLies(t *testing.T) {
	for _, precision := range []tensor.DType{tensor.Float32, tensor.Float16} {
		for _, name := range []string{"GroupQueryAttention", "Attention"} {
			m := statefuls[name]
			dims := tenon.Dims{"b": 1, "n": 1, "past": 1 << 14}
			if name == "GroupQueryAttention" {
				dims["total"] = dims["past"]
			}
			need, err := m.load(t, true, tenon.WithStatePrecision(precision), tenon.WithThreads(1)).Memory(dims)
			require.NoError(t, err)
			for _, buffer := range need.Buffers {
				assert.Less(t, buffer.Size, need.StateBytes/2, "%s has a copy of the cache: %v", name, buffer)
			}
		}
	}
}

func TestStatesByPattern(t *testing.T) {
	m := statefuls["Attention"]
	pattern := tenon.WithState(map[string]string{"present_*": "past_*"})
	want := m.load(t, true).States()
	assert.Equal(t, want, m.load(t, false, pattern).States())
	assert.Equal(t, want, m.load(t, false, pattern, tenon.WithOutputs("out")).States())
	_, err := tenon.LoadBytes(m.file, m.source, tenon.WithState(map[string]string{"future_*": "past_*"}))
	require.ErrorContains(t, err, `there is no output "future_*"`)
}
