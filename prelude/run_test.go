package prelude_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// The helpers use nothing of the prelude but its types.
const helpers = `
def @digits(%list: List[int32], %number: int32) -> int32 {
  match (%list) { Nil => %number, Cons(%digit, %others) => @digits(%others, %number * 10 + %digit) }
}
def @read(%list: List[int32]) { @digits(%list, 0) }
def @minus(%a: int32, %b: int32) { %a - %b }
def @double(%a: int32) { %a * 2 }
def @running(%total: int32, %item: int32) { (%total + %item, %total + %item) }
def @down(%from: int32) { if (%from == 0) { None } else { Some((%from - 1, %from)) } }
`

// run returns the scalars that an expression gives. In it, %one is 1, %list is 1, 2, 4, and %tree
// has 1 above 2 and 3, with 4 below 3.
func run(t *testing.T, expression string) (results []int64, err error) {
	t.Helper()
	p, err := tenon.LoadBytes("test.relay", []byte(helpers+`def @main(%one: int32) {
		let %list = Cons(%one, Cons(2, Cons(4, Nil)));
		let %tree = Rose(%one, Cons(Rose(2, Nil), Cons(Rose(3, Cons(Rose(4, Nil), Nil)), Nil)));
		`+expression+"}"), tenon.WithThreads(1))
	require.NoError(t, err)
	defer p.Close()
	outputs, err := p.Run(t.Context(), tenon.Values{"one": tensor.FromScalar(tensor.IntScalar(tensor.Int32, 1))})
	for i := range len(outputs) {
		results = append(results, outputs[fmt.Sprint("output", i)].At(0).Int())
	}
	return results, err
}

func TestFunctions(t *testing.T) {
	for expression, want := range map[string][]int64{
		"@id(%one)": {1},
		"@compose(@double, fn (%a) { %a + 3 })(%one)":                   {8},
		"@flip(@minus)(%one, 5)":                                        {4},
		"(@iterate(@double, 3)(%one), @iterate(@double, 0)(%one))":      {8, 1},
		"(@hd(%list), @read(@tl(%list)))":                               {1, 24},
		"(@nth(%list, 0), @nth(%list, 2))":                              {1, 4},
		"(@read(@update(%list, 0, 7)), @read(@update(%list, 2, 7)))":    {724, 127},
		"(@length(%list), @length(Nil), @sum(%list), @sum(Nil))":        {3, 0, 7, 0},
		"@read(@map(@double, %list))":                                   {248},
		"@read(@filter(fn (%a) { %a != 2 }, %list))":                    {14},
		"(@foldl(@minus, 10, %list), @foldr(@minus, 10, %list))":        {3, -7},
		"@foldr1(@minus, %list)":                                        {3},
		"(@read(@concat(%list, @tl(%list))), @read(@rev(%list)))":       {12424, 421},
		"@read(@map(fn (%p) { %p.0 + %p.1 }, @zip(%list, @tl(%list))))": {36},
		"let %r = @map_accumr(@running, 0, %list); (%r.0, @read(%r.1))": {7, 764},
		"let %r = @map_accuml(@running, 0, %list); (%r.0, @read(%r.1))": {7, 731},
		"(@read(@unfoldr(@down, 3)), @read(@unfoldl(@down, 3)))":        {321, 123},
		"@size(%tree)": {4},
		"match? (@tmap(@double, %tree)) { Rose(%a, Cons(Rose(%b, _), Cons(Rose(%c, Cons(Rose(%d, _), _)), _))) => (%a, %b, %c, %d) }": {2, 4, 6, 8},
		// Effects happen from the head of the list.
		"let %seen = ref(0); @map(fn (%a) { ref_write(%seen, ref_read(%seen) * 10 + %a) }, %list); ref_read(%seen)": {124},
	} {
		got, err := run(t, expression)
		require.NoError(t, err, expression)
		assert.Equal(t, want, got, expression)
	}
}

func TestMissingElementsStopTheRun(t *testing.T) {
	const empty = "@filter(fn (%a) { %a > 9 }, %list)"
	for _, expression := range []string{
		"@hd(" + empty + ")", "@read(@tl(" + empty + "))", "@foldr1(@minus, " + empty + ")",
		"@nth(%list, 3)", "@nth(%list, -1)", "@read(@update(%list, 3, 0))",
	} {
		_, err := run(t, expression)
		require.Error(t, err, expression)
		assert.Regexp(t, `^test.relay:\d+:\d+: in @\S+: no arm of the match fits the value`, err.Error(), "the error is at the call")
	}
}
