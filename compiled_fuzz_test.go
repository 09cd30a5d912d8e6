package tenon_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/container"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

const structures = `
type Shape[A] { Dot, Pair(A, Shape[A]) }
def @main(%x: Tensor[(n), float32], %flag: bool) {
  let %cell = ref(%x);
  let %twice = fn (%y) { ref_write(%cell, %y + ref_read(%cell)) };
  let %list = @map(%twice, Cons(%x, Cons(%x, Nil)));
  match (if (%flag) { Dot } else { Pair((%x, 1), Dot) }) { Pair((%y, _), _) => %y, _ => ref_read(%cell) }
}`

// tiledText returns a lowered program that has a loop over tiles.
func tiledText(t testing.TB) (text string) {
	path := writeFile(t, "tiled.relay", []byte(`def @main(%x: Tensor[(64, 16), float32]) { sum(cumsum(tile(%x, reps=[1, 8]), axis=1), axis=[1]) }`))
	require.NoError(t, tenon.Inspect(path, []string{passes.Lower}, func(m *ir.Module) error {
		text = m.String()
		return nil
	}, tenon.WithArenaLimit(16<<10)))
	require.Contains(t, text, "for (")
	return text
}

// FuzzCompiledFile changes one part of a file, and then gives it the right checksums, so that all
// that lies behind them is tried. A part beyond the last stands for the whole file.
func FuzzCompiledFile(f *testing.F) {
	programs := []*tenon.Program{
		load(f, encoder, tenon.WithWeights(encoderWeights(f))), load(f, filling), load(f, tiledText(f)), load(f, structures),
		loadONNX(f, variantCases["one label has two sizes"].model), loadONNX(f, variantCases["a small input breaks an assumption"].model),
		loadONNX(f, summing, tenon.WithExample(tenon.Values{"x": ox.Literal("int32[1,1] 0"), "axes": ox.Literal("int64[1] 0")})),
	}
	var files []*container.File
	for i, program := range programs {
		data := saved(f, program)
		file, err := container.Open(data)
		require.NoError(f, err)
		files = append(files, file)
		for part := file.Len() - 2; part < file.Len(); part++ { // A module and the index.
			f.Add(uint8(i), uint8(part), file.Unchecked(part))
		}
		if len(data) < 2000 {
			f.Add(uint8(i), uint8(file.Len()), data)
		}
	}
	f.Fuzz(func(t *testing.T, which, part uint8, data []byte) {
		if file := files[int(which)%len(files)]; int(part) < file.Len() {
			data = withPart(t, file, int(part), data)
		}
		program, err := tenon.LoadBytes("m.tenon", data, tenon.WithThreads(1), tenon.WithMemoryCap(1<<20))
		if err == nil {
			err = runOnZeros(t.Context(), program)
			require.NoError(t, program.Close())
		}
		if err != nil {
			require.NotContains(t, err.Error(), "internal error")
		}
	})
}

func withPart(t *testing.T, file *container.File, part int, data []byte) []byte {
	parts := make([][]byte, file.Len())
	for i := range parts {
		parts[i] = file.Unchecked(i)
	}
	parts[part] = data
	var b container.Builder
	for _, contents := range parts[:len(parts)-1] {
		b.Add(contents)
	}
	var changed bytes.Buffer
	require.NoError(t, b.Write(&changed, parts[len(parts)-1]))
	return changed.Bytes()
}

// runOnZeros runs a program at a few sizes, if that takes little memory, and stops it if it is slow.
func runOnZeros(ctx context.Context, program *tenon.Program) (err error) {
	const little = 1 << 20
	ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	for size := range 4 {
		inputs := tenon.Values{}
		for i, port := range program.Inputs() {
			var shape []int
			for _, d := range port.Type.Shape {
				n, constant := d.Const()
				if !constant {
					n = int64(size + i*(size%2))
				}
				shape = append(shape, int(n))
			}
			if bytes, err := tensor.ByteSize(port.Type.DType, shape); err != nil || bytes > little {
				return err
			}
			inputs[port.Name], _ = tensor.Zeros(port.Type.DType, shape...)
		}
		var need *tenon.Memory
		if need, err = program.MemoryFor(inputs); err == nil && need.TotalBytes < little {
			_, err = program.Run(ctx, inputs)
		}
	}
	return err
}
