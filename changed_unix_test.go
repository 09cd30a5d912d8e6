//go:build unix

package tenon_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	"github.com/tenon/tenon/backend/transfer"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// A servedFile is a program on disk, with one large weight w.
type servedFile struct {
	program string // What to load.
	weight  string // The file that holds the weight.
}

const servedRows = 512 // The weight is square, and large enough to be mapped.

// serve writes a model of the given nodes as one of "onnx", "external" and "tenon". Its input x is a matrix.
func serve(t *testing.T, kind, nodes string) servedFile {
	w := wave(t, servedRows, servedRows)
	x := ox.Input("x", fmt.Sprintf("float32[n,%d]", servedRows))
	model := ox.File(18, "y", x, ox.Message(5, ox.TensorFields("w", w)), ox.Nodes(nodes))
	switch kind {
	case "external":
		external := ox.External("w", fmt.Sprintf("float32[%d,%[1]d]", servedRows), "w.bin", "0")
		path := writeFile(t, "m.onnx", ox.File(18, "y", x, external, ox.Nodes(nodes)))
		data := filepath.Join(filepath.Dir(path), "w.bin")
		require.NoError(t, os.WriteFile(data, w.Bytes(), 0o600))
		return servedFile{path, data}
	case "tenon":
		model = saved(t, loadONNX(t, model))
	}
	path := writeFile(t, "m."+kind, model)
	return servedFile{path, path}
}

func (f servedFile) load(t *testing.T, options ...tenon.Option) *tenon.Program {
	program, err := tenon.Load(f.program, append(options, tenon.WithThreads(4))...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, program.Close()) })
	return program
}

// overwrite changes bytes in the middle of a file, and keeps its size.
func overwrite(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(make([]byte, 4096), 2*servedRows*servedRows)
	return errors.Join(err, file.Close())
}

func truncate(path string) error { return os.Truncate(path, 0) }

var harmfulChanges = map[string]func(path string) error{
	"truncate":  truncate,
	"overwrite": overwrite,
	"copy over": func(path string) error {
		data, err := os.ReadFile(path)
		slices.Reverse(data)
		return errors.Join(err, os.WriteFile(path, data, 0o600))
	},
	"overwrite and restore the time": func(path string) error {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		return errors.Join(overwrite(path), os.Chtimes(path, info.ModTime(), info.ModTime()))
	},
}

var servedKinds = []string{"onnx", "external", "tenon"}

// A sum reads its weight in the file at every run. A product reads a packed copy.
const readsTheFile, readsACopy = "y = Add(x, w)", "y = MatMul(x, w)"

func TestARunOfAChangedFileGivesTheOldAnswerOrAnError(t *testing.T) {
	inputs := tenon.Values{"x": wave(t, servedRows, servedRows)}
	for name, change := range harmfulChanges {
		for _, kind := range servedKinds {
			for _, nodes := range []string{readsTheFile, readsACopy} {
				file := serve(t, kind, nodes)
				program := file.load(t)
				want, err := program.Run(t.Context(), inputs)
				require.NoError(t, err)
				require.NoError(t, change(file.weight))
				for range 2 {
					got, err := program.Run(t.Context(), inputs)
					if nodes == readsACopy && kind != "tenon" {
						require.NoError(t, err, name, kind)
						require.True(t, slices.Equal(want["y"].Bytes(), got["y"].Bytes()), name, kind)
						continue
					}
					require.ErrorIs(t, err, tenon.ErrChanged, name, kind)
					require.ErrorContains(t, err, file.weight)
				}
				require.ErrorIs(t, program.SaveTo(t.Context(), io.Discard), tenon.ErrChanged)
			}
		}
	}
}

func TestAFileMayBeReplacedOrDeleted(t *testing.T) {
	inputs := tenon.Values{"x": wave(t, 1, servedRows)}
	for _, kind := range servedKinds {
		file := serve(t, kind, readsTheFile)
		program := file.load(t)
		want, err := program.Run(t.Context(), inputs)
		require.NoError(t, err)
		assertRunIntoAllocatesNothing(t, program, inputs)
		path, other := file.weight, file.weight+".other"
		for i, step := range []func() error{
			func() error { return os.Chmod(path, 0o400) },
			func() error { return os.Rename(path, other) },
			func() error { return os.Rename(other, path) },
			func() error { return os.Link(path, other) },
			func() error { return os.Rename(writeFile(t, "new", []byte("new")), path) },
			func() error { return os.Remove(other) },
		} {
			require.NoError(t, step())
			got, err := program.Run(t.Context(), inputs)
			require.NoError(t, err, "%s, step %d", kind, i)
			require.True(t, slices.Equal(want["y"].Bytes(), got["y"].Bytes()))
		}
		require.NoError(t, program.SaveTo(t.Context(), io.Discard))
	}
}

func TestChecksumsClearACompiledFileOfDoubt(t *testing.T) {
	file := serve(t, "tenon", readsACopy)
	program := file.load(t)
	require.NoError(t, os.Chmod(file.weight, 0o600)) // This changes nothing but the time of the last change.
	_, err := program.Run(t.Context(), tenon.Values{"x": wave(t, 1, servedRows)})
	require.NoError(t, err)
}

