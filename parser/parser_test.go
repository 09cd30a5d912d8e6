package parser_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func parse(t require.TestingT, text string) *ir.Module {
	m, err := parser.Parse("test.relay", []byte(text))
	require.NoError(t, err)
	return m
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

// requireRoundTrip checks that m's text means m, bar the names of locals, and is canonical.
func requireRoundTrip(t require.TestingT, m *ir.Module) *ir.Module {
	var text strings.Builder
	require.NoError(t, m.Print(&text))
	again := parse(t, text.String())
	require.Empty(t, cmp.Diff(m, again,
		cmpopts.IgnoreTypes(ir.Span{}), cmpopts.IgnoreFields(ir.Value{}, "Name", "Type"), cmpopts.EquateEmpty(),
		cmpopts.IgnoreUnexported(ir.Apply{}), cmpopts.EquateComparable(types.Dim{}),
		cmp.Comparer(func(a, b *tensor.Tensor) bool { return a.String() == b.String() && bytes.Equal(a.Bytes(), b.Bytes()) }),
	), text.String())
	require.Equal(t, text.String(), again.String())
	return again
}

// faults returns the errors that err joins.
func faults(t testing.TB, err error) []*ir.Error {
	t.Helper()
	errs := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		errs = joined.Unwrap()
	}
	found := make([]*ir.Error, len(errs))
	for i, err := range errs {
		require.ErrorAs(t, err, &found[i])
	}
	return found
}

// asWindowsSavesIt adds a byte order mark, and ends each line in CRLF.
func asWindowsSavesIt(text []byte) []byte {
	return append([]byte("\uFEFF"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
}

func TestFormat(t *testing.T) {
	for _, path := range glob(t, "testdata/format/*.txtar") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			in, want := archive.Files[0].Data, &archive.Files[1].Data
			m := parse(t, string(in))
			if *update {
				*want = []byte(m.String())
				require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o600))
			}
			assert.Empty(t, cmp.Diff(string(*want), m.String()))
			assert.Equal(t, m.String(), parse(t, string(asWindowsSavesIt(in))).String())
			requireRoundTrip(t, m)
			for _, def := range m.Defs {
				assert.Positive(t, def.Fn.Body.Span.Line)
				for v := range def.Fn.Body.Walk() {
					assert.Positive(t, v.Span.Line)
				}
				for v := range def.Fn.Body.Uses() {
					assert.Positive(t, v.Span.Line)
				}
			}
		})
	}
}

// A comment "// error 12: text" expects an error that holds the text, at column 12 of its line.
var mark = regexp.MustCompile(`^(\d+): (.*?)\s*$`)

func TestErrors(t *testing.T) {
	for _, path := range glob(t, "testdata/errors/*.relay") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			want := map[string]string{}
			for i, line := range strings.Split(string(text), "\n") {
				for _, comment := range strings.Split(line, "// error ")[1:] {
					parts := mark.FindStringSubmatch(comment)
					want[fmt.Sprintf("%s:%d:%s", path, i+1, parts[1])] = parts[2]
				}
			}
			for _, text := range [][]byte{text, asWindowsSavesIt(text)} {
				_, err = parser.Parse(path, text)
				got := faults(t, err)
				for _, fault := range got {
					if assert.Contains(t, want, fault.Span.String(), fault.Err) {
						assert.Contains(t, fault.Err.Error(), want[fault.Span.String()], fault.Span.String())
					}
				}
				require.Len(t, got, len(want), err)
			}
		})
	}
}

func TestAnErrorShowsItsLine(t *testing.T) {
	_, err := parser.Parse("a.relay", []byte("def @main() {\n\t/* é */ 1 $ 2 // why\n}"))
	require.EqualError(t, err, "a.relay:2:12: unexpected character \"$\"\n\t/* é */ 1 $ 2 // why\n\t          ^")
}

func TestAnUnclosedCommentAtTheEnd(t *testing.T) {
	_, err := parser.Parse("a.relay", []byte("def @main() { 1 } /* a /* b */"))
	require.ErrorContains(t, err, "a.relay:1:19: this comment is never closed")
}

func TestBadMetadata(t *testing.T) {
	for section, want := range map[string]string{
		"":                                 "test.relay:2:1: the metadata is not JSON",
		"{\n\n,}":                          "on line 5",
		`{"root": 7}`:                      "there is no node 7",
		`{"b64ndarrays": ["!"]}`:           "bad metadata",
		`{"nodes": [{"data": [0, 0, 0]}]}`: "do not pair up",
		`{"nodes": [{"data": [9, 0]}]}`:    "there is no node 9",
		`{"nodes": [{"data": [0, 8]}]}`:    "there is no node 8",
	} {
		_, err := parser.Parse("test.relay", []byte("1\n#[metadata]\n"+section))
		assert.ErrorContains(t, err, want)
	}
}

func TestNamesResolve(t *testing.T) {
	m := parse(t, `def @main[A](%x: Tensor[(?7, ?3), int8], %a: A, %f: fn [A](A) -> B) { let %x = %x; let %g = fn () { %g }; %x }`)
	f := m.Def(ir.Main).Fn
	alias, recursive := f.Body.Bindings[0], f.Body.Bindings[1]
	assert.Equal(t, 7, m.Symbols)
	assert.Same(t, f.Params[0], alias.Args[0])
	assert.Same(t, alias, f.Body.Result)
	assert.Same(t, recursive, recursive.Blocks()[0].Result)
	assert.Same(t, f.TypeParams[0], f.Params[1].Annotation)
	inner := f.Params[2].Annotation.(types.Function)
	assert.Same(t, inner.TypeParams[0], inner.Params[0])
	assert.NotSame(t, f.TypeParams[0], inner.Params[0])
	assert.Equal(t, types.Named{Name: "B"}, inner.Result)
}

func TestAnEmptyTextIsAnEmptyModule(t *testing.T) {
	for _, text := range []string{"", "\uFEFF", "// nothing", `#[version = "0.0.5"]`} {
		assert.Empty(t, parse(t, text).String())
	}
}
