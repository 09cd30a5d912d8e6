package tensor_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tensor"
)

func TestShardedSafetensors(t *testing.T) {
	folder := t.TempDir()
	a, b := tensor.Vector[float32](1, 2), tensor.Vector[int64](3)
	for file, tensors := range map[string]map[string]*tensor.Tensor{"1": {"a": a}, "2": {"b": b}, "3": {"a": a, "c": b}} {
		require.NoError(t, tensor.WriteFile(filepath.Join(folder, file+".safetensors"), tensors))
	}
	read := func(index string) (map[string]*tensor.Tensor, error) {
		path := filepath.Join(folder, "model.safetensors.index.json")
		require.NoError(t, os.WriteFile(path, []byte(index), 0o644))
		return tensor.ReadFile(path)
	}

	const clean = `{"metadata": {"total_size": 16}, "weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}`
	for _, index := range []string{clean, "\uFEFF" + clean + "\r\n"} {
		got, err := read(index)
		require.NoError(t, err)
		assert.Equal(t, map[string]*tensor.Tensor{"a": a, "b": b}, got)
	}

	for index, want := range map[string]string{
		`{"hidden_size": 8}`:                                           `it has no "weight_map"`,
		`{"weight_map": {"a": `:                                        "not an index of safetensors shards",
		`{"weight_map": {"a": "4.safetensors"}}`:                       "4.safetensors",
		`{"weight_map": {"a": "2.safetensors"}}`:                       `tensor "a" is not in its shard, 2.safetensors`,
		`{"weight_map": {"a": "../1.safetensors"}}`:                    "is not within the index's folder",
		`{"weight_map": {"a": "model.safetensors.index.json"}}`:        "is not a .safetensors file",
		`{"weight_map": {"a": "1.safetensors", "c": "3.safetensors"}}`: `tensor "a" is in both 1.safetensors and 3.safetensors`,
	} {
		_, err := read(index)
		assert.ErrorContains(t, err, want, index)
	}
}
