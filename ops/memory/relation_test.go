package memory_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
)

// infer returns a module whose @main has the given body, and a parameter of each kind.
func infer(t *testing.T, body string) (*ir.Module, error) {
	m, err := parser.Parse("test.relay", []byte(`
def @twice(%p: Tensor[(rows, 4), float32], Primitive=1) { (%p, (%p,)) }
def @main(%s: Storage, %k: int64, %extents: Tensor[(2), int64], %ragged: Tensor[(m), int64],
          %x: Tensor[(n, 4), float32], %t: Tensor[(2, 4), float32], %bytes: Tensor[(128), uint8],
          %pair: (Tensor[(n, 4), float32], Tensor[(n, 4), float32]), %unit: ()) {
`+body+"\n}"))
	require.NoError(t, err)
	return m, passes.Infer(m)
}

func TestRelations(t *testing.T) {
	table, err := os.ReadFile("testdata/relations.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(table)) {
		expr, want, ok := strings.Cut(strings.TrimSpace(line), " => ")
		if !ok {
			continue
		}
		m, err := infer(t, expr)
		if message, refused := strings.CutPrefix(want, "error: "); refused {
			assert.ErrorContains(t, err, message, expr)
		} else if assert.NoError(t, err, expr) {
			assert.Equal(t, want, m.Def(ir.Main).Type.Result.String(), expr)
		}
	}
}
