package host_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/internal/selftest"
)

func TestKernels(t *testing.T) {
	d, err := backend.Open("host", backend.Options{})
	require.NoError(t, err)
	defer d.Close()
	for r := range selftest.Run(d, selftest.Cases()) {
		if r.Err != nil {
			t.Errorf("%s: %v", r.Name, r.Err)
		}
	}
}
