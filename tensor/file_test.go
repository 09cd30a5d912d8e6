package tensor_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tensor"
)

// counting returns a tensor whose element i is i.
func counting(t testing.TB, d tensor.DType, shape ...int) *tensor.Tensor {
	t.Helper()
	x, err := tensor.Zeros(d, shape...)
	require.NoError(t, err)
	for i := range x.Len() {
		x.Set(i, tensor.IntScalar(tensor.Int64, int64(i)))
	}
	return x
}

func assertSameTensors(t *testing.T, want, got map[string]*tensor.Tensor) {
	t.Helper()
	require.Len(t, got, len(want))
	for name, x := range want {
		require.Contains(t, got, name)
		assert.Equal(t, x.String(), got[name].String(), name)
		assert.Equal(t, x.Bytes(), got[name].Bytes(), name)
	}
}

func readBytes(t *testing.T, name string, data []byte) (map[string]*tensor.Tensor, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return tensor.ReadFile(path)
}

func written(t testing.TB, name string, x *tensor.Tensor) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, tensor.WriteFile(path, map[string]*tensor.Tensor{"x": x}))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestReadsWhatNumPyWrites(t *testing.T) {
	arrays := map[string]*tensor.Tensor{
		"plain":         counting(t, tensor.Float32, 2, 3, 4),
		"fortran":       counting(t, tensor.Int16, 2, 3, 4),
		"big-endian":    counting(t, tensor.Float64, 2, 3, 4),
		"both/orders:0": counting(t, tensor.Uint32, 2, 3, 4),
		"half":          counting(t, tensor.Float16, 2, 3, 4),
		"bool":          counting(t, tensor.Bool, 2, 3, 4),
		"scalar":        counting(t, tensor.Int64),
		"empty":         counting(t, tensor.Float32, 3, 0),
	}
	for name, want := range map[string]map[string]*tensor.Tensor{
		"stored.npz": arrays, "deflated.npz": arrays, "fortran.npy": {"": arrays["fortran"]},
	} {
		got, err := tensor.ReadFile(filepath.Join("testdata", name))
		require.NoError(t, err)
		assertSameTensors(t, want, got)
	}
	_, err := tensor.ReadFile("testdata/strings.npy")
	require.ErrorContains(t, err, `testdata/strings.npy: unsupported dtype "<U1"`)
	_, err = tensor.ReadFile("testdata/records.npy")
	require.ErrorContains(t, err, "an array of records")
}

func TestFilesRoundTrip(t *testing.T) {
	for _, name := range []string{"a.npz", "a.safetensors", "a.params", "A.NPZ"} {
		want := map[string]*tensor.Tensor{}
		for d := tensor.Bool; d.Size() > 0; d++ {
			for _, shape := range [][]int{{}, {3}, {2, 0}, {2, 1, 3}} {
				if x := counting(t, d, shape...); d != tensor.BFloat16 || name == "a.safetensors" || name == "a.params" {
					key := "../é/" + x.String() + ".npy"
					want[key] = x
				}
			}
		}
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, tensor.WriteFile(path, want))
		got, err := tensor.ReadFile(path)
		require.NoError(t, err)
		assertSameTensors(t, want, got)
	}
}

var fileNames = []string{"x.npy", "x.npz", "x.safetensors", "x.params"}

func TestEveryTruncationIsRefused(t *testing.T) {
	for _, name := range fileNames {
		data, path := written(t, name, counting(t, tensor.Int16, 2, 3)), filepath.Join(t.TempDir(), name)
		for size := range data {
			require.NoError(t, os.WriteFile(path, data[:size], 0o600))
			_, err := tensor.ReadFile(path)
			require.ErrorContains(t, err, name, "%d bytes", size)
		}
	}
}

func words(values ...uint64) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func npy(header string, data ...byte) []byte {
	return slices.Concat([]byte("\x93NUMPY\x02\x00"), words(uint64(len(header)))[:4], []byte(header), data)
}

func safetensors(header string, data ...byte) []byte {
	return slices.Concat(words(uint64(len(header))), []byte(header), data)
}

