package onnx

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/metadata"
	"github.com/tenon/tenon/ir"
)

func labelsOf(m *ir.Module) map[string][]string { return metadata.Of(m.Def(ir.Main).Fn.Attrs).Labels }

// stringsWeight returns an initializer that is a vector of strings.
func stringsWeight(name string, elements ...string) []byte {
	fields := slices.Concat(text(8, name), varint(2, 8), varint(1, int64(len(elements))))
	for _, element := range elements {
		fields = append(fields, text(6, element)...)
	}
	return message(5, fields)
}

const namingClassifier = "class, scores = ai.onnx.ml.LinearClassifier(x) coefficients=1.0,-1.0 intercepts=0.0,0.0 classlabels_strings=up,down\n"

func TestLabelsReachTheOutputs(t *testing.T) {
	m := parse(t, file(18, "label,shares,map", input("x", "float32[n,1]"), nodes(namingClassifier+`
		text = Cast(class) to=8
		label = Identity(text)
		shares = ai.onnx.ml.Normalizer(scores) norm=L1
		map = ai.onnx.ml.ZipMap(scores) classlabels_int64s=7,3`[1:])))
	module := expect(t, m, []string{"float32[2,1] -2 3"}, "int64[2] 1 0", "float32[2,2] -0.5 0.5 0.5 -0.5", "float32[2,2] -2 2 3 -3")
	assert.Equal(t, map[string][]string{"label": {"up", "down"}, "shares": {"up", "down"}, "map": {"7", "3"}}, labelsOf(module))
}

func TestConstantStringsArePickedAndMapped(t *testing.T) {
	m := parse(t, file(18, "picked,number,name", input("i", "int64[3]"), stringsWeight("classes", "a", "b", "a", "c"), nodes(`
		picked = ai.onnx.ml.ArrayFeatureExtractor(classes, i)
		number = ai.onnx.ml.LabelEncoder(picked) keys_strings=c,a values_int64s=30,10
		name = ai.onnx.ml.CategoryMapper(i) cats_int64s=3,1 cats_strings=three,one default_string=other`)))
	module := expect(t, m, []string{"int64[3] 3 2 1"}, "int64[1,3] 2 0 1", "int64[1,3] 30 10 -1", "int64[3] 0 2 1")
	assert.Equal(t, map[string][]string{"picked": {"a", "b", "c"}, "name": {"three", "one", "other"}}, labelsOf(module))
}

func TestCodesAreNeverTakenForNumbers(t *testing.T) {
	for _, reader := range [][]byte{
		op("y = Cast(class) to=7"),
		op("y = Equal(class, class)"),
		op("y = Gather(x, class)"),
		op("y = If(c)", body("then_branch", "", "a", op("a = Identity(class)")), body("else_branch", "", "b", op("b = Identity(class)"))),
	} {
		_, err := parse(t, file(18, "y", input("x", "float32[n,1]"), weight("c", "bool[] 1"), nodes(namingClassifier), reader)).Import(Known{})
		require.ErrorContains(t, err, "strings")
		assert.ErrorIs(t, err, errors.ErrUnsupported)
	}
}
