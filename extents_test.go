package tenon_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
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

// Each of these gives an extent of every input's symbols, which would be too long to write down.
func TestManyInputsWithoutLabels(t *testing.T) {
	const count = 150
	var inputs []byte
	var names []string
	for i := range count {
		names = append(names, fmt.Sprint("x", i))
		inputs = append(inputs, ox.Input(names[i], "float32[?,?,1,1]")...)
	}
	chain := func(step string) string {
		lines := []string{"v0 = Identity(x0)"}
		for i := 1; i < count; i++ {
			lines = append(lines, fmt.Sprintf("v%d = "+step, i, i-1, i))
		}
		return strings.Join(lines, "\n") + fmt.Sprintf("\ny = Identity(v%d)", count-1)
	}
	all := strings.Join(names, ",")
	total, row := fmt.Sprint("float32[1,1,1,1] ", count), fmt.Sprintf("float32[1,%d,1,1]%s", count, strings.Repeat(" 1", count))
	for graph, want := range map[string]string{
		chain("Add(v%d, x%d)"):           total,
		chain("MatMul(v%d, x%d)"):        "float32[1,1,1,1] 1",
		chain("Concat(v%d, x%d) axis=1"): row,
		"y = Sum(" + all + ")":           total,
		"y = Concat(" + all + ") axis=1": row,
	} {
		program, err := tenon.LoadBytes("m.onnx", ox.File(18, "y", inputs, ox.Nodes(graph)))
		require.NoError(t, err)
		require.Less(t, len(program.Outputs()[0].String()), 500, "the result's extents are named")
		assertGives(t, want)(program.Run(t.Context(), literals(program, slices.Repeat([]string{"float32[1,1,1,1] 1"}, count)...)))
		require.NoError(t, program.Close())
	}
}
