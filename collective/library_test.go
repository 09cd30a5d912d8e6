package collective_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/collective/internal/conformance"
	"github.com/tenon/tenon/kernel"
)

// A special device is of a kind that has a library.
type special struct{ backend.Device }

func (s special) Describe() backend.Description {
	d := s.Device.Describe()
	d.Kind = "special"
	return d
}

// A marker is a library whose every sum is 100 times the number of ranks. Its products never end.
type marker struct{ ranks int }

func init() {
	collective.RegisterLibrary("special", func(_ int, device string, gather func([]byte) ([][]byte, error)) (collective.Library, error) {
		all, err := gather([]byte(device))
		return marker{len(all)}, err
	})
}

func (marker) Supports(o collective.Op) bool {
	return o.Reducer == kernel.Sum || o.Reducer == kernel.Product
}

func (m marker) Run(c collective.Call, stopped func() error) error {
	for c.Reducer == kernel.Product && stopped() == nil {
		time.Sleep(time.Second)
	}
	floats(c.Out)[0] = float32(100 * m.ranks)
	return stopped()
}

func (marker) Close() error { return nil }

func TestTheExecutorPicksAnImplementation(t *testing.T) {
	group := newGroup(t, 2, collective.Options{})
	for _, c := range []struct {
		why     string
		reducer kernel.Reducer
		second  string // How the second rank differs.
		want    float32
	}{
		{"one rank is on another kind of device", kernel.Sum, "host", 2},
		{"the library", kernel.Sum, "", 200},
		{"the library sums, and the device divides", kernel.Mean, "", 100},
		{"the library lacks it", kernel.Maximum, "", 1},
		{"one rank keeps no order", kernel.Sum, "starts", 2},
	} {
		calls := []collective.Call{sum(t, 1), sum(t, 1)}
		errs := conformance.Each(group, func(e *collective.Executor) error {
			call := calls[e.Rank()]
			if call.Reducer = c.reducer; e.Rank() == 0 || c.second != "host" {
				call.Device = special{call.Device}
			}
			if e.Rank() == 1 && c.second == "starts" {
				return <-start(t.Context(), t, e, 0, call)
			}
			return e.Run(t.Context(), 0, call)
		})
		require.NoError(t, errors.Join(errs...))
		for _, call := range calls {
			assert.Equal(t, []float32{c.want}, floats(call.Out), c.why)
		}
	}
}

func TestALibraryHasADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := sum(t, 1)
		call.Device, call.Reducer = special{call.Device}, kernel.Product
		require.ErrorIs(t, newGroup(t, 1, collective.Options{})[0].Run(t.Context(), 0, call), collective.ErrTimeout)
	})
}