func TestBadFilesAreRefused(t *testing.T) {
	const petabyte = 1 << 50
	huge := npy(`{'descr': '|u1', 'fortran_order': False, 'shape': (1125899906842624,)}`)
	var boastful bytes.Buffer
	archive := zip.NewWriter(&boastful)
	member, err := archive.CreateRaw(&zip.FileHeader{
		Name: "x.npy", CompressedSize64: uint64(len(huge)), UncompressedSize64: uint64(len(huge)) + petabyte,
	})
	require.NoError(t, err)
	_, err = member.Write(huge)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	five := counting(t, tensor.Uint8, 5)

	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"x.npy", huge, "takes 1125899906842624 bytes, but the file has 0"},
		{"x.npy", npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, 4294967296)}`), "overflows"},
		{"x.npy", npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}`), "negative"},
		{"x.npy", npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (n,)}`), `an extent of "n"`},
		{"x.npy", npy(`{'descr': '<f4'}`), "the header needs"},
		{"x.npy", []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"), "cut short"},
		{"x.npy", []byte("\x93NUMPY\x09\x00"), "version 9"},
		{"x.npz", boastful.Bytes(), "more than the file could hold"},
		{"x.npz", bytes.Replace(written(t, "x.npz", five), five.Bytes(), make([]byte, 5), 1), "checksum"},
		{"x.safetensors", words(petabyte), "not in the safetensors format"},
		{"x.safetensors", safetensors(`{"x": {"dtype": "U8", "shape": [1125899906842624], "data_offsets": [0, 1]}}`, 0), "but the file has 1"},
		{"x.safetensors", safetensors(`{"x": {"dtype": "U8", "shape": [9], "data_offsets": [0, 9]}}`, 0), "not within"},
		{"x.safetensors", safetensors(`{"x": {"dtype": "F8_E4M3", "shape": [], "data_offsets": [0, 1]}}`, 0), `"x": unsupported dtype "F8_E4M3"`},
		{"x.safetensors", safetensors(`{"x": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}, "y": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}}`, 0), "overlap"},
		{"x.safetensors", safetensors(`{"x": {"dtype": "U8", "data_offsets": [0, 1]}}`, 0), "needs a shape"},
		{"x.safetensors", safetensors(`{"x": {"dtype": "U8", "shape": [0]}}`), "two data_offsets"},
		{"x.params", words(0xF7E58D4F05049CB7, 0, petabyte, petabyte), "cut short"},
		{"x.params", words(0xF7E58D4F05049CB7, 0, 0, 1), "0 names for 1 tensors"},
		{"x.params", bytes.Replace(written(t, "x.params", five), words(5, 5), words(petabyte, 5), 1), "but the file has 5"},
		{"x.csv", nil, "must end in .npy"},
	} {
		_, err := readBytes(t, c.name, c.data)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestOddButValidFiles(t *testing.T) {
	want := map[string]*tensor.Tensor{"": tensor.Vector(false, true)}
	got, err := readBytes(t, "x.npy", npy(`{"shape":(2L,),"fortran_order":False,"descr":"b1"}`, 0, 255))
	require.NoError(t, err)
	assertSameTensors(t, want, got)
	got, err = readBytes(t, "x.safetensors",
		safetensors(`{"__metadata__": {"shape": "any"}, "": {"dtype": "BOOL", "shape": [2], "data_offsets": [0, 2]}}  `, 0, 2))
	require.NoError(t, err)
	assertSameTensors(t, want, got)
}

func TestTensorsAreWrittenInTheOrderAsked(t *testing.T) {
	x, path := counting(t, tensor.Int8, 2), filepath.Join(t.TempDir(), "a.npz")
	require.NoError(t, tensor.WriteFile(path, map[string]*tensor.Tensor{"a": x, "b": x, "c": x, "d": x}, "d", "b", "d"))
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	defer archive.Close()
	var names []string
	for _, f := range archive.File {
		names = append(names, f.Name)
	}
	assert.Equal(t, []string{"d.npy", "b.npy", "a.npy", "c.npy"}, names)
}

func TestARefusedWriteLeavesNoFile(t *testing.T) {
	x, brain := counting(t, tensor.Int8, 2), counting(t, tensor.BFloat16, 2)
	dir := t.TempDir()
	type tensors = map[string]*tensor.Tensor
	for _, c := range []struct {
		file    string
		tensors tensors
		first   []string
		want    string
	}{
		{"a.npz", tensors{"x": x, "b": brain}, nil, `tensor "b": NumPy has no bfloat16`},
		{"a.npz", tensors{"x": nil}, nil, `"x" has no value`},
		{"a.npz", tensors{"x": x}, []string{"y"}, `"y" has no value`},
		{"a.npy", tensors{"x": x, "y": x}, nil, "holds one tensor"},
		{"a.safetensors", tensors{"__metadata__": x}, nil, "cannot be named"},
		{"a.txt", nil, nil, "must end in .npy"},
	} {
		require.ErrorContains(t, tensor.WriteFile(filepath.Join(dir, c.file), c.tensors, c.first...), c.want)
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
