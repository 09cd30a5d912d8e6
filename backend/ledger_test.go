package backend_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
)

// addresses is memory that the host cannot reach, at an odd address.
type addresses struct {
	stingy   bool
	fault    error
	released []backend.Region
}

func (a *addresses) Reserve(size, align int) (backend.Region, error) {
	if a.stingy {
		return backend.Region{Addr: 1001, Size: size}, nil
	}
	return backend.Region{Addr: 1001, Size: size + align - 1}, nil
}

func (a *addresses) Release(r backend.Region) error {
	a.released = append(a.released, r)
	return a.fault
}

func TestLedgerAlignsWithinARegion(t *testing.T) {
	a := &addresses{}
	l := backend.NewLedger(a, 0, false)
	b, err := l.Alloc(10, 64)
	require.NoError(t, err)
	assert.EqualValues(t, 1024, b.Addr())
	assert.Nil(t, b.Bytes())
	require.NoError(t, l.Free(b))
	assert.Equal(t, []backend.Region{{Addr: 1001, Size: 73}}, a.released)

	a.stingy = true
	_, err = l.Alloc(10, 64)
	require.ErrorContains(t, err, "reserved too little")
	assert.Len(t, a.released, 2)
}

func TestLedgerReleasesAfterTheLastHold(t *testing.T) {
	a := &addresses{fault: errors.New("stuck")}
	l := backend.NewLedger(a, 0, false)
	b, err := l.Alloc(10, 1)
	require.NoError(t, err)
	other, err := l.Alloc(5, 1)
	require.NoError(t, err)

	require.NoError(t, l.Hold(b, b, other, b))
	require.NoError(t, l.Free(b))
	require.ErrorIs(t, l.Hold(other, b), backend.ErrFreed)
	assert.Empty(t, a.released)
	l.Drop(b, b, other, b)
	assert.Equal(t, backend.Stats{Bytes: 5, PeakBytes: 15, Allocs: 2, Frees: 1}, l.Stats())

	a.fault = nil
	require.ErrorContains(t, l.Close(), "stuck")
	assert.Len(t, a.released, 2)
}

func TestLedgerRefusesHostMemoryUnlessToldToTakeIt(t *testing.T) {
	lent := backend.HostBuffer(make([]byte, 1))
	require.ErrorIs(t, backend.NewLedger(&addresses{}, 0, false).Check(lent), backend.ErrForeign)
	require.NoError(t, backend.NewLedger(&addresses{}, 0, true).Check(lent))
}
