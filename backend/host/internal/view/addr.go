// Package view does the address arithmetic of strided tensors. Its strides count bytes.
//
// Kernels see a tensor of any rank, an [Operand], as a [Matrix]. One axis gives the columns, and the
// others together number the rows. The distance from one row to the next is constant only within a
// run of rows, and a [Walk] says how long those runs are. Within a run, a [Plane] (an address and
// two strides) reaches every element. For example, the first 3 lines of each image of 4 lines are
// rows that come in runs of 3.
package view

import "unsafe"

// An Addr is the address of a byte. It is an integer, so that it may point past the end of a
// buffer, or outlive a mapping, without misleading the garbage collector. Whoever makes one
// keeps its memory alive, and off the stack, for as long as it is in use.
type Addr int

// Of returns the address of the first element of s.
func Of[T any](s []T) Addr { return OfPointer(unsafe.SliceData(s)) }

// OfPointer returns the address that p holds.
func OfPointer[T any](p *T) Addr { return Addr(uintptr(unsafe.Pointer(p))) }

// Plus returns the address that is n bytes further on.
func (a Addr) Plus(n int) Addr { return a + Addr(n) }

// At returns a pointer to the element at a, which need not be aligned.
func At[T any](a Addr) *T { return *(**T)(unsafe.Pointer(&a)) }

// Slice returns the n elements from a.
func Slice[T any](a Addr, n int) []T { return unsafe.Slice(At[T](a), n) }

// A Plane places a two-dimensional array, whose extents its user knows.
type Plane struct {
	Addr     Addr
	Row, Col int // The strides.
}

// From returns the part of p that starts at the given row and column.
func (p Plane) From(row, col int) Plane {
	p.Addr += Addr(row*p.Row + col*p.Col)
	return p
}

// Transposed returns p with its axes exchanged.
func (p Plane) Transposed() Plane { return Plane{p.Addr, p.Col, p.Row} }

// Copy copies rows by cols elements of the given size, bit for bit.
func Copy(dst, src Plane, rows, cols, size int) {
	switch {
	case dst.Col == size && src.Col == size && cols*size > 16:
		for r := range rows {
			copy(Slice[byte](dst.From(r, 0).Addr, cols*size), Slice[byte](src.From(r, 0).Addr, cols*size))
		}
	case size <= 2 && dst.Col == size && src.Row == size && min(rows, cols) >= wordBytes/size:
		transposeWords(dst, src, rows, cols, size)
	case size == 1:
		copyEach[uint8](dst, src, rows, cols)
	case size == 2:
		copyEach[uint16](dst, src, rows, cols)
	case size == 4:
		copyEach[uint32](dst, src, rows, cols)
	default:
		copyEach[uint64](dst, src, rows, cols)
	}
}

func copyEach[T any](dst, src Plane, rows, cols int) {
	size := int(unsafe.Sizeof(*new(T)))
	if cols < 8 && cols < rows {
		dst, src = dst.Transposed(), src.Transposed()
		rows, cols = cols, rows
	}
	// Each line of the cache that a transposition reads serves several rows, and may be gone by the next.
	for ; src.Row == size && src.Col > 64 && rows >= 4; rows -= 4 {
		copyFourRows[T](dst, src, cols)
		dst, src = dst.From(4, 0), src.From(4, 0)
	}
	for r := range rows {
		copyRow[T](dst.From(r, 0), src.From(r, 0), cols)
	}
}

func copyRow[T any](dst, src Plane, cols int) {
	d, s := dst.Addr, src.Addr
	for ; cols >= 4; cols -= 4 {
		// The loads come first, so that none of them waits behind a store.
		x0, x1 := *At[T](s), *At[T](s.Plus(src.Col))
		s = s.Plus(2 * src.Col)
		x2, x3 := *At[T](s), *At[T](s.Plus(src.Col))
		s = s.Plus(2 * src.Col)
		*At[T](d), *At[T](d.Plus(dst.Col)) = x0, x1
		d = d.Plus(2 * dst.Col)
		*At[T](d), *At[T](d.Plus(dst.Col)) = x2, x3
		d = d.Plus(2 * dst.Col)
	}
	for range cols {
		*At[T](d) = *At[T](s)
		d, s = d.Plus(dst.Col), s.Plus(src.Col)
	}
}

// copyFourRows copies rows whose elements lie side by side in src.
func copyFourRows[T any](dst, src Plane, cols int) {
	upper, lower := dst.Addr, dst.From(2, 0).Addr
	for c := range cols {
		x := At[[4]T](src.From(0, c).Addr)
		*At[T](upper), *At[T](upper.Plus(dst.Row)) = x[0], x[1]
		*At[T](lower), *At[T](lower.Plus(dst.Row)) = x[2], x[3]
		upper, lower = upper.Plus(dst.Col), lower.Plus(dst.Col)
	}
}

// Gather fills a row with an element from each column of src, in the row that its position names.
func Gather(dst Addr, src Plane, positions []int64, size int) {
	switch size {
	case 1:
		gather[uint8](dst, src, positions)
	case 2:
		gather[uint16](dst, src, positions)
	case 4:
		gather[uint32](dst, src, positions)
	default:
		gather[uint64](dst, src, positions)
	}
}

func gather[T any](dst Addr, src Plane, positions []int64) {
	row := Slice[T](dst, len(positions))
	column := src.Addr
	for i, position := range positions {
		row[i] = *At[T](column.Plus(int(position) * src.Row))
		column = column.Plus(src.Col)
	}
}

// Scatter is the inverse of [Gather]. It reads the first row of src.
func Scatter(dst Plane, positions []int64, src Plane, size int) {
	switch size {
	case 1:
		scatter[uint8](dst, positions, src)
	case 2:
		scatter[uint16](dst, positions, src)
	case 4:
		scatter[uint32](dst, positions, src)
	default:
		scatter[uint64](dst, positions, src)
	}
}

func scatter[T any](dst Plane, positions []int64, src Plane) {
	column, element := dst.Addr, src.Addr
	for _, position := range positions {
		*At[T](column.Plus(int(position) * dst.Row)) = *At[T](element)
		column, element = column.Plus(dst.Col), element.Plus(src.Col)
	}
}

// zero is an element of any dtype.
var zero [1]uint64

// Zeros returns a read-only plane of any extent that holds zeros of any dtype.
func Zeros() Plane { return Plane{Addr: Of(zero[:])} }
