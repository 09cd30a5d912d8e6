package tensor_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tensor"
)

func TestDecodeKnowsEachFormatByItsContents(t *testing.T) {
	x := tensor.Vector[int32](1, 2, 3)
	for file, name := range map[string]string{"a.npz": "x", "a.npy": "", "a.safetensors": "x", "a.params": "x"} {
		path := filepath.Join(t.TempDir(), file)
		require.NoError(t, tensor.WriteFile(path, map[string]*tensor.Tensor{"x": x}))
		data, err := os.ReadFile(path)
		require.NoError(t, err)

		got, err := tensor.Decode("pipe", data)
		require.NoError(t, err, file)
		assert.Equal(t, map[string]*tensor.Tensor{name: x}, got, file)

		_, err = tensor.Decode("pipe", data[:len(data)-1])
		require.ErrorContains(t, err, "pipe: ", file)
	}
	_, err := tensor.Decode("pipe", []byte("output0  Tensor[(1), float32]"))
	assert.ErrorContains(t, err, "it is not in the .npz, .npy, .safetensors or .params format")
}

func TestWriteNPZWritesNothingIfADTypeIsNotNumPys(t *testing.T) {
	large, err := tensor.Zeros(tensor.Float32, 1<<16)
	require.NoError(t, err)
	half, err := tensor.Zeros(tensor.BFloat16, 1)
	require.NoError(t, err)
	var stream bytes.Buffer
	require.ErrorContains(t, tensor.WriteNPZ(&stream, map[string]*tensor.Tensor{"a": large, "b": half}), `tensor "b": NumPy has no bfloat16`)
	assert.Zero(t, stream.Len())
}
