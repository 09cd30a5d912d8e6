package view

const wordBytes = 8

// transposeWords copies elements of 1 or 2 bytes that are contiguous along the rows of dst, and down
// the columns of src. It holds a square of them in words, one for each column, and exchanges ever
// larger blocks across the diagonal. The squares at the ragged edges overlap the others.
func transposeWords(dst, src Plane, rows, cols, size int) {
	side := wordBytes / size
	for c := 0; c < cols; c += side {
		col := min(c, cols-side)
		for r := 0; r < rows; r += side {
			row := min(r, rows-side)
			if size == 1 {
				transposeBytes(dst.From(row, col).Addr, dst.Row, src.From(row, col).Addr, src.Col)
			} else {
				transposePairs(dst.From(row, col).Addr, dst.Row, src.From(row, col).Addr, src.Col)
			}
		}
	}
}

func loadWord(a Addr) uint64 { return *At[uint64](a) }

// exchange swaps the odd blocks of x with the even blocks of y. A block has the given number of
// bits, and the mask covers the even ones.
func exchange(x, y uint64, bits uint, mask uint64) (uint64, uint64) {
	difference := (x>>bits ^ y) & mask
	return x ^ difference<<bits, y ^ difference
}

const (
	evenBytes = 0x00ff00ff00ff00ff
	evenPairs = 0x0000ffff0000ffff
	lowHalf   = 0x00000000ffffffff
)

func transposePairs(dst Addr, dstStride int, src Addr, srcStride int) {
	a, b := exchange(loadWord(src), loadWord(src.Plus(srcStride)), 16, evenPairs)
	c, d := exchange(loadWord(src.Plus(2*srcStride)), loadWord(src.Plus(3*srcStride)), 16, evenPairs)
	storeExchanged(dst, 2*dstStride, a, c)
	storeExchanged(dst.Plus(dstStride), 2*dstStride, b, d)
}

func transposeBytes(dst Addr, dstStride int, src Addr, srcStride int) {
	a, b := exchange(loadWord(src), loadWord(src.Plus(srcStride)), 8, evenBytes)
	c, d := exchange(loadWord(src.Plus(2*srcStride)), loadWord(src.Plus(3*srcStride)), 8, evenBytes)
	a, c = exchange(a, c, 16, evenPairs)
	b, d = exchange(b, d, 16, evenPairs)
	src = src.Plus(4 * srcStride)
	e, f := exchange(loadWord(src), loadWord(src.Plus(srcStride)), 8, evenBytes)
	g, h := exchange(loadWord(src.Plus(2*srcStride)), loadWord(src.Plus(3*srcStride)), 8, evenBytes)
	e, g = exchange(e, g, 16, evenPairs)
	f, h = exchange(f, h, 16, evenPairs)
	storeExchanged(dst, 4*dstStride, a, e)
	storeExchanged(dst.Plus(dstStride), 4*dstStride, b, f)
	storeExchanged(dst.Plus(2*dstStride), 4*dstStride, c, g)
	storeExchanged(dst.Plus(3*dstStride), 4*dstStride, d, h)
}

// storeExchanged stores the low halves of x and y, and some distance further on their high halves.
func storeExchanged(dst Addr, distance int, x, y uint64) {
	*At[uint64](dst) = x&lowHalf | y<<32
	*At[uint64](dst.Plus(distance)) = x>>32 | y&^lowHalf
}
