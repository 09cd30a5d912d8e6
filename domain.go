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

func (d *domain) distinct() bool { return d.known.Distinct }

// choose returns the position of a domain that suits the inputs, or -1. One that assumes nothing of
// labels suits most inputs, but is slower, so it is the last choice.
func choose[D interface {
	suits(Values) bool
	distinct() bool
}](domains []D, inputs Values) int {
	if at := slices.IndexFunc(domains, func(d D) bool { return !d.distinct() && d.suits(inputs) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(domains, func(d D) bool { return d.suits(inputs) })
}
