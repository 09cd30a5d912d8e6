package ops_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/formattest"
)

// A compiled file holds primitive operators, so their names, attributes and defaults keep their meaning.
func TestReleasedFilesOfEveryOperatorStillRun(t *testing.T) {
	formattest.Check(t, "operators", func() (samples []formattest.Sample) {
		for _, c := range readCases(t) {
			if c.fault != "" {
				continue
			}
			m, inputs, err := c.module(symbolic)
			require.NoError(t, err)
			program, err := tenon.LoadBytes("case.relay", []byte(m.String()), tenon.WithThreads(1))
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, program.Close()) })
			samples = append(samples, formattest.Sample{Name: strings.Replace(c.place, ".cases:", "-", 1), Program: program, Runs: []tenon.Values{inputs}})
		}
		return samples
	})
}
