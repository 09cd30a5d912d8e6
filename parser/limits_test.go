package parser_test

import (
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/parser"
)

// chain returns a function of n bindings. The format is given the number of one and of the last.
func chain(format, sigil string, n int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "def @main(%%x: Tensor[(n, 16), float32], %s0) {\n", sigil)
	for i := range n {
		fmt.Fprintf(&text, format+";\n", i+1, i)
	}
	fmt.Fprintf(&text, "%s%d\n}\n", sigil, n)
	return text.String()
}

func TestLengthNeedsNoStack(t *testing.T) {
	const n = 10_000
	defer debug.SetMaxStack(debug.SetMaxStack(256 << 10))
	for name, text := range map[string]string{
		"lets":        chain("let %%a%d = exp(%%a%d)", "%a", n),
		"graph":       chain("%%%d = exp(%%%d)", "%", n),
		"tuples":      chain("%%%d = (%%%d, (), %%%[2]d)", "%", n),
		"infix":       "1" + strings.Repeat(" * 2 + 3", n/2),
		"sequence":    strings.Repeat("f();", n-1) + "f()",
		"calls":       "@f" + strings.Repeat("()", n),
		"projections": "()" + strings.Repeat(".0", n),
	} {
		m := parse(t, text)
		assert.Len(t, m.Defs[0].Fn.Body.Bindings, n, name)
		assert.Less(t, len(m.String()), 50*n, name)
	}
}

func TestNesting(t *testing.T) {
	for name, c := range map[string]struct{ before, opening, core, closing, after string }{
		"parentheses":    {"", "(", "1", ")", ""},
		"tuples":         {"", "(", "1", ",)", ""},
		"calls":          {"", "f(", "1", ")", ""},
		"blocks":         {"", "{", "1", "}", ""},
		"functions":      {"", "fn () {", "1", "}", ""},
		"ifs":            {"", "if (True) {", "1", "} else { 2 }", ""},
		"else ifs":       {"", "if (True) { 1 } else ", "{ 2 }", "", ""},
		"subjects":       {"", "match ", "1", " { _ => 2 }", ""},
		"patterns":       {"match 1 {", "Some(", "_", ")", "=> 2 }"},
		"function types": {"free_var %x: ", "fn () -> ", "_", "", "; 1"},
		"lists":          {"f(a=", "[", "1", "]", ")"},
		"records":        {"f(a=", "{k=", "1", "}", ")"},
		"dimensions":     {"f(a=", "max(0, ", "n", ")", ")"},
	} {
		t.Run(name, func(t *testing.T) {
			nested := func(n int) string {
				return c.before + strings.Repeat(c.opening, n) + c.core + strings.Repeat(c.closing, n) + c.after
			}
			text := parse(t, nested(1000)).String()
			assert.Equal(t, text, parse(t, text).String())
			_, err := parser.Parse("test.relay", []byte(nested(100_000)))
			require.ErrorContains(t, err, "deeper than the limit of 4096 levels")
			assert.Len(t, faults(t, err), 1)
		})
	}
}

func TestGraphBindingsCannotNestPastTheLimit(t *testing.T) {
	const format = "%%%d = if (%%x) { %%%d } else { %%x }"
	text := parse(t, chain(format, "%", 2000)).String()
	assert.Equal(t, text, parse(t, text).String())
	_, err := parser.Parse("test.relay", []byte(chain(format, "%", 2100)))
	require.ErrorContains(t, err, "blocks nest deeper than the limit of 2048")
}

func TestTooLongAText(t *testing.T) {
	_, err := parser.Parse("test.relay", make([]byte, 512<<20+1))
	require.EqualError(t, err, "test.relay: the text before the metadata is longer than the limit of 512 MiB")
}

func TestTooManyStatements(t *testing.T) {
	_, err := parser.Parse("test.relay", []byte(strings.Repeat("1;", 2_000_001)+"1"))
	require.EqualError(t, err, "test.relay: the text has more statements than the limit of 2000000")
}

func TestALineOfUnclosedQuotesIsReadOnce(t *testing.T) {
	_, err := parser.Parse("test.relay", []byte(strings.Repeat(`"\`, 200_000)))
	require.ErrorContains(t, err, "this quote is not closed")
}

func TestSharedMetadataCannotRepeatALongText(t *testing.T) {
	long := strings.Repeat("a", 100_000)
	for _, leaf := range []string{
		`{"type_key": "runtime.String", "repr_str": "` + long + `"}`,
		`{"type_key": "Map", "keys": ["` + long + `"], "data": [0]}`,
		`{"type_key": "Map", "data": [6, 0]}, {"type_key": "runtime.String", "repr_str": "` + long + `"}`,
		`{"type_key": "SomeAttrs", "attrs": {"layout": "` + long + `"}}`,
	} {
		_, err := parser.Parse("test.relay", fmt.Appendf(nil, `f(a=meta[Array][0])
			#[metadata] {"root": 1, "nodes": [{}, {"keys": ["Array"], "data": [2]}, {"data": [3]},
			{"type_key": "Array", "data": [4%s]}, {"type_key": "Array", "data": [5%s]}, %s]}`,
			strings.Repeat(",4", 300), strings.Repeat(",5", 300), leaf))
		require.ErrorContains(t, err, "is too large")
	}
}

func TestErrorsAreCapped(t *testing.T) {
	for _, statement := range []string{"let %a = ;", "let %a = %b;"} {
		_, err := parser.Parse("test.relay", []byte(strings.Repeat(statement, 100)+"1"))
		assert.Len(t, faults(t, err), 20)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		text := []byte(chain("let %%a%d = add(%%a%d, %%x)", "%a", n))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				_, err := parser.Parse("bench.relay", text)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkPrint(b *testing.B) {
	m := parse(b, chain("let %%a%d = add(%%a%d, %%x)", "%a", 100_000))
	for b.Loop() {
		require.NoError(b, m.Print(io.Discard))
	}
}
