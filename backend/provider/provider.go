// Package provider is the registry of what a device may offer besides its kernels: matrix
// products from a vendor's BLAS, Fourier transforms, and random numbers.
//
// A provider queues its work on a stream of the device that it was opened for, by the rules of
// [backend.Stream], and is used by one goroutine at a time.
package provider

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tenon/tenon/backend"
)

// The registries.
var (
	BLASes = &Registry[BLAS]{service: "BLAS"}
	FFTs   = &Registry[FFT]{service: "FFT"}
	RNGs   = &Registry[RNG]{service: "random-number"}
)

// A Registry holds the provider of one service for each kind of device.
type Registry[P any] struct {
	service string
	mu      sync.RWMutex
	openers map[string]func(backend.Device) (P, error)
}

// Register names the provider for a kind of device. If it needs a library that is not installed,
// open wraps [errors.ErrUnsupported]. Register panics if the kind already has one.
func (r *Registry[P]) Register(kind string, open func(backend.Device) (P, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.openers[kind] != nil {
		panic("provider: " + kind + " has two " + r.service + " providers")
	}
	if r.openers == nil {
		r.openers = map[string]func(backend.Device) (P, error){}
	}
	r.openers[kind] = open
}

func (r *Registry[P]) opener(d backend.Device) func(backend.Device) (P, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.openers[d.Describe().Kind]
}

// Supports reports whether a provider is registered for d.
func (r *Registry[P]) Supports(d backend.Device) bool { return r.opener(d) != nil }

// Open returns a new provider for d. If there is none, the error wraps [errors.ErrUnsupported].
func (r *Registry[P]) Open(d backend.Device) (P, error) {
	open := r.opener(d)
	if open == nil {
		var none P
		return none, fmt.Errorf("%s has no %s provider: %w", d.Describe().Name, r.service, errors.ErrUnsupported)
	}
	return open(d)
}
