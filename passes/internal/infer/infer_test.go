package infer_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	_ "github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes/internal/infer"
	"github.com/tenon/tenon/passes/internal/infer/solver"
	"github.com/tenon/tenon/types"
)

var update = flag.Bool("update", false, "rewrite the .want sections of the test data")

// TestSources runs each .relay section of each archive in testdata. A comment marks what is
// expected of its line:
//
//	// ERROR text    an error that holds the text; two are separated by " | "
//	// TYPE text     the type of the last named binding, with each fresh symbol written "#"
//
// A section x.want is the text of x.relay after inference.
func TestSources(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(t, err)
		for i, file := range archive.Files {
			name, ok := strings.CutSuffix(file.Name, ".relay")
			if !ok {
				continue
			}
			t.Run(name, func(t *testing.T) {
				printed := checkSource(t, string(file.Data))
				if i+1 < len(archive.Files) && archive.Files[i+1].Name == name+".want" {
					if *update {
						archive.Files[i+1].Data = []byte(printed)
					}
					assert.Empty(t, cmp.Diff(string(archive.Files[i+1].Data), printed))
				}
			})
		}
		if *update {
			require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
		}
	}
}

func marks(source, keyword string) map[int32]string {
	found := map[int32]string{}
	for i, line := range strings.Split(source, "\n") {
		if _, text, ok := strings.Cut(line, "// "+keyword+" "); ok {
			found[int32(i+1)] = text
		}
	}
	return found
}

func faults(t *testing.T, err error) (all []*ir.Error) {
	if err == nil {
		return nil
	}
	for _, err := range err.(interface{ Unwrap() []error }).Unwrap() {
		fault, ok := errors.AsType[*ir.Error](err)
		require.True(t, ok)
		all = append(all, fault)
	}
	return all
}

func parse(t *testing.T, source string) *ir.Module {
	t.Helper()
	m, err := parser.Parse("test.relay", []byte(source))
	require.NoError(t, err, source)
	return m
}

func checkSource(t *testing.T, source string) (printed string) {
	m := parse(t, source)
	err := infer.Module(m)
	if want := marks(source, "ERROR"); len(want) > 0 {
		checkErrors(t, want, faults(t, err))
		return ""
	}
	require.NoError(t, err)
	checkTypes(t, m, marks(source, "TYPE"))

	printed, typed, symbols := m.String(), typesOf(t, m), m.Symbols
	require.NoError(t, infer.Module(m))
	assert.Equal(t, printed, m.String(), "inferred twice")
	assert.Equal(t, typed, typesOf(t, m), "inferred twice")
	assert.Equal(t, symbols, m.Symbols, "inferred twice")

	again := parse(t, printed)
	require.NoError(t, infer.Module(again), printed)
	assert.Equal(t, printed, again.String(), "printed, parsed and inferred")
	assert.Equal(t, typed, typesOf(t, again), "printed, parsed and inferred")
	return printed
}

func checkErrors(t *testing.T, want map[int32]string, got []*ir.Error) {
	assert.True(t, slices.IsSortedFunc(got, func(a, b *ir.Error) int { return int(a.Span.Line - b.Span.Line) }))
	for _, fault := range got {
		text, rest, more := strings.Cut(want[fault.Span.Line], " | ")
		if text == "" || !strings.Contains(fault.Err.Error(), text) {
			t.Errorf("unexpected: %v", fault)
		}
		if want[fault.Span.Line] = rest; !more {
			delete(want, fault.Span.Line)
		}
	}
	assert.Empty(t, want, "these errors were not reported")
}

var freshSymbol = regexp.MustCompile(`\?[0-9]+`)

func checkTypes(t *testing.T, m *ir.Module, want map[int32]string) {
	got := map[int32]string{}
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if _, marked := want[v.Span.Line]; marked && v.Name != "" {
				got[v.Span.Line] = freshSymbol.ReplaceAllString(v.Type.String(), "#")
			}
		}
	}
	assert.Equal(t, want, got)
}

// typesOf lists the types in m, and checks that each is complete.
func typesOf(t *testing.T, m *ir.Module) (all []string) {
	var complete func(typ types.Type, direct bool)
	complete = func(typ types.Type, direct bool) {
		switch typ := typ.(type) {
		case nil, *types.Hole:
			t.Errorf("a type is %v", typ)
		case types.Tensor:
			assert.False(t, direct && slices.Contains(typ.Shape, types.Any), "%v keeps a ?", typ)
		}
		_, isTuple := typ.(types.Tuple)
		for _, part := range types.Parts(typ) {
			complete(part, direct && isTuple)
		}
	}
	note := func(values ...*ir.Value) {
		for _, v := range values {
			complete(v.Type, true)
			all = append(all, fmt.Sprint(v.Type))
		}
	}
	for _, def := range m.Defs {
		note(&ir.Value{Type: def.Type}, def.Fn.Body.Result)
		note(def.Fn.Params...)
		for v := range def.Fn.Body.Walk() {
			note(v)
			note(v.Args...)
			switch e := v.Expr.(type) {
			case *ir.Function:
				note(e.Params...)
			case *ir.Match:
				for _, arm := range e.Arms {
					note(arm.Pattern.Vars()...)
				}
			}
		}
	}
	return all
}

func TestErrorsAreCapped(t *testing.T) {
	source := "def @main(%x: float32) {\n" + strings.Repeat("%x + 1;\n", 300) + "nn.sparkle(%x) }"
	got := faults(t, infer.Module(parse(t, source)))
	require.Len(t, got, 21)
	require.ErrorContains(t, got[19], "unknown operator nn.sparkle")
	require.ErrorContains(t, got[20], "too many errors")
}

func TestTypesThatDoubleThroughHolesAreRefused(t *testing.T) {
	source := "def @twin[A](%x: A) -> (A, A) { (%x, %x) }\n" +
		"def @main(%x) {\n" + strings.Repeat("let %x = @twin(%x);\n", 100) + "%x }"
	assert.ErrorIs(t, infer.Module(parse(t, source)), solver.ErrTooLarge)
}

func TestLongChainOfFunctions(t *testing.T) {
	var source strings.Builder
	source.WriteString("def @main(%x: Tensor[(n), float32]) { @f0(%x) }\n")
	const length = 500
	for i := range length {
		fmt.Fprintf(&source, "def @f%d(%%x) { @f%d(exp(%%x)) }\n", i, i+1)
	}
	fmt.Fprintf(&source, "def @f%d(%%x) { %%x }\n", length)
	m := parse(t, source.String())
	require.NoError(t, infer.Module(m))
	assert.Equal(t, "Tensor[(n), float32]", m.Def(ir.Main).Type.Result.String())
}

func TestOneUseWidensEveryElementOfALongList(t *testing.T) {
	source := `type Seq[T] { More(T, Seq[T]), End }
		def @main(%x: Tensor[(2), float32], %y: Tensor[(3), float32]) -> Seq[Tensor[(?), float32]] { let %s = End;` +
		strings.Repeat("let %s = More(%x, More(%y, %s));", 200) + "%s }"
	assert.NoError(t, infer.Module(parse(t, source)))
}
