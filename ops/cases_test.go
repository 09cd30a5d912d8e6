package ops_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Each line of testdata/*.cases is one of these:
//
//	name <- formula        An input, %name, of the cases below it.
//	program <- formula     A case: the body of a function of the inputs that it mentions.
//	= dtype[shape] values  The value of the formula above, or one field of it.
//	program !! text        A case that fails, with an error that contains the text.
//
// The formulas are Python, and testdata/expect.py writes their values.
type opCase struct {
	place   string
	program string
	inputs  map[string]*tensor.Tensor
	want    []*tensor.Tensor
	fault   string
}

var (
	local      = regexp.MustCompile(`%(\w+)`)
	identifier = regexp.MustCompile(`^\w+$`)
)

func readCases(t *testing.T) (cases []*opCase) {
	paths, err := filepath.Glob("testdata/*.cases")
	require.NoError(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		inputs := map[string]*tensor.Tensor{}
		var store func(*tensor.Tensor)
		for i, line := range strings.Split(string(text), "\n") {
			line = strings.TrimSpace(line)
			subject, _, _ := strings.Cut(line, " <- ")
			switch {
			case line == "" || line[0] == '#':
			case line[0] == '=':
				store(parseValue(t, line))
			case identifier.MatchString(subject):
				store = func(x *tensor.Tensor) { inputs[subject] = x }
			default:
				c := newCase(fmt.Sprintf("%s:%d", filepath.Base(path), i+1), subject, inputs)
				cases, store = append(cases, c), func(x *tensor.Tensor) { c.want = append(c.want, x) }
			}
		}
	}
	return cases
}

func newCase(place, text string, inputs map[string]*tensor.Tensor) *opCase {
	c := &opCase{place: place, inputs: map[string]*tensor.Tensor{}}
	c.program, c.fault, _ = strings.Cut(text, " !! ")
	for _, match := range local.FindAllStringSubmatch(c.program, -1) {
		if name := match[1]; inputs[name] != nil && !strings.Contains(c.program, "let %"+name+" ") {
			c.inputs[name] = inputs[name]
		}
	}
	return c
}

func parseValue(t *testing.T, line string) *tensor.Tensor {
	head, values, _ := strings.Cut(line, "]")
	words := strings.FieldsFunc(head, func(r rune) bool { return strings.ContainsRune("= [,", r) })
	dtype, err := tensor.ParseDType(words[0])
	require.NoError(t, err)
	shape := make([]int, len(words)-1)
	for i := range shape {
		shape[i], err = strconv.Atoi(words[1+i])
		require.NoError(t, err)
	}
	x, err := tensor.Zeros(dtype, shape...)
	require.NoError(t, err)
	require.Len(t, strings.Fields(values), x.Len())
	for i, word := range strings.Fields(values) {
		value, err := strconv.ParseFloat(word, 64)
		require.NoError(t, err)
		x.Set(i, tensor.FloatScalar(dtype, value))
	}
	return x
}

// A form is a way to give a case its inputs. Each takes other paths through a decomposition.
type form string

const (
	static   form = "static"   // Parameters of fixed shape.
	symbolic form = "symbolic" // Every extent is "?", unless the input's name starts with a capital.
	constant form = "constant" // Constants in the program.
)

// module returns the case as a program, with the inputs that it takes.
func (c *opCase) module(f form) (*ir.Module, map[string]*tensor.Tensor, error) {
	var params []string
	for name, x := range c.inputs {
		t := types.Of(x)
		if f == symbolic && name[0] >= 'a' {
			t.Shape = slices.Repeat(types.Shape{types.Any}, t.Rank())
		}
		params = append(params, fmt.Sprintf("%%%s: %v", name, t))
	}
	slices.Sort(params)
	m, err := parser.Parse(c.place, fmt.Appendf(nil, "def @main(%s) {\n%s\n}", strings.Join(params, ", "), c.program))
	if err != nil || f != constant {
		return m, c.inputs, err
	}
	main := m.Def(ir.Main).Fn
	for _, p := range main.Params {
		*p = ir.Value{Expr: ir.Const{Tensor: c.inputs[p.Name]}}
	}
	main.Params = nil
	return m, nil, nil
}

// An evaluator runs a module that has only been parsed.
type evaluator func(t *testing.T, m *ir.Module, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error)

func runCases(t *testing.T, evaluate evaluator) {
	for _, c := range readCases(t) {
		for _, f := range []form{static, symbolic, constant} {
			if f != static && (c.fault != "" || len(c.inputs) == 0) {
				continue
			}
			t.Run(c.place+"/"+string(f), func(t *testing.T) {
				m, inputs, err := c.module(f)
				require.NoError(t, err)
				got, err := evaluate(t, m, inputs)
				c.check(t, got, err)
			})
		}
	}
}

func (c *opCase) check(t *testing.T, got []*tensor.Tensor, err error) {
	if c.fault != "" {
		require.ErrorContains(t, err, c.fault, c.program)
		return
	}
	require.NoError(t, err, c.program)
	require.Len(t, got, len(c.want), c.program)
	for i, want := range c.want {
		require.Equal(t, want.String(), got[i].String(), c.program)
		for j := range want.Len() {
			x, y := want.At(j).Float(), got[i].At(j).Float()
			near := want.DType().IsFloat() && !math.IsInf(x, 0) && math.Abs(x-y) <= 1e-5*max(1, math.Abs(x))
			require.True(t, x == y || near || math.IsNaN(x) && math.IsNaN(y),
				"%s: element %d of result %d is %v, want %v", c.program, j, i, y, x)
		}
	}
}

func TestEveryOperatorHasACase(t *testing.T) {
	used := map[string]bool{}
	for _, c := range readCases(t) {
		m, _, err := c.module(static)
		require.NoError(t, err)
		for v := range m.Def(ir.Main).Fn.Body.Walk() {
			if e, ok := v.Expr.(*ir.Apply); ok && c.fault == "" {
				used[e.Name] = true
			}
		}
	}
	for _, op := range operators() {
		if s := sectionOf(op); s != dialects && s != groups {
			assert.True(t, used[op.Name], "%s has no case in testdata", op.Name)
		}
	}
}
