package cli

// This file makes up the inputs of a program that is to be timed without any.

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// maxSyntheticBytes keeps a mistyped dimension from taking all the machine's memory.
const maxSyntheticBytes int64 = 4 << 30

// syntheticInputs returns an input for each port, at some dimensions. Any other dimension is 1, and a
// note says so.
func syntheticInputs(cmd *cobra.Command, ports []tenon.Port, dims dimsFlag) (tenon.Values, error) {
	shapes, used, err := shapesAt(ports, dims)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(dims)) {
		if _, known := used[name]; !known {
			return nil, fmt.Errorf("there is no dimension %q%s\nthe dimensions are %q", name, spell.Hint(name, maps.Keys(used)), slices.Sorted(maps.Keys(used)))
		}
		delete(used, name)
	}
	if len(used) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: timing at %s; set others with --dim\n", cmd.CommandPath(), strings.ReplaceAll(used.String(), ",", ", "))
	}
	inputs := tenon.Values{}
	random := rand.New(rand.NewPCG(0, 0))
	for i, port := range ports {
		inputs[port.Name], err = syntheticTensor(port.Type.DType, shapes[i], random)
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", port.Name, err)
		}
	}
	return inputs, nil
}

// shapesAt returns the shape of each port, and the value of each dimension that those have. As in a
// plan, the dimensions that have no label are called "?1", "?2" and so on.
func shapesAt(ports []tenon.Port, dims dimsFlag) (shapes [][]int, used dimsFlag, err error) {
	used = dimsFlag{}
	valueOf := func(name string) (int64, bool) {
		used[name] = 1
		if n, given := dims[name]; given {
			used[name] = n
		}
		return int64(used[name]), true
	}
	unlabelled := 0
	for _, port := range ports {
		if port.AnyRank {
			return nil, nil, fmt.Errorf("input %q declares no shape, so it cannot be made up\n%s", port.Name, inputAdvice)
		}
		var shape []int
		for _, d := range port.Type.Shape {
			if d == types.Any {
				unlabelled++
				d = types.Sym(fmt.Sprintf("?%d", unlabelled))
			}
			extent, err := d.Eval(valueOf)
			if err != nil {
				return nil, nil, fmt.Errorf("input %q: %w", port.Name, err)
			}
			shape = append(shape, int(extent))
		}
		shapes = append(shapes, shape)
	}
	return shapes, used, nil
}

// syntheticTensor returns random floats from 0 to 1, or random bytes, as in an image. Any other
// integer or bool is 1, which is a valid token, index or length, and a mask that hides nothing.
func syntheticTensor(dtype tensor.DType, shape []int, random *rand.Rand) (*tensor.Tensor, error) {
	size, err := tensor.ByteSize(dtype, shape)
	if err != nil {
		return nil, err
	}
	if int64(size) > maxSyntheticBytes {
		return nil, fmt.Errorf("%v%v takes %d bytes, and the most that is made up is %d", dtype, shape, size, maxSyntheticBytes)
	}
	t, err := tensor.Zeros(dtype, shape...)
	if err != nil {
		return nil, err
	}
	for i := range t.Len() {
		switch {
		case dtype.IsFloat():
			t.Set(i, tensor.FloatScalar(dtype, random.Float64()))
		case dtype == tensor.Uint8:
			t.Set(i, tensor.IntScalar(dtype, random.Int64N(256)))
		default:
			t.Set(i, tensor.IntScalar(dtype, 1))
		}
	}
	return t, nil
}
