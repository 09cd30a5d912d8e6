package memory

import (
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// FlattenType lists the tensors in t, depth first. It is an error if t is not a tensor or a
// nested tuple of them.
func FlattenType(t types.Type) ([]types.Tensor, error) { return appendTensors(nil, t) }

func appendTensors(tensors []types.Tensor, t types.Type) (_ []types.Tensor, err error) {
	switch t := t.(type) {
	case types.Tensor:
		return append(tensors, t), nil
	case types.Tuple:
		for _, field := range t {
			if tensors, err = appendTensors(tensors, field); err != nil {
				return nil, err
			}
		}
		return tensors, nil
	}
	return nil, fmt.Errorf("want a tensor or a tuple of them, got %v", t)
}

// Leaves projects v to the values in it that are not tuples, depth first.
func Leaves(b *ir.Builder, v *ir.Value) []*ir.Value {
	if _, ok := v.Type.(types.Tuple); !ok {
		return []*ir.Value{v}
	}
	var leaves []*ir.Value
	for _, field := range b.Fields(v) {
		leaves = append(leaves, Leaves(b, field)...)
	}
	return leaves
}

// Rebuild is the inverse of [Leaves]: it nests leaves as the tuples of t are nested. It is an
// error if there are too many or too few.
func Rebuild(t types.Type, leaves []*ir.Value) (*ir.Value, error) {
	if want := countLeaves(t); want != len(leaves) {
		return nil, fmt.Errorf("%v has %d leaves, but %d are given", t, want, len(leaves))
	}
	v, _ := nest(t, leaves)
	return v, nil
}

func countLeaves(t types.Type) int {
	fields, ok := t.(types.Tuple)
	if !ok {
		return 1
	}
	n := 0
	for _, field := range fields {
		n += countLeaves(field)
	}
	return n
}

func nest(t types.Type, leaves []*ir.Value) (v *ir.Value, rest []*ir.Value) {
	tuple, ok := t.(types.Tuple)
	if !ok {
		return leaves[0], leaves[1:]
	}
	fields := make([]*ir.Value, len(tuple))
	for i, field := range tuple {
		fields[i], leaves = nest(field, leaves)
	}
	return ir.NewTuple(fields...), leaves
}