// A meddler calls a function once, when it is next asked to bind a kernel: that is, in the middle of a
// run, after the file has been checked and before the kernel reads it.
type meddler struct{ backend.Device }

var meddle atomic.Pointer[func()]

func (d meddler) Bind(k *kernel.Kernel, c kernel.Call) (backend.Launch, error) {
	if f := meddle.Swap(nil); f != nil {
		(*f)()
	}
	return d.Device.Bind(k, c)
}

func meddleWith(t *testing.T, path string, change func(string) error) {
	meddle.Store(new(func() { assert.NoError(t, change(path)) }))
}

func init() {
	for _, kind := range []string{"host", testdevice.Remote} {
		backend.Register("meddling-"+kind, backendtest.Wrapping(kind, func(d backend.Device) backend.Device { return meddler{d} }))
	}
}

func TestAFileChangesDuringARun(t *testing.T) {
	inputs := tenon.Values{"x": wave(t, servedRows, servedRows)}
	for _, change := range []func(string) error{truncate, overwrite} {
		for _, c := range []struct{ kind, nodes, device string }{
			{"onnx", readsTheFile, "meddling-host"},
			{"onnx", readsTheFile, "meddling-remote"},
			{"external", readsTheFile, "meddling-host"},
			{"tenon", readsACopy, "meddling-host"},
		} {
			file := serve(t, c.kind, c.nodes)
			program := file.load(t, tenon.WithDevice(c.device))
			meddleWith(t, file.weight, change)
			_, err := program.Run(t.Context(), inputs)
			require.ErrorIs(t, err, tenon.ErrChanged, c)
		}
	}
}

func TestAFileChangesDuringItsLoad(t *testing.T) {
	for _, change := range []func(string) error{truncate, overwrite} {
		file := serve(t, "onnx", readsACopy)
		meddleWith(t, file.weight, change) // As the weight is packed.
		_, err := tenon.Load(file.program, tenon.WithDevice("meddling-host"), tenon.WithThreads(4))
		require.ErrorIs(t, err, tenon.ErrChanged)

		file = serve(t, "onnx", readsACopy)
		err = tenon.Inspect(file.program, nil, func(m *ir.Module) error { return errors.Join(change(file.weight), m.Print(io.Discard)) })
		require.ErrorIs(t, err, tenon.ErrChanged)
	}
}

func TestAFileChangesBeforeOrWhileAVariantIsCompiled(t *testing.T) {
	const nodes = "p = MatMul(x, w)\n y = Squeeze(p)"
	one, two := tenon.Values{"x": wave(t, 1, servedRows)}, tenon.Values{"x": wave(t, 2, servedRows)}
	for _, kind := range servedKinds {
		for _, meanwhile := range []bool{false, true} {
			file := serve(t, kind, nodes)
			armed := false
			meddling := passes.Pass{Name: "meddle", Run: func(*ir.Module, passes.Config) error {
				if armed {
					return truncate(file.weight)
				}
				return nil
			}}
			program := file.load(t, tenon.WithPasses(slices.Insert(passes.Pipeline(), 0, meddling)))
			want, err := program.Run(t.Context(), one)
			require.NoError(t, err)
			armed = meanwhile
			if !meanwhile {
				require.NoError(t, overwrite(file.weight))
			}
			_, err = program.Run(t.Context(), two)
			require.ErrorIs(t, err, tenon.ErrChanged)

			got, err := program.Run(t.Context(), one)
			require.NoError(t, err, "the first variant has packed its weight")
			assertClose(t, want["y"], got["y"])
		}
	}
}

func TestNoBatchIsEmittedFromAChangedFile(t *testing.T) {
	const source = `def @main(%w: Tensor[(512, 512), float32], %x: float32) { device.outfeed((%w + %x,)); %x }`
	path := writeFile(t, "m.tenon", saved(t, load(t, source, tenon.WithWeights(tenon.Values{"w": wave(t, servedRows, servedRows)}))))
	runner := newRunner(t, servedFile{path, path}.load(t, tenon.WithDevice("meddling-host")))
	queue, err := transfer.NewQueue(1)
	require.NoError(t, err)
	meddleWith(t, path, overwrite)
	_, err = runner.Stream(t.Context(), named("x", "float32[] 1"), nil, queue)
	require.ErrorIs(t, err, tenon.ErrChanged)
	_, err = queue.Get(t.Context())
	require.ErrorIs(t, err, tenon.ErrChanged)
}

func TestAFileOfWeightsIsNotReadAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.safetensors")
	w := wave(t, servedRows, servedRows)
	require.NoError(t, tensor.WriteFile(path, tenon.Values{"w": w}))
	weights, err := tensor.ReadFile(path)
	require.NoError(t, err)
	program := load(t, `def @main(%w: Tensor[(512, 512), float32], %x: float32) { %w * %x }`, tenon.WithWeights(weights))
	require.NoError(t, truncate(path))
	out, err := program.Run(t.Context(), named("x", "float32[] 1"))
	require.NoError(t, err)
	assert.True(t, slices.Equal(w.Bytes(), out["output0"].Bytes()))
}
