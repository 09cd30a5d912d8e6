package tenon_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// addsExternal returns a model that adds to its input a weight at the given location.
func addsExternal(location string) []byte {
	return ox.File(18, "y", ox.Input("x", "int16[2]"), ox.External("w", "int16[2]", location, "0"), ox.Op("y = Add(x, w)"))
}

// Hugging Face's cache keeps each file under its hash in blobs/, and links to it from a snapshot.
func TestExternalDataBehindLinks(t *testing.T) {
	cache := t.TempDir()
	require.NoError(t, os.CopyFS(cache, fstest.MapFS{
		"blobs/a1":               {Data: addsExternal("w.bin")},
		"blobs/b2":               {Data: []byte{1, 0, 2, 0}},
		"snapshot/climbing.onnx": {Data: addsExternal("../blobs/b2")},
		"snapshot/folder.onnx":   {Data: addsExternal("folder")},
	}))
	for name, target := range map[string]string{"m.onnx": "../blobs/a1", "w.bin": "../blobs/b2", "folder": "../blobs"} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(cache, "snapshot", name)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	program, err := tenon.Load(filepath.Join(cache, "snapshot", "m.onnx"))
	require.NoError(t, err)
	assertGives(t, "int16[2] 11 22")(program.Run(t.Context(), literals(program, "int16[2] 10 20")))
	require.NoError(t, program.Close())

	_, err = tenon.Load(filepath.Join(cache, "snapshot", "climbing.onnx"))
	require.ErrorContains(t, err, "the path must stay inside the model's folder")
	_, err = tenon.Load(filepath.Join(cache, "snapshot", "folder.onnx"))
	assert.ErrorContains(t, err, "is not a regular file")
}

func TestGitLFSPointersAreNamed(t *testing.T) {
	const message = ": the file is a Git LFS pointer"
	text := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("4d", 32) + "\nsize 12345\n"
	for _, pointer := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		for _, name := range []string{"m.onnx", "m.tenon", "m.relay"} {
			_, err := tenon.LoadBytes(name, []byte(pointer))
			require.ErrorContains(t, err, name+message)
		}

		// The pointer is longer than the weight, so its text could pass for the weight's elements.
		_, err := tenon.LoadFS(fstest.MapFS{"m.onnx": {Data: addsExternal("w.bin")}, "w.bin": {Data: []byte(pointer)}}, "m.onnx")
		require.ErrorContains(t, err, `external data "w.bin"`+message)

		for _, name := range []string{"w.npy", "w.npz", "w.safetensors", "w.params"} {
			path := filepath.Join(t.TempDir(), name)
			require.NoError(t, os.WriteFile(path, []byte(pointer), 0o600))
			_, err := tensor.ReadFile(path)
			require.ErrorContains(t, err, name+message)
		}
	}
}
