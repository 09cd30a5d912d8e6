package ir_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type probeAttrs struct {
	Size     types.Dim `attr:"length,required"`
	OutDType tensor.DType
	Scale    float64
	Axes     []int
	Limit    *int
	KeepNaN  bool
}

var probe = ir.Define(ir.OpDef[probeAttrs]{
	Name:     "test.probe",
	Operands: []string{"data", "extra?"},
	Defaults: probeAttrs{Scale: 0.1, Axes: []int{1}},
	Relation: func(c *ir.Checker, a probeAttrs, args []*ir.Value) types.Type {
		x := c.Ranked(args[0], "the data", 1, 1)
		c.Equal(x.Shape[0], a.Size, "the length is wrong")
		return x
	},
})

// application returns the typed operands and the application in "test.probe(arguments)".
func application(t *testing.T, arguments string) (*ir.Module, *ir.Value) {
	m, err := parser.Parse("t.relay", []byte("def @main(%x: Tensor[(3), int8]) {\n\ttest.probe("+arguments+")\n}"))
	require.NoError(t, err)
	main := m.Def(ir.Main).Fn
	main.Params[0].Type = main.Params[0].Annotation
	return m, main.Body.Result
}

func TestAttributesAreDecodedAndEncoded(t *testing.T) {
	const written = `length=n + 1, out_dtype="int8", scale=0.3f, axes=None, limit=-2, keep_nan=True`
	m, v := application(t, "%x, "+written)
	got, ok := probe.Match(v)
	require.True(t, ok)
	assert.Equal(t, probeAttrs{types.Sym("n").Add(types.Int(1)), tensor.Int8, 0.3, nil, new(-2), true}, got)

	body, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		probe.Call(b, got, v.Args...)
		return probe.Call(b, got, v.Args...)
	})
	require.NoError(t, err)
	m.Def(ir.Main).Fn.Body = body
	assert.Contains(t, m.String(), written)
	assert.Equal(t, 1, strings.Count(m.String(), "shape.check"), "a condition that is not decided is checked once")
}

func TestErrorsOfAnApplication(t *testing.T) {
	for arguments, want := range map[string]string{
		"%x":                        "attribute length must be given",
		"%x, lenght=3":              "unknown attribute lenght; did you mean length?",
		`%x, length=3, axes="all"`:  "attribute axes: want an integer",
		"%x, length=3, out_dtype=1": "attribute out_dtype: want a string",
		"%x, %x, %x, length=3":      "want the operands (data, extra?), got 3",
		"%x, length=4":              "the length is wrong: 3 is not 4",
	} {
		m, v := application(t, arguments)
		_, err := m.TypeOf(v)
		assert.EqualError(t, err, "t.relay:2:2: test.probe: "+want+"\n\ttest.probe("+arguments+")\n\t^")
	}
}

func TestALongLineIsCutAroundTheCaret(t *testing.T) {
	source := &ir.Source{Path: "p", Text: strings.Repeat("a", 500) + "é!" + strings.Repeat("b", 500)}
	lines := strings.Split(ir.Span{Source: source, Line: 1, Column: 502}.Errorf("no").Error(), "\n")
	require.Len(t, lines, 3)
	assert.Less(t, len(lines[1]), 200)
	assert.Equal(t, '!', []rune(lines[1])[strings.Index(lines[2], "^")])
}
