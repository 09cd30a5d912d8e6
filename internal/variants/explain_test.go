package variants

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
)

func TestLongExpressionsAreShortened(t *testing.T) {
	nested := "h"
	for range 20 {
		nested = "floordiv(" + nested + " + 1, 2)"
	}
	place := ir.Span{Source: &ir.Source{Path: "m.onnx"}, Node: `node "relu(x)" (Add)`}
	args := arguments{{name: "image", hasShape: true, shape: []int{1, 37}}, {name: "scale", hasShape: true}}

	err := args.explain(place.Errorf("%w: (1, %s) and (1, 2*%[2]s) differ: 3 is not 6", ir.ErrShape, nested))
	require.ErrorIs(t, err, ir.ErrShape)
	require.EqualError(t, err, `given image (1, 37): m.onnx: node "relu(x)" (Add): shape mismatch: (1, floordiv(...)) and (1, 2*floordiv(...)) differ: 3 is not 6`)

	err = args.explain(place.Errorf("%w: %sn is odd: 3 is not 6", ir.ErrShape, strings.Repeat("n*m + ", 1000)))
	assert.Less(t, len(err.Error()), 400)
	assert.Regexp(t, `shape mismatch: n\*m .* \.\.\. .* is odd: 3 is not 6$`, err.Error())
}

func TestAmongManyInputsEachShapeIsShownOnce(t *testing.T) {
	var args arguments
	for i := range 50 {
		args = append(args, argument{name: fmt.Sprint("past", i), hasShape: true, shape: []int{2, 8}})
	}
	args[40].shape = []int{2, 9}
	assert.EqualError(t, args.explain(ir.ErrShape), "given past0 (2, 8), past40 (2, 9), and 48 more: shape mismatch")
}
