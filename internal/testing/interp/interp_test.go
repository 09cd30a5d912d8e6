package interp_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
	_ "github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// run evaluates a body in which %x is the vector (3, 0, 5), and returns the results' elements.
func run(t *testing.T, body string) (elements []int64, err error) {
	t.Helper()
	m, err := parser.Parse("test.relay", []byte(
		"type Maybe[A] { Just(A), Nothing }\ndef @main(%x: Tensor[(n), int32]) {\n"+body+"}"))
	require.NoError(t, err)
	require.NoError(t, passes.Infer(m))
	before := m.String()
	results, err := interp.Run(m, map[string]*tensor.Tensor{"x": tensor.Vector[int32](3, 0, 5)})
	assert.Equal(t, before, m.String())
	for _, result := range results {
		for i := range result.Len() {
			elements = append(elements, result.At(i).Int())
		}
	}
	return elements, err
}

func TestLanguage(t *testing.T) {
	for body, want := range map[string][]int64{
		"(sum(%x), (%x * 2,))": {8, 6, 0, 10},
		"argwhere(%x)":         {0, 2},
		"let %r = ref(1); let %old = ref_read(%r); ref_write(%r, 2); (%old, ref_read(%r))":                       {1, 2},
		"let %add = fn (%a: int32) { fn (%b: int32) { %a + %b } }; let %f = %add(1); (%add(5)(1), %f(1))":        {6, 2},
		"let %f = fn (%i, %v) { if (%i == 0) { %v } else { %f(%i - 1, concatenate((%v, %v))) } }; %f(1, %x)":     {3, 0, 5, 3, 0, 5},
		"let %make = Just; match ((%make(4), Nothing)) { (_, Just(%b)) => %b, (Just(%a), _) => %a, _ => 0 }":     {4},
		"let %f = fn (%v: Tensor[(k), int32]) { sum(%v) }; let %w: Tensor[(k, 1), int32] = argwhere(%x); %f(%x)": {8},
	} {
		got, err := run(t, body)
		require.NoError(t, err, body)
		assert.Equal(t, want, got, body)
	}
}

func TestFailures(t *testing.T) {
	for body, want := range map[string]error{
		"let %y: Tensor[(4), int32] = %x; %y":       ir.ErrShape,
		"%x + reshape(argwhere(%x), newshape=[-1])": ir.ErrShape,
		"let %s = memory.alloc_storage(8, 8); %x":   errors.ErrUnsupported,
	} {
		_, err := run(t, body)
		require.ErrorIs(t, err, want, body)
	}
	_, err := run(t, "match? (Just(1)) { Nothing => 0 }")
	require.ErrorContains(t, err, "test.relay:3:1: no arm")
}
