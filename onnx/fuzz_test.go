package onnx

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/internal/testing/fuzztest"
)

func FuzzImport(f *testing.F) {
	for _, c := range operatorCases(f) {
		f.Add(c.file(declarations["weights"]))
	}
	f.Add(doubling)
	f.Add(growing)
	f.Add(squeezeIfSingle)
	f.Fuzz(func(t *testing.T, data []byte) {
		var m *Model
		var err error
		fuzztest.Bounded(t, 8<<20+1024*len(data), func() {
			m, err = Parse("m.onnx", data, func(string) ([]byte, error) { return data, nil })
		})
		if err == nil {
			fuzztest.Bounded(t, 256<<20+4096*len(data), func() { _, err = m.Import(Known{}) })
		}
		if err != nil {
			assert.ErrorContains(t, err, "m.onnx: ")
		}
	})
}
