package verify_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes/internal/infer"
	"github.com/tenon/tenon/passes/internal/verify"
)

// A marker is a comment that says what to expect. With no "ERROR pattern", the program must verify.
//
//	// ERROR pattern             it is refused at this line
//	// ERROR at n=3: pattern     it is refused at this line once bound to those values
//	// OK at n=2 threads=4       it is accepted once bound to those values
var marker = regexp.MustCompile(`// (?:ERROR at ([^:]+): (.+)|ERROR (.+)|OK at (.+))`)

func TestPrograms(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(t, err)
		for _, file := range archive.Files {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+file.Name, func(t *testing.T) {
				testProgram(t, string(file.Data))
			})
		}
	}
}

func testProgram(t *testing.T, text string) {
	m := typed(t, text)
	residue, err := verify.Module(m, verify.Options{})
	for i, line := range strings.Split(text, "\n") {
		switch match := marker.FindStringSubmatch(line); {
		case match == nil:
		case match[3] != "":
			assertFault(t, err, i+1, match[3])
			return
		case match[2] != "":
			assertFault(t, bind(t, m, residue, match[1]), i+1, match[2])
		default:
			require.NoError(t, bind(t, m, residue, match[4]))
		}
	}
	require.NoError(t, err)
}

func assertFault(t *testing.T, err error, line int, pattern string) {
	t.Helper()
	var fault *ir.Error
	require.ErrorAs(t, err, &fault)
	assert.EqualValues(t, line, fault.Span.Line, "%v", err)
	assert.Regexp(t, pattern, fault.Err.Error())
}

// typed parses a program, with the shared kernels after it, and infers its types.
func typed(t require.TestingT, text string) *ir.Module {
	kernels, err := os.ReadFile("testdata/kernels.relay")
	require.NoError(t, err)
	m, err := parser.Parse("test.relay", append([]byte(text), kernels...))
	require.NoError(t, err)
	require.NoError(t, infer.Module(m))
	return m
}

// bind checks the first global function, and those inside it, at values such as "n=2 m=3".
func bind(t *testing.T, m *ir.Module, residue *verify.Residue, values string) error {
	known := map[string]int64{}
	for pair := range strings.FieldsSeq(values) {
		name, value, _ := strings.Cut(pair, "=")
		n, err := strconv.ParseInt(value, 10, 64)
		require.NoError(t, err)
		known[name] = n
	}
	symbol := func(name string) (int64, bool) {
		n, ok := known[name]
		return n, ok
	}
	err := residue.Check(m.Defs[0].Fn, symbol)
	for v := range m.Defs[0].Fn.Body.Walk() {
		if fn, ok := v.Expr.(*ir.Function); ok {
			err = cmp.Or(err, residue.Check(fn, symbol))
		}
	}
	return err
}

const fitsUpToFour = `def @main(%x: Tensor[(n), float32]) {
  let %s = memory.alloc_storage(16, 64);
  let %a = memory.alloc_tensor(%s, 0, [n]);
  vm.invoke(@negate, (%x,), (%a,));
  %a
}`

func TestNothingIsLeftWithoutSymbols(t *testing.T) {
	for _, text := range []string{"", strings.NewReplacer("(n)", "(4)", "[n]", "[4]").Replace(fitsUpToFour)} {
		m := typed(t, text)
		residue, err := verify.Module(m, verify.Options{})
		require.NoError(t, err)
		assert.Nil(t, residue)
		assert.NoError(t, residue.Check(m.Defs[0].Fn, nil))
	}
}

func TestChecksAreIndependent(t *testing.T) {
	m := typed(t, fitsUpToFour)
	residue, err := verify.Module(m, verify.Options{})
	require.NoError(t, err)
	var group sync.WaitGroup
	for n := range int64(10) {
		group.Go(func() {
			err := residue.Check(m.Defs[0].Fn, func(string) (int64, bool) { return n, true })
			assert.Equal(t, n > 4, err != nil, "n=%d: %v", n, err)
		})
	}
	group.Wait()
}

func TestEachFunctionReportsItsFault(t *testing.T) {
	const faulty = "(%x: float32) { memory.kill(%x); %x }\n"
	_, err := verify.Module(typed(t, "def @f"+faulty+"def @g"+faulty), verify.Options{})
	require.ErrorContains(t, err, "test.relay:1:")
	assert.ErrorContains(t, err, "test.relay:2:")
}

func TestChoicesDoNotMultiplyForEver(t *testing.T) {
	text := `def @main(%c: bool, %x: Tensor[(4), float32]) {
	  let %s = memory.alloc_storage(16, 64);
	  let %a = memory.alloc_tensor(%s, 0, [4]);
	  vm.invoke(@negate, (%x,), (%a,));
	  let %r = %a;
	`
	text += strings.Repeat("let %r = if (%c) { %r } else { memory.view(%r, 0, [4], [1]) };\n", 100)
	_, err := verify.Module(typed(t, text+"%r }"), verify.Options{})
	require.NoError(t, err)
	_, err = verify.Module(typed(t, text+"vm.invoke(@negate, (%x,), (memory.alloc_tensor(%s, 0, [4]),)); %r }"), verify.Options{})
	assert.ErrorContains(t, err, "overwrites")
}
