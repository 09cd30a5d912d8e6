package native

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMissingLibraryIsNamed(t *testing.T) {
	absent := func() *Library {
		return &Library{Title: "the widget", Variable: "TENON_TEST_WIDGET", Files: Named("libtenon-absent.so.1")}
	}
	err := absent().Load()
	require.ErrorContains(t, err, "cannot load the widget")
	require.ErrorContains(t, err, "name its file in TENON_TEST_WIDGET")

	t.Setenv("TENON_TEST_WIDGET", "libtenon-other.so")
	assert.ErrorContains(t, absent().Load(), "cannot load the widget, which TENON_TEST_WIDGET names")
}
