package collective_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/collective/internal/conformance"
)

func openHost(int) (backend.Device, error) { return backend.Open("host", backend.Options{Threads: 1}) }

// openMixed gives even ranks the host, and odd ones a device whose memory the host cannot address.
func openMixed(rank int) (backend.Device, error) {
	d, err := openHost(rank)
	if err == nil && rank%2 == 1 {
		d = backendtest.Remote(d)
	}
	return d, err
}

func TestEveryOperationMatchesTheReference(t *testing.T) {
	for ranks := 1; ranks <= 8; ranks++ {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			require.NoError(t, conformance.RunGroup(t.Context(), ranks, openMixed, conformance.Cases(ranks, conformance.Numeric...)))
		})
	}
}

func TestSubdivisionsAndPieces(t *testing.T) {
	require.NoError(t, conformance.RunGroup(t.Context(), 3, openMixed, conformance.Large(3)))
}
