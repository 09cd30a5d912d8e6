package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBinaryNeverPassesThroughATerminal(t *testing.T) {
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, screen.Close()) }()
	defer func(original func(*os.File) bool) { isTerminal = original }(isTerminal)
	isTerminal = func(f *os.File) bool { return f == screen }
	program := filepath.Join(t.TempDir(), "one.relay")
	require.NoError(t, os.WriteFile(program, []byte("def @main() { 1 }"), 0o644))

	for _, args := range [][]string{{"run", "--output", "-"}, {"compile", "--output", "-"}, {"run", "--input", "-"}} {
		var stderr strings.Builder
		assert.Equal(t, exitUsage, run(t.Context(), append(args, program), screen, screen, &stderr), args)
		assert.Contains(t, stderr.String(), "a terminal", args)
	}
	written, err := os.ReadFile(screen.Name())
	require.NoError(t, err)
	assert.Empty(t, written)
}
