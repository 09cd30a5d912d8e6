package selftest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func TestTheTableIsValidAndComplete(t *testing.T) {
	names, families, ops, results := map[string]bool{}, map[string]bool{}, map[kernel.Op]bool{}, map[tensor.DType]bool{}
	for _, c := range Cases() {
		require.NoError(t, c.Kernel.Check(c.Call), c.Name)
		assert.False(t, names[c.Name], "%s is there twice", c.Name)
		names[c.Name], families[c.Kernel.Family.Traits().Name], results[c.Kernel.Result()] = true, true, true
		for _, n := range c.Kernel.Epilogue {
			ops[n.Op] = true
		}
	}
	t.Log(len(names), "cases")
	assert.Len(t, families, 27)
	assert.Len(t, ops, int(kernel.Select))
	assert.Len(t, results, int(tensor.Float64))
}
