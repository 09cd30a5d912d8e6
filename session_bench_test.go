package tenon_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

// deepDecoder has many layers of attention and nothing else, so that a step is mostly the VM's own work.
func deepDecoder(layers int) []byte {
	fields := [][]byte{
		ox.Input("q", "float32[b,n,32]"), ox.Input("k", "float32[b,n,16]"), ox.Input("v", "float32[b,n,16]"), ox.Input("mask", "int64[b,total]"),
		ox.Weight("one", "int64[1] 1"), ox.Weight("second", "int64[] 1"), ox.Nodes(lengthNodes + "\n y0 = Identity(q)"),
	}
	outputs := []string{fmt.Sprint("y", layers)}
	for i := range layers {
		const layer = "y%[2]d,present.k%[1]d,present.v%[1]d = com.microsoft.GroupQueryAttention(y%[1]d, k, v, past.k%[1]d, past.v%[1]d, last, total) num_heads=4 kv_num_heads=2"
		fields = append(fields, ox.Input(fmt.Sprint("past.k", i), "float32[b,2,past,8]"), ox.Input(fmt.Sprint("past.v", i), "float32[b,2,past,8]"))
		fields = append(fields, ox.Nodes(fmt.Sprintf(layer, i, i+1)))
		outputs = append(outputs, fmt.Sprint("present.k", i), fmt.Sprint("present.v", i))
	}
	return ox.File(24, strings.Join(outputs, ","), fields...)
}

// The difference between the two is what binding a new length costs, in a decoder of 24 layers.
func BenchmarkStep(b *testing.B) {
	const length = 32
	m := stateful{file: "m.onnx", source: deepDecoder(24), pairs: map[string]string{"present.*": "past.*"}}
	program := m.load(b, true, tenon.WithThreads(1))
	for name, lengths := range map[string][]int{"at one length": {length, length}, "at new lengths": {length, length - 1}} {
		b.Run(name, func(b *testing.B) {
			s, outputs := newSession(b, program, growing("past")(4096)), tenon.Values{}
			for done := range length {
				require.NoError(b, s.RunInto(b.Context(), withMask(false)(b, done, 1), outputs))
			}
			inputs := []tenon.Values{withMask(false)(b, lengths[0], 1), withMask(false)(b, lengths[1], 1)}
			b.ReportAllocs()
			for i := 0; b.Loop(); i ^= 1 {
				if err := s.Rewind(lengths[i]); err != nil {
					b.Fatal(err)
				}
				if err := s.RunInto(b.Context(), inputs[i], outputs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
