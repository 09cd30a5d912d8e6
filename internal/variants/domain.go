package variants

import (
	"bytes"
	"slices"

	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/types"
)

// A domain is the inputs that a variant can run, among those that its program accepts.
type domain struct {
	known     onnx.Known  // The shapes and the values that it is specialised for, and whether it is distinct.
	assumed   []types.Dim // Expressions in the inputs' extents that must not be negative.
	signature *signature
}

// suits reports whether d's variant is a right choice for the arguments.
func (d *domain) suits(args arguments) bool {
	if d.known.Distinct && !args.allHaveShapes() {
		return false // The caller will go on to give sizes by their labels, which d has dropped.
	}
	return d.has(args)
}

// has reports whether the arguments are in d. Shapes that are not known are taken to be ordinary ones,
// which agree with their labels and break no assumption.
func (d *domain) has(args arguments) bool {
	if !d.signature.takes(args) {
		return false
	}
	if d.isSpecialised() && slices.ContainsFunc(args, d.contradicts) {
		return false
	}
	return d.signature.agrees(args) && !d.signature.anyNegative(d.assumed, args)
}

// contradicts reports whether d is specialised for a shape or a value that the argument may not have.
func (d *domain) contradicts(arg argument) bool {
	shape, fixed := d.known.Shapes[arg.name]
	if fixed && (!arg.hasShape || !slices.Equal(arg.shape, shape)) {
		return true
	}
	value := d.known.Values[arg.name]
	return value != nil && (arg.value == nil || !bytes.Equal(arg.value.Bytes(), value.Bytes()))
}

func (d *domain) isSpecialised() bool { return len(d.known.Shapes) > 0 || len(d.known.Values) > 0 }

// isUniversal reports whether d has all values of its inputs.
func (d *domain) isUniversal() bool {
	return !d.isSpecialised() && len(d.assumed) == 0 && len(d.signature.repeats) == 0
}

// sameAs reports whether two domains are not specialised, and make the same demands of the same inputs.
func (d *domain) sameAs(other *domain) bool {
	return !d.isSpecialised() && !other.isSpecialised() && len(d.signature.inputs) == len(other.signature.inputs) &&
		len(d.signature.repeats) == len(other.signature.repeats) && slices.Equal(d.assumed, other.assumed)
}

// A caution says how little a variant of an ONNX model takes for granted. A more cautious variant
// suits more inputs and may be slower, so variants are tried in this order.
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
