package prelude_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
)

func link(t *testing.T, source string) *ir.Module {
	t.Helper()
	m, err := parser.Parse("test.relay", []byte(source))
	require.NoError(t, err)
	require.NoError(t, prelude.Link(m))
	return m
}

func TestTypes(t *testing.T) {
	for name, want := range map[string]string{
		"id":         "fn [A](A) -> A",
		"compose":    "fn [A, B, C](fn (B) -> C, fn (A) -> B) -> fn (A) -> C",
		"flip":       "fn [A, B, C](fn (A, B) -> C) -> fn (B, A) -> C",
		"iterate":    "fn [A](fn (A) -> A, int32) -> fn (A) -> A",
		"hd":         "fn [A](List[A]) -> A",
		"tl":         "fn [A](List[A]) -> List[A]",
		"nth":        "fn [A](List[A], int32) -> A",
		"update":     "fn [A](List[A], int32, A) -> List[A]",
		"length":     "fn [A](List[A]) -> int32",
		"sum":        "fn (List[int32]) -> int32",
		"map":        "fn [A, B](fn (A) -> B, List[A]) -> List[B]",
		"filter":     "fn [A](fn (A) -> bool, List[A]) -> List[A]",
		"foldl":      "fn [A, B](fn (A, B) -> A, A, List[B]) -> A",
		"foldr":      "fn [A, B](fn (A, B) -> B, B, List[A]) -> B",
		"foldr1":     "fn [A](fn (A, A) -> A, List[A]) -> A",
		"concat":     "fn [A](List[A], List[A]) -> List[A]",
		"rev":        "fn [A](List[A]) -> List[A]",
		"zip":        "fn [A, B](List[A], List[B]) -> List[(A, B)]",
		"map_accumr": "fn [A, B, C](fn (A, B) -> (A, C), A, List[B]) -> (A, List[C])",
		"map_accuml": "fn [A, B, C](fn (A, B) -> (A, C), A, List[B]) -> (A, List[C])",
		"unfoldr":    "fn [A, B](fn (A) -> Option[(A, B)], A) -> List[B]",
		"unfoldl":    "fn [A, B](fn (A) -> Option[(A, B)], A) -> List[B]",
		"tmap":       "fn [A, B](fn (A) -> B, Tree[A]) -> Tree[B]",
		"size":       "fn [A](Tree[A]) -> int32",
	} {
		m := link(t, "def @main() { let %f = @"+name+"; () }")
		require.NoError(t, passes.Infer(m), name)
		assert.Equal(t, want, m.Def(name).Type.String())
	}
}

func TestWhatIsLinked(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"nothing":          {"def @main() { 1 }", []string{"@main"}},
		"a constructor":    {"def @main() { Some(1) }", []string{"Option", "@main"}},
		"a type":           {"def @main(%t: (Tree[int32],)) { 1 }", []string{"Tree", "List", "@main"}},
		"a pattern":        {"def @main(%o) { match (%o) { Some(%n: int32) => %n, _ => 0 } }", []string{"Option", "@main"}},
		"dependencies":     {"def @main() { @length(Nil) }", []string{"List", "@main", "@length", "@foldl"}},
		"an own function":  {"def @foldl() { 1 } def @main() { @length(Nil) + @foldl() }", []string{"List", "@foldl", "@main", "@length", "@foldl_1"}},
		"the same type":    {"type List[T] { Nil, Cons(T, List[T]) } def @main() { @hd(Cons(1, Nil)) }", []string{"List", "@main", "@hd"}},
		"another type":     {"type List { Empty } def @main(%l: List) { @hd(Cons(1, Nil)) }", []string{"List", "List_1", "@main", "@hd"}},
		"own constructors": {"type T { Nil } def @main(%t: T) { match (%t) { Nil => @length(@unfoldl(fn (%n) { None }, 0)) } }", []string{"T", "List", "Option", "@main", "@length", "@foldl", "@unfoldl"}},
		"a type over another": {
			"type List[A] { Only(A) } type Tree[A] { Rose(A, List[Tree[A]]) } def @main() { let %f = @size; 1 }",
			[]string{"List", "Tree", "Tree_1", "List_1", "@main", "@size", "@map", "@foldl", "@rev", "@sum"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := link(t, c.source)
			require.NoError(t, passes.Infer(m))
			var got []string
			for _, dataType := range m.Types {
				got = append(got, dataType.Name)
			}
			for _, def := range m.Defs {
				got = append(got, "@"+def.Name)
			}
			assert.ElementsMatch(t, c.want, got)

			again := link(t, m.String())
			require.NoError(t, passes.Infer(again))
			assert.Equal(t, m.String(), again.String())
		})
	}
}

func TestUnknownNamesAreLeftToInference(t *testing.T) {
	assert.ErrorContains(t, passes.Infer(link(t, "def @main() { @absent(Nil) }")), "unknown function @absent")
}
