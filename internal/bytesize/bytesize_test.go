package bytesize

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFlag(t *testing.T) {
	var f Flag
	for text, want := range map[string]Flag{"0": 0, "010": 10, "1.5MiB": 3 << 19, "2 gb": 2e9, "0.3KiB": 307, "9223372036854775807": 1<<63 - 1} {
		require.NoError(t, f.Set(text))
		assert.Equal(t, want, f, text)
	}
	for _, text := range []string{"", "-1", "1M", "1e3", "MiB", "9223372036854775808", "9000000TiB"} {
		assert.Error(t, f.Set(text), text)
	}
}

func TestFormat(t *testing.T) {
	for n, want := range map[int64]string{1023: "1023 B", 1024: "1.00 KiB", 3 << 19: "1.50 MiB", 1 << 50: "1024.00 TiB"} {
		assert.Equal(t, want, Format(n))
	}
}
