package ops_test

import (
	"cmp"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	_ "github.com/tenon/tenon/backend/cuda"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// TestCasesOnADevice prints each case, compiles the text and runs it with dead bytes poisoned, on
// the device that TENON_TEST_DEVICE names, or on the host.
func TestCasesOnADevice(t *testing.T) {
	device := tenon.WithDevice(cmp.Or(os.Getenv("TENON_TEST_DEVICE"), "host"))
	runCases(t, func(t *testing.T, m *ir.Module, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
		program, err := tenon.LoadBytes("case.relay", []byte(m.String()), device, tenon.WithThreads(1), tenon.WithPoison())
		if err != nil {
			return nil, err
		}
		defer func() { require.NoError(t, program.Close()) }()
		outputs, err := program.Run(t.Context(), inputs)
		results := make([]*tensor.Tensor, len(outputs))
		for i := range results {
			results[i] = outputs[fmt.Sprint("output", i)]
		}
		return results, err
	})
}
