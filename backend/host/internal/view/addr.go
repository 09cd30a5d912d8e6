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
	if rows < 8 && rows < cols {
		dst, src = dst.Transposed(), src.Transposed()
		rows, cols = cols, rows
	}
	if cols < 8 && rows >= 8 {
		copyNarrow[T](dst, src, rows, cols)
		return
	}
	for r := range rows {
		d, s := dst.From(r, 0).Addr, src.From(r, 0).Addr
		for range cols {
			*At[T](d) = *At[T](s)
			d, s = d.Plus(dst.Col), s.Plus(src.Col)
		}
	}
}

// copyNarrow takes three columns at a time, which is all that an image's pixels have.
func copyNarrow[T any](dst, src Plane, rows, cols int) {
	for c := 0; c < cols; c += 3 {
		d, s := dst.From(0, c).Addr, src.From(0, c).Addr
		second, third := min(1, cols-1-c), min(2, cols-1-c) // The last column stands in for any beyond it.
		d1 := second * dst.Col
		d2 := third * dst.Col
		s1 := second * src.Col
		s2 := third * src.Col
		dRow := dst.Row
		sRow := src.Row
		for range rows {
			// The loads come first, so that none of them waits behind a store.
			x0 := *At[T](s)
			x1 := *At[T](s.Plus(s1))
			x2 := *At[T](s.Plus(s2))
			*At[T](d) = x0
			*At[T](d.Plus(d1)) = x1
			*At[T](d.Plus(d2)) = x2
			d, s = d.Plus(dRow), s.Plus(sRow)
		}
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
