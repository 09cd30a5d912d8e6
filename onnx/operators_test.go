package onnx

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/passes"
)

var update = flag.Bool("update", false, "rewrite the table in docs/onnx.md")

// An operatorCase is an entry of a file in testdata. The head of operators.txt gives the form.
type operatorCase struct {
	op              string
	opset           int
	attributes      []string
	inputs, outputs []string
}

func readText(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func operatorCases(t testing.TB) (cases []operatorCase) {
	var entries []string
	for _, path := range []string{"testdata/operators.txt", "testdata/attention.txt", "testdata/blocks.txt", "testdata/classical.txt", "testdata/missing.txt"} {
		entries = append(entries, strings.Split(strings.TrimSpace(readText(t, path)), "\n\n")[1:]...)
	}
	for _, entry := range entries {
		lines := strings.Split(entry, "\n")
		words := strings.Fields(lines[0])
		opset, err := strconv.Atoi(words[1])
		require.NoError(t, err)
		c := operatorCase{op: words[0], opset: opset, attributes: words[2:]}
		for _, line := range lines[1:] {
			if value, ok := strings.CutPrefix(line, "in "); ok {
				c.inputs = append(c.inputs, value)
			} else {
				c.outputs = append(c.outputs, strings.TrimPrefix(line, "out "))
			}
		}
		cases = append(cases, c)
	}
	return cases
}

var extentsOfType = regexp.MustCompile(`\d+([,\]])`)

// declarations are the ways in which a model can be given an operand.
var declarations = map[string]func(name, value string) []byte{
	"weights": weight,
	"fixed":   func(name, value string) []byte { return input(name, strings.Fields(value)[0]) },
	"symbolic": func(name, value string) []byte {
		return input(name, extentsOfType.ReplaceAllString(strings.Fields(value)[0], "?$1"))
	},
}

func given(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(s string) bool { return s == "-" })
}

func (c operatorCase) file(declare func(name, value string) []byte) []byte {
	var fields []byte
	args, results := make([]string, len(c.inputs)), make([]string, len(c.outputs))
	for i, value := range c.inputs {
		if value != "-" {
			args[i] = fmt.Sprint("x", i)
			fields = append(fields, declare(args[i], value)...)
		}
	}
	for i, value := range c.outputs {
		if value != "-" {
			results[i] = fmt.Sprint("y", i)
			fields = append(fields, outputs(results[i])...)
		}
	}
	line := fmt.Sprintf("%s = %s(%s) %s", strings.Join(results, ","), c.op, strings.Join(args, ","), strings.Join(c.attributes, " "))
	return file(c.opset, "", fields, op(line))
}

func TestOperators(t *testing.T) {
	for _, c := range operatorCases(t) {
		for how, declare := range declarations {
			t.Run(c.op+"/"+how, func(t *testing.T) {
				module := expect(t, parse(t, c.file(declare)), given(c.inputs), given(c.outputs)...)
				assert.NoError(t, passes.Infer(module))
			})
		}
	}
}

func TestSignedValuesAreDequantisedFromUnsignedOnes(t *testing.T) {
	m := parse(t, file(18, "y", input("x", "float32[3]"), weight("s", "float32[] 0.5"), weight("z", "int8[] -126"),
		nodes("q = QuantizeLinear(x, s, z)\n y = DequantizeLinear(q, s, z)")))
	module := expect(t, m, []string{"float32[3] -9 0.8 900"}, "float32[3] -1 1 126.5")
	assert.NotContains(t, module.String(), `dtype="int8"`)
}

func TestEveryOperatorHasACase(t *testing.T) {
	// These need strings or tensors as attributes: see labels_test.go and trees_test.go.
	tested := map[string]bool{"ai.onnx.ml.CategoryMapper": true, "ai.onnx.ml.TreeEnsemble": true, "ai.onnx.ml.ZipMap": true}
	for _, c := range operatorCases(t) {
		tested[c.op] = true
	}
	for _, f := range operatorTables {
		if f.title == randomOperators.title {
			continue // They have no one right output: see random_test.go.
		}
		if f.title == controlOperators.title || f.title == sequenceOperators.title {
			continue // One node cannot test them: see control_test.go.
		}
		for name := range f.converters {
			assert.Contains(t, tested, pb.ID{Domain: f.domain, Op: name}.String())
		}
	}
}

// damaged returns c with one or two of its inputs, outputs or attributes changed.
func (c operatorCase) damaged(random *rand.Rand) operatorCase {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	c.inputs, c.attributes = slices.Clone(c.inputs), slices.Clone(c.attributes)
	for range 1 + random.IntN(2) {
		number := pick("0", "-1", "1", "2", "-7", "40", "2147483647", "-2147483648", "9223372036854775807", "-9223372036854775808")
		switch i := random.IntN(len(c.inputs) + len(c.attributes) + 1); {
		case i < len(c.inputs):
			c.inputs[i] = pick("-", "float32[]", "float32[0]", "float32[2,2]", "bool[1,1,1]", "uint8[1,0,2,2]", "float16[1,1,1,1,1,2]",
				"int64[0]", "int64[] "+number, "int64[1] "+number, "int64[2] 1 "+number, "int64[4] 1 1 2 "+number, "float32[] "+number)
		case i < len(c.inputs)+len(c.attributes):
			name, _, _ := strings.Cut(c.attributes[i-len(c.inputs)], "=")
			c.attributes[i-len(c.inputs)] = name + "=" + pick("", "word", "0.5", number, number, number+","+number)
		default:
			c.outputs, c.opset = slices.Repeat([]string{"?"}, 1+random.IntN(4)), 1+random.IntN(newestOpset)
		}
	}
	return c
}

var damageRounds = flag.Int("damage", 12, "how many damaged copies of each operator's case to import")

func TestDamagedNodesAreErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, original := range operatorCases(t) {
		for range *damageRounds {
			c := original.damaged(random)
			for _, how := range []string{"weights", "symbolic"} {
				assert.NotPanics(t, func() {
					if _, err := parse(t, c.file(declarations[how])).Import(Known{}); err != nil {
						assert.ErrorContains(t, err, "m.onnx: ")
					}
				}, "%s: %v", how, c)
			}
		}
	}
}

func TestDocsListTheOperators(t *testing.T) {
	const path, head = "../docs/onnx.md", "| Group | Domain | Operators |\n|---|---|---|\n"
	var table strings.Builder
	for _, f := range operatorTables {
		domain := "default"
		if f.domain != "" {
			domain = "`" + f.domain + "`"
		}
		fmt.Fprintf(&table, "| %s | %s | %s |\n", f.title, domain, strings.Join(slices.Sorted(maps.Keys(f.converters)), ", "))
	}
	before, rest, found := strings.Cut(readText(t, path), head)
	require.True(t, found)
	rows, after, _ := strings.Cut(rest, "\n\n")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(before+head+table.String()+"\n"+after), 0o644))
		return
	}
	assert.Equal(t, table.String(), rows+"\n", "run go test ./onnx -run Docs -update")
}
