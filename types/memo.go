package types

import (
	"hash/maphash"
	"sync/atomic"
)

// A memo is a direct-mapped cache of the results of a function of two
// dimensions. The layers of a network share a few shapes, so most of the
// arithmetic on them repeats. It is safe for concurrent use.
type memo[T any] [1024]atomic.Pointer[remembered[T]]

type remembered[T any] struct {
	operands [2]Dim
	result   T
}

var (
	memoSeed       = maphash.MakeSeed()
	sums, products memo[Dim]
	orders         memo[bool]
)

// of returns f(d, e).
func (m *memo[T]) of(f func(d, e Dim) T, d, e Dim) T {
	operands := [2]Dim{d, e}
	slot := &m[maphash.Comparable(memoSeed, operands)%uint64(len(m))]
	if r := slot.Load(); r != nil && r.operands == operands {
		return r.result
	}
	result := f(d, e)
	slot.Store(&remembered[T]{operands, result})
	return result
}
