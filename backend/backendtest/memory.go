package backendtest

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
)

func testDescription(f *fixture) {
	d := f.device.Describe()
	assert.Contains(f, backend.Drivers(), d.Kind)
	assert.NotEmpty(f, d.Model)
	assert.Positive(f, d.MemoryBytes)
	assert.Positive(f, d.Cores)
	assert.Positive(f, d.Threads)
	assert.GreaterOrEqual(f, d.ClockHz, int64(0))
	assert.Contains(f, []int{4, 8}, d.PointerSize)
	assert.Equal(f, d.Name, open(f.T, d.Name, backend.Options{}).device.Describe().Name)

	n, err := backend.Drivers()[d.Kind].Count()
	f.ok(err)
	assert.Positive(f, n)
	assert.Error(f, errorOf(backend.Drivers()[d.Kind].Open(n, backend.Options{})), "the ordinal after the last")
}

func testAlignment(f *fixture) {
	for _, size := range []int{1, 1000, 100_000, 3 << 20} {
		for _, align := range []int{1, 8, 64, 4096, 1 << 17} {
			b, err := f.device.Alloc(size, align)
			f.ok(err)
			assert.Equal(f, size, b.Len())
			assert.Zero(f, b.Addr()%uint64(align), "%d bytes aligned to %d", size, align)
			last := f.sub(b, size-1, 1)
			f.ok(f.device.Fill(last, 'z'))
			f.holds(last, "z")
			f.ok(f.device.Free(b))
		}
	}
	empty := f.alloc(0)
	assert.Zero(f, empty.Len())
	f.ok(f.device.Fill(empty, 0), f.device.Free(empty))
}

func testBadAllocations(f *fixture) {
	d := f.device
	f.refused(backend.ErrAlignment, errorOf(d.Alloc(8, 0)), errorOf(d.Alloc(8, -8)), errorOf(d.Alloc(8, 24)))
	f.refused(backend.ErrBounds, errorOf(d.Alloc(-1, 1)))
	f.refused(backend.ErrOutOfMemory, errorOf(d.Alloc(math.MaxInt, 64)), errorOf(d.Alloc(math.MaxInt/2, 1)))
	assert.Equal(f, backend.Stats{}, d.Stats())
	f.holds(f.text("still works"), "still works")
}

func testQuota(f *fixture) {
	f = f.another(backend.Options{Quota: 1000})
	first, second := f.alloc(600), f.alloc(400)
	f.refused(backend.ErrOutOfMemory, errorOf(f.device.Alloc(1, 1)))
	f.ok(f.device.Free(first))
	f.refused(backend.ErrOutOfMemory, errorOf(f.device.Alloc(601, 1)))
	f.alloc(100)
	f.ok(f.device.Free(second))
	assert.Equal(f, backend.Stats{Bytes: 100, PeakBytes: 1000, Quota: 1000, Allocs: 3, Frees: 2}, f.device.Stats())
}

func testSubBuffers(f *fixture) {
	b := f.text("0123456789")
	part := f.sub(f.sub(b, 2, 6), 1, 3)
	assert.Equal(f, b.Addr()+3, part.Addr())
	f.ok(f.device.Upload(part, []byte("abc")), f.device.Free(part), f.device.Free(f.sub(b, 0, 10)))
	f.holds(b, "012abc6789")
	f.holds(f.sub(b, 10, 0), "")
	f.refused(backend.ErrBounds, errorOf(b.Sub(-1, 1)), errorOf(b.Sub(0, -1)), errorOf(b.Sub(11, 0)),
		errorOf(b.Sub(1, 10)), errorOf(b.Sub(1, math.MaxInt)), errorOf(part.Sub(0, 4)))
}

func testDoubleFree(f *fixture) {
	b := f.alloc(8)
	f.ok(f.device.Free(b))
	next := f.text("the next") // It may well have the same address.
	f.refused(backend.ErrFreed, f.device.Free(b), f.device.Fill(f.sub(b, 0, 4), 0))
	f.holds(next, "the next")
	assert.EqualValues(f, 1, f.device.Stats().Frees)
}

func testFreeUnderQueuedWork(f *fixture) {
	data := noise(1 << 20)
	src := f.holding(data)
	dst := f.alloc(len(data))
	s := f.stream()
	release := f.gate(s, nil)
	f.ok(s.Copy(dst, src))
	freed := make(chan error, 1)
	go func() { freed <- f.device.Free(src) }() // A device may choose to block here.
	linger(freed)
	release()
	f.ok(<-freed, s.Wait())
	assert.True(f, bytes.Equal(data, f.read(dst)))
	assert.EqualValues(f, len(data), f.device.Stats().Bytes)
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It never fails.
	return data
}

