package main

// implementedByUsers says, of each open interface, whether types outside Tenon implement it.
//
// If they do, it never gains a method: a new ability is a new interface, which a device may also
// have, as a stream may be a backend.Capturer. If they do not, users only call it, and it may grow.
var implementedByUsers = map[string]bool{
	"backend.Allocator": true,
	"backend.Batcher":   true,
	"backend.Borrower":  true,
	"backend.Capturer":  true,
	"backend.Device":    true,
	"backend.Driver":    true,
	"backend.Event":     true,
	"backend.Graph":     true,
	"backend.Launch":    true,
	"backend.Mover":     true,
	"backend.Resizable": true,
	"backend.Stream":    true,

	"backend/provider.BLAS": true,
	"backend/provider.FFT":  true,
	"backend/provider.RNG":  true,

	"collective.Delivery":  true,
	"collective.Library":   true,
	"collective.Offer":     true,
	"collective.Transport": true,

	"kernel.Checker": false,
	"kernel.Family":  true,

	"vm.File":    true,
	"vm.Outputs": true,
}

// keys holds the structs that users compare with == or use as the keys of maps. Any other struct
// may gain a field that cannot be compared, such as a slice.
var keys = map[string]bool{
	"backend.Buffer":             true,
	"backend.Stats":              true,
	"backend/backendtest.Counts": true,
	"collective.Message":         true,
	"ir.Span":                    true,
	"tenon.Runner":               true,
	"tensor.Scalar":              true,
	"types.Dim":                  true,
}
