package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/atomicfile"
)

func text(s string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, writeErr := io.WriteString(w, s)
		return errors.Join(writeErr, err)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func TestFailureLeavesTheOldFile(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("out of ink")
	path := filepath.Join(dir, "out")
	require.ErrorIs(t, atomicfile.Write(path, text("first", failure)), failure)
	assert.Empty(t, contents(t, dir))

	require.NoError(t, atomicfile.Write(path, text("second", nil)))
	require.ErrorIs(t, atomicfile.Write(path, text(strings.Repeat("third", 10_000), failure)), failure)
	assert.Panics(t, func() { _ = atomicfile.Write(path, func(io.Writer) error { panic("fourth") }) })
	assert.Equal(t, map[string]string{"out": "second"}, contents(t, dir))
}

func TestErrorsNameThePathThatWasAskedFor(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "missing", "out")
	err := atomicfile.Write(path, text("x", nil))
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Contains(t, err.Error(), path)
	assert.NotContains(t, err.Error(), ".partial")
	assert.ErrorContains(t, atomicfile.Write(dir, text("x", nil)), dir)
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions and links")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o600))
	require.NoError(t, os.Symlink(target, link))
	require.NoError(t, atomicfile.Write(link, text("new", nil)))
	assert.Equal(t, map[string]string{"target": "new", "link": "new"}, contents(t, dir))
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode().Perm())
}