// everyMover runs a test on the device's own mover, on an idle stream and on a busy one. What
// the test has done is complete once it calls finish.
func everyMover(test func(f *fixture, m backend.Mover, finish func())) func(*fixture) {
	return func(f *fixture) {
		f.each(map[string]func(*fixture){
			"Immediate": func(f *fixture) { test(f, f.device, func() {}) },
			"Idle": func(f *fixture) {
				s := f.stream()
				test(f, s, func() { f.ok(s.Wait()) })
			},
			"Busy": func(f *fixture) {
				s := f.stream()
				f.ok(s.Callback(pause))
				test(f, s, func() { f.ok(s.Wait(), s.Callback(pause)) })
			},
		})
	}
}

func testCopies(f *fixture, m backend.Mover, finish func()) {
	for _, size := range []int{0, 1, 4099, 9<<20 + 3} {
		want := noise(size)
		got := make([]byte, size)
		a := f.sub(f.alloc(size+1), 1, size)
		b := f.alloc(size)
		f.ok(m.Upload(a, want), m.Copy(b, a), m.Download(got, b))
		finish()
		require.True(f, bytes.Equal(want, got), "%d bytes", size)
	}
}

func testOverlappingCopies(f *fixture, m backend.Mover, finish func()) {
	const size = 300_000
	for _, offsets := range [][2]int{{0, 1}, {1, 0}, {0, 0}, {100_001, 0}, {0, 100_001}} {
		to, from := offsets[0], offsets[1]
		want := noise(size + max(to, from))
		b := f.holding(want)
		f.ok(m.Copy(f.sub(b, to, size), f.sub(b, from, size)))
		finish()
		copy(want[to:to+size], want[from:])
		require.True(f, bytes.Equal(want, f.read(b)), "from %d to %d", from, to)
	}
}

func testFills(f *fixture, m backend.Mover, finish func()) {
	const words = 10_001
	small := f.text("....................")
	large := f.alloc(4 * words)
	f.ok(m.Fill(f.sub(small, 1, 2), 0), m.Fill(f.sub(small, 13, 5), 'x'), m.Fill32(f.sub(small, 4, 8), 0x64636261),
		m.Fill32(large, 0x04030201), m.Fill32(backend.Buffer{}, 1))
	finish()
	f.holds(small, ".\x00\x00.abcdabcd.xxxxx..")
	assert.True(f, bytes.Equal(slices.Repeat([]byte{1, 2, 3, 4}, words), f.read(large)))
}

func testBadMoves(f *fixture, m backend.Mover, finish func()) {
	b := f.text("12345678")
	short := f.text("1234567")
	gone := f.alloc(8)
	foreign := f.another(backend.Options{}).alloc(8)
	host := []byte("abcdefghi")
	f.ok(f.device.Free(gone))

	f.refused(backend.ErrBounds, m.Upload(b, host), m.Upload(b, host[:7]), m.Download(host, b), m.Download(host[:7], b),
		m.Copy(b, short), m.Copy(short, b))
	f.refused(backend.ErrAlignment, m.Fill32(short, 0), m.Fill32(f.sub(b, 2, 4), 0))
	for want, bad := range map[error]backend.Buffer{backend.ErrFreed: gone, backend.ErrForeign: foreign} {
		f.refused(want, m.Upload(bad, host[:8]), m.Download(host[:8], bad), m.Copy(b, bad), m.Copy(bad, b),
			m.Fill(bad, 0), m.Fill32(bad, 0), backend.CheckBuffer(f.device, bad))
	}
	finish() // Bad arguments are not the stream's error.
	f.holds(b, "12345678")
	f.holds(short, "1234567")
	assert.Equal(f, "abcdefghi", string(host))
}

func testHostMemory(f *fixture) {
	host := []byte("host")
	b := f.text("mine")
	err := f.device.Copy(backend.HostBuffer(host), b)
	if f.device.Describe().HostMemory {
		f.ok(err)
		assert.Equal(f, "mine", string(host))
		assert.Equal(f, "mine", string(b.Bytes()))
	} else {
		f.refused(backend.ErrForeign, err, backend.CheckBuffer(f.device, backend.HostBuffer(host)))
	}
	f.refused(backend.ErrForeign, f.device.Free(backend.HostBuffer(host)))
}
