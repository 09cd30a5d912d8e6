package types

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNormalForms(t *testing.T) {
	n, k, one, two := Sym("n"), Sym("k"), Int(1), Int(2)
	half := func(d Dim) Dim { return d.Add(one).FloorDiv(two) }
	for want, d := range map[string]Dim{
		"k * k - n * n":                 k.Add(n).Mul(k.Sub(n)),
		"-1 * n + 3":                    Int(3).Sub(n),
		"6 * n":                         n.Mul(Int(384)).Mul(k.Add(one)).FloorDiv(k.Mul(Int(64)).Add(Int(64))),
		"floordiv(n + 7, 8)":            half(half(half(n))),
		"2 * k + floordiv(n, 2) + 1":    k.Mul(Int(8)).Add(n.Mul(two)).Add(Int(5)).FloorDiv(Int(4)),
		"floordiv(n, k)":                n.FloorDiv(k),
		"n":                             Min(Max(n, Int(0)), Int(int64(math.MaxInt64))),
		"k + n":                         Max(n, n.Add(k)),
		"min(n, 512)":                   Min(Int(512), Min(n, Int(512))),
		"broadcast(k, n)":               Broadcast(Broadcast(n, k), n),
		"k":                             Broadcast(k, Min(k, Int(512))),
		"3":                             Broadcast(n, Int(3)),
		`'batch size' + 'if' + 'it\'s'`: Sym("if").Add(Sym("it's")).Add(Sym("batch size")),
	} {
		assert.Equal(t, want, d.String())
	}
}

func TestOverflowIsNeverAValue(t *testing.T) {
	huge := Int(int64(math.MaxInt64))
	doubling := Sym("n")
	for range 100 {
		doubling = doubling.FloorDiv(doubling.Add(Sym("k")))
	}
	for _, d := range []Dim{huge.Add(Int(1)), huge.Mul(Int(2)), Sym("n").Mul(huge).Mul(huge).Mul(Int(0)), Min(huge.Mul(huge), Int(1)), doubling} {
		assert.False(t, d.Valid())
		_, err := d.Eval(func(string) (int64, bool) { return 1, true })
		require.ErrorIs(t, err, ErrOverflow)
	}
	_, err := Sym("n").Mul(Sym("n")).Eval(func(string) (int64, bool) { return 1 << 32, true })
	assert.ErrorIs(t, err, ErrOverflow)
}

// expression draws a dimension, and works out its value apart from the normal form.
func expression(t *rapid.T, symbols map[string]int64, depth int) (Dim, int64) {
	kind := rapid.IntRange(0, 7).Draw(t, "kind")
	if depth == 0 || kind < 2 {
		if name := rapid.SampledFrom([]string{"a", "b", "c", ""}).Draw(t, "name"); name != "" {
			return Sym(name), symbols[name]
		}
		n := rapid.Int64Range(-9, 9).Draw(t, "constant")
		return Int(n), n
	}
	d, x := expression(t, symbols, depth-1)
	if kind == 2 {
		n := rapid.SampledFrom([]int64{-3, 1, 2, 3, 4, 6}).Draw(t, "divisor")
		return d.FloorDiv(Int(n)), int64(math.Floor(float64(x) / float64(n)))
	}
	e, y := expression(t, symbols, depth-1)
	return []Dim{d.Add(e), d.Sub(e), d.Mul(e), Min(d, e), Max(d, e)}[kind-3], []int64{x + y, x - y, x * y, min(x, y), max(x, y)}[kind-3]
}

func TestSimplifyingAndProvingAreSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		symbols := map[string]int64{}
		for _, name := range []string{"a", "b", "c"} {
			symbols[name] = rapid.Int64Range(0, 12).Draw(t, name)
		}
		d, x := expression(t, symbols, 3)
		e, y := expression(t, symbols, 3)

		got, err := d.Eval(func(name string) (int64, bool) { return symbols[name], true })
		require.NoError(t, err)
		require.Equal(t, x, got, "%v", d)
		require.Equal(t, Int(x), d.Subst(func(name string) (Dim, bool) { return Int(symbols[name]), true }))
		require.False(t, d.AtMost(e) && x > y, "%v <= %v", d, e)
		require.False(t, d.Differs(e) && x == y, "%v != %v", d, e)
	})
}

func TestProofs(t *testing.T) {
	n, k := Sym("n"), Sym("k")
	padded := n.CeilDiv(Int(16)).Mul(Int(16))
	assert.True(t, n.AtMost(padded))
	assert.True(t, padded.AtMost(n.Add(Int(15))))
	assert.True(t, Min(n, k).Mul(k).AtMost(n.Mul(k)))
	assert.False(t, padded.AtMost(n.Add(Int(14))))
	assert.False(t, n.AtMost(k))
	assert.Equal(t, []string{"k", "n"}, slices.Sorted(Min(n, k).Symbols()))
}
