package tenon_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/onnxtest"
)

func TestAComputedZeroInReshapeCopiesAnExtent(t *testing.T) {
	model := ox.File(18, "y", ox.Input("x", "int8[n,3,s]"), ox.Input("other", "int8[n]"), ox.Weight("rest", "int64[1] -1"), ox.Nodes(`
		s = Shape(x) start=2
		shape = Concat(rest, s) axis=0
		flat = Reshape(x, shape)
		y = Neg(flat)`))
	program, err := tenon.LoadBytes("m.onnx", model)
	require.NoError(t, err)
	defer program.Close()
	path := filepath.Join(t.TempDir(), "m.tenon")
	require.NoError(t, program.Save(t.Context(), path))
	saved, err := tenon.Load(path)
	require.NoError(t, err)
	defer saved.Close()

	for _, p := range []*tenon.Program{program, saved} {
		for _, other := range []string{"int8[1]", "int8[5]"} { // The second disagrees with the label.
			assertGives(t, "int8[0,3]")(p.Run(t.Context(), literals(p, "int8[1,3,0]", other)))
			assertGives(t, "int8[3,1] -1 -2 -3")(p.Run(t.Context(), literals(p, "int8[1,3,1] 1 2 3", other)))
		}
	}
}
