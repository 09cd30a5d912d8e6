package tensor

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/fuzztest"
)

func FuzzNPY(f *testing.F) {
	f.Add([]byte("\x93NUMPY\x02\x00\x32\x00\x00\x00{'descr':'>i2','fortran_order':True,'shape':(2,2)}12345678"))
	fuzzFormat(f, ".npy", 1)
}

func FuzzNPZ(f *testing.F)         { fuzzFormat(f, ".npz", maxInflation) }
func FuzzSafetensors(f *testing.F) { fuzzFormat(f, ".safetensors", 1) }
func FuzzParams(f *testing.F)      { fuzzFormat(f, ".params", 1) }

// fuzzFormat checks that a reader allocates in proportion to its file, and that what it accepts
// can be written and read again unchanged.
func fuzzFormat(f *testing.F, extension string, inflation int) {
	format, err := formatOf(extension)
	require.NoError(f, err)
	read := func(data []byte) (map[string]*Tensor, error) {
		return format.read(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	}
	matrix, err := Zeros(Float16, 2, 3)
	require.NoError(f, err)
	for _, tensors := range [][]*Tensor{{matrix}, {Vector(true, false)}, {Vector[int64](), Vector[uint8](1, 2, 3)}} {
		var file bytes.Buffer
		if format.write(&file, []string{"x", "y"}[:len(tensors)], tensors) == nil {
			f.Add(file.Bytes())
		}
	}
	paths, err := filepath.Glob("testdata/*" + extension)
	require.NoError(f, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(data)
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		var tensors map[string]*Tensor
		var err error
		fuzztest.Bounded(t, 8<<20+(256+2*inflation)*len(data), func() { tensors, err = read(data) })
		if err != nil {
			return
		}
		names := slices.Sorted(maps.Keys(tensors))
		var list []*Tensor
		for _, name := range names {
			size, err := ByteSize(tensors[name].dtype, tensors[name].shape)
			require.NoError(t, err)
			require.Len(t, tensors[name].data, size)
			list = append(list, tensors[name])
		}
		var file bytes.Buffer
		if format.write(&file, names, list) != nil { // Some names and ranks can only be read.
			return
		}
		again, err := read(file.Bytes())
		require.NoError(t, err)
		require.Len(t, again, len(tensors))
		for name, x := range tensors {
			require.Contains(t, again, name)
			require.Equal(t, x.String(), again[name].String())
			require.Equal(t, x.data, again[name].data)
		}
	})
}
