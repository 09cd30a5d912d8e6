package tenon_test

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
)

// mappedBytes returns how much of a file that the process has mapped is resident.
func mappedBytes(t *testing.T, path string) int {
	maps, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	match := regexp.MustCompile(`(?s)` + regexp.QuoteMeta(path) + `\n.*?\nRss: +(\d+) kB`).FindSubmatch(maps)
	require.NotNil(t, match, "the file is not mapped")
	kibibytes, err := strconv.Atoi(string(match[1]))
	require.NoError(t, err)
	return kibibytes << 10
}

func TestAPackedWeightLeavesNoPageOfItsFile(t *testing.T) {
	path := writeFile(t, "m.onnx", largeModel(t, "p = MatMul(x, w)\n y = Add(p, one)", largeRows, largeColumns))
	program, err := tenon.Load(path)
	require.NoError(t, err)
	defer program.Close()
	_, err = program.Run(t.Context(), tenon.Values{"x": wave(t, 1, largeRows)})
	require.NoError(t, err)
	assert.Zero(t, mappedBytes(t, path))
}
