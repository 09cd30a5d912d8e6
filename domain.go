package tenon

import (
	"bytes"
	"slices"

	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/types"
)

// A domain is the inputs that a variant can run, among those that its program accepts.
type domain struct {
	known     onnx.Known  // The shapes and the values that it is specialised for.
	assumed   []types.Dim // What must not be negative.
	signature *signature
}

// suits reports whether the inputs are in d. Nil inputs stand for any whose labels agree.
func (d *domain) suits(inputs Values) bool {
	if inputs == nil {
		return len(d.known.Shapes) == 0 && !d.known.Distinct
	}
	for name, shape := range d.known.Shapes {
		if t := inputs[name]; t != nil && !slices.Equal(t.Shape(), shape) {
			return false
		}
	}
	for name, value := range d.known.Values {
		if t := inputs[name]; t != nil && !bytes.Equal(t.Bytes(), value.Bytes()) {
			return false
		}
	}
	return d.signature.agrees(inputs) && !d.signature.anyNegative(d.assumed, inputs)
}

// universal reports whether d has every input that its program accepts.
func (d *domain) universal() bool {
	return len(d.known.Shapes) == 0 && len(d.assumed) == 0 && len(d.signature.repeats) == 0
}

// A caution says how little a variant of an ONNX model takes for granted. A more cautious variant
// suits more inputs, and may be slower.
type caution int

const (
	trusting caution = iota // Equal labels have equal extents, and extents are of ordinary sizes.
	distinct                // No extent that the graph computes for Reshape is 0 or -1.
	exact                   // Nothing is taken for granted.
)

func (d *domain) caution() caution {
	switch {
	case !d.known.Distinct:
		return trusting
	case len(d.assumed) > 0:
		return distinct
	}
	return exact
}

// sameAs reports whether two domains that are not specialised make the same demands of their inputs.
func (d *domain) sameAs(other *domain) bool {
	return len(d.known.Shapes)+len(other.known.Shapes) == 0 &&
		len(d.signature.repeats) == len(other.signature.repeats) && slices.Equal(d.assumed, other.assumed)
}

// choose returns the position of the least cautious domain that suits the inputs, or -1.
func choose[D interface {
	suits(Values) bool
	caution() caution
}](domains []D, inputs Values) int {
	for level := trusting; level <= exact; level++ {
		if at := slices.IndexFunc(domains, func(d D) bool { return d.caution() == level && d.suits(inputs) }); at >= 0 {
			return at
		}
	}
	return -1
}
