package spell

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHint(t *testing.T) {
	known := slices.Values([]string{"nn.relu", "reshape", "image", "input_ids"})
	for name, want := range map[string]string{
		"relu":     "; did you mean nn.relu?",
		"reshpae":  "; did you mean reshape?",
		"IMAGE":    "; did you mean image?",
		"input_id": "; did you mean input_ids?",
		"sparkle":  "",
	} {
		assert.Equal(t, want, Hint(name, known), name)
	}
}
