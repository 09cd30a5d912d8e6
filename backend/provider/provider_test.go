package provider_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/provider"
)

type gadget struct{ backend.Device }

func (gadget) Describe() backend.Description {
	return backend.Description{Name: "gadget:0", Kind: "gadget"}
}

func TestRegistry(t *testing.T) {
	assert.False(t, provider.FFTs.Supports(gadget{}))
	_, err := provider.FFTs.Open(gadget{})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "gadget:0 has no FFT provider")

	var r provider.Registry[provider.BLAS]
	r.Register("gadget", provider.KernelBLAS)
	assert.True(t, r.Supports(gadget{}))
	blas, err := r.Open(gadget{})
	require.NoError(t, err)
	assert.NotNil(t, blas)
	assert.Panics(t, func() { r.Register("gadget", provider.KernelBLAS) })
}
