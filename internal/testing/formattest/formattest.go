// Package formattest keeps compiled files of each version of the format, with what they gave when
// they were written, and checks that they still give it.
//
// An archive is testdata/format/vN/NAME.zip. It has a folder for each sample, which holds
// program.tenon, and I.in.safetensors and I.out.safetensors for each of its runs.
package formattest

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/tensor"
)

var record = flag.Bool("record-format", false, "write the archives of compiled files that this version lacks")

// A Sample is a program, and the inputs of some runs of it. They are the steps of one session.
type Sample struct {
	Name    string
	Program *tenon.Program
	Runs    []tenon.Values
}

// Check runs the archives of that name, of every version. With -record-format, it first writes the
// current version's from the samples, unless that exists.
func Check(t *testing.T, name string, samples func() []Sample) { CheckSince(t, 1, name, samples) }

// CheckSince is [Check] for samples of what the versions before first could not hold.
func CheckSince(t *testing.T, first int, name string, samples func() []Sample) {
	for version := first; version <= container.Version; version++ {
		path := filepath.Join("testdata", "format", fmt.Sprint("v", version), name+".zip")
		if _, err := os.Stat(path); err != nil && *record && version == container.Version {
			write(t, path, samples())
		}
		archive, err := zip.OpenReader(path)
		require.NoError(t, err, "a new version needs a run with -record-format")
		folder := t.TempDir()
		require.NoError(t, os.CopyFS(folder, archive))
		require.NoError(t, archive.Close())
		for _, sample := range find(t, folder, "*") {
			t.Run(fmt.Sprintf("v%d/%s", version, filepath.Base(sample)), func(t *testing.T) { replay(t, sample) })
		}
	}
}

func find(t *testing.T, folder, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func write(t *testing.T, path string, samples []Sample) {
	folder := t.TempDir()
	for _, s := range samples {
		own := filepath.Join(folder, s.Name)
		require.NoError(t, os.Mkdir(own, 0o755))
		require.NoError(t, s.Program.Save(t.Context(), filepath.Join(own, "program.tenon")))
		session := newSession(t, s.Program)
		for i, inputs := range s.Runs {
			outputs, err := session.Run(t.Context(), inputs)
			require.NoError(t, err, s.Name)
			require.NoError(t, tensor.WriteFile(filepath.Join(own, fmt.Sprint(i, ".in.safetensors")), inputs))
			require.NoError(t, tensor.WriteFile(filepath.Join(own, fmt.Sprint(i, ".out.safetensors")), outputs))
		}
	}
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	require.NoError(t, archive.AddFS(os.DirFS(folder)))
	require.NoError(t, archive.Close())
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data.Bytes(), 0o644))
}

// newSession gives each state of a program a capacity of 16, and 2 along any other axis that is free.
func newSession(t *testing.T, program *tenon.Program) *tenon.Session {
	dims := tenon.Dims{}
	for _, state := range program.States() {
		for axis, d := range state.Type.Shape {
			if name, free := d.Symbol(); free && axis == state.Axis {
				dims[name] = 16
			} else if free {
				dims[name] = 2
			}
		}
	}
	session, err := program.NewSession(dims)
	require.NoError(t, err)
	return session
}

func replay(t *testing.T, folder string) {
	program, err := tenon.Load(filepath.Join(folder, "program.tenon"), tenon.WithThreads(2), tenon.WithPoison())
	require.NoError(t, err)
	defer func() { require.NoError(t, program.Close()) }()
	session := newSession(t, program)
	for _, path := range find(t, folder, "*.in.safetensors") {
		inputs, err := tensor.ReadFile(path)
		require.NoError(t, err)
		want, err := tensor.ReadFile(strings.TrimSuffix(path, "in.safetensors") + "out.safetensors")
		require.NoError(t, err)
		got, err := session.Run(t.Context(), inputs)
		require.NoError(t, err)
		require.Len(t, got, len(want))
		for name := range want {
			require.Contains(t, got, name)
			requireClose(t, want[name], got[name])
		}
	}
}

// requireClose allows floats the rounding by which instruction sets differ, in Winograd's algorithms too.
func requireClose(t *testing.T, want, got *tensor.Tensor) {
	require.Equal(t, want.String(), got.String())
	for i := range want.Len() {
		x, y := want.At(i).Float(), got.At(i).Float()
		near := want.DType().IsFloat() && !math.IsInf(x, 0) && math.Abs(x-y) <= 1e-4*max(1, math.Abs(x))
		require.True(t, want.At(i) == got.At(i) || near || math.IsNaN(x) && math.IsNaN(y), "element %d is %v, want %v", i, y, x)
	}
}
