package variants

import (
	"slices"

	"github.com/tenon/tenon/tensor"
)

// An argument is what is known of one input. A run knows its shape and its value. A question about
// memory may know only its shape, and loading knows only its name.
type argument struct {
	name     string
	hasShape bool
	shape    []int
	value    *tensor.Tensor // Nil if it is not known.
	capacity int            // Of a state that grows.
}

func argumentOf(name string, t *tensor.Tensor) argument {
	return argument{name: name, hasShape: true, shape: t.Shape(), value: t}
}

// arguments are in the order of a variant's inputs: the required ones, and then any optional ones.
type arguments []argument

// unknownExtent is the extent along an axis of an argument whose shape is not known.
const unknownExtent = -1

// capacityIndex is the index of an [axis] that stands for the capacity of a state.
const capacityIndex = -1

func (args arguments) extent(a axis) int64 {
	if a.input >= len(args) || a.index >= len(args[a.input].shape) {
		return unknownExtent
	}
	if a.index == capacityIndex {
		return int64(args[a.input].capacity)
	}
	return int64(args[a.input].shape[a.index])
}

// named returns the argument of that name, or one of which nothing is known.
func (args arguments) named(name string) argument {
	at := slices.IndexFunc(args, func(arg argument) bool { return arg.name == name })
	if at < 0 {
		return argument{name: name}
	}
	return args[at]
}

func (args arguments) allHaveShapes() bool {
	return !slices.ContainsFunc(args, func(arg argument) bool { return !arg.hasShape })
}

// snapshot copies all that a compilation may read of the arguments, so that their owner may reuse them.
func (args arguments) snapshot() arguments {
	const maxKnown = 1 << 16 // The importer follows the values of only far smaller tensors.
	copies := slices.Clone(args)
	for i, arg := range args {
		copies[i].shape = slices.Clone(arg.shape)
		copies[i].value = nil
		if arg.value != nil && arg.value.Len() <= maxKnown {
			copies[i].value = arg.value.Clone()
		}
	}
	return copies
}
