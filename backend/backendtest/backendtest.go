// Package backendtest checks that a device keeps the promises of package backend, and has two
// wrappers for tests of code that uses devices: a [Counter], and [Remote].
//
// A back end needs one test, which should also pass under the race detector:
//
//	func TestDevice(t *testing.T) { backendtest.Run(t, "mydevice") }
package backendtest

import (
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
)

// suite lists the tests by name. Each gets a device of its own.
var suite = []struct {
	name string
	test func(*fixture)
}{
	{"Description", testDescription},
	{"Alignment", testAlignment},
	{"BadAllocations", testBadAllocations},
	{"Quota", testQuota},
	{"SubBuffers", testSubBuffers},
	{"DoubleFree", testDoubleFree},
	{"FreeUnderQueuedWork", testFreeUnderQueuedWork},
	{"Copies", everyMover(testCopies)},
	{"OverlappingCopies", everyMover(testOverlappingCopies)},
	{"Fills", everyMover(testFills)},
	{"BadMoves", everyMover(testBadMoves)},
	{"HostMemory", testHostMemory},
	{"Order", testOrder},
	{"UploadKeepsNoSource", testUploadKeepsNoSource},
	{"FirstError", testFirstError},
	{"Abort", testAbort},
	{"CallbackMayUseTheDevice", testCallbackMayUseTheDevice},
	{"Dependency", testDependency},
	{"DependencyIgnoresLaterWork", testDependencyIgnoresLaterWork},
	{"DependencyOnItself", testDependencyOnItself},
	{"DependencyOnFailure", testDependencyOnFailure},
	{"Timer", testTimer},
	{"Foreign", testForeign},
	{"CloseStream", testCloseStream},
	{"CloseDevice", testCloseDevice},
	{"Concurrency", testConcurrency},
	{"BadBind", testBadBind},
	{"BadLaunch", testBadLaunch},
	{"LaunchError", testLaunchError},
	{"NoHeapAllocation", testNoHeapAllocation},
	{"Capture", testCapture},
	{"Kernels", testKernels},
	{"Transfer", testTransfer},
	{"Feeds", testFeeds},
	{"BLAS", testBLAS},
	{"FFT", testFFT},
	{"RNG", testRNG},
}

// Run tests the device that [backend.Open] gives for name. It skips what is optional and absent:
// capture, and each provider.
func Run(t *testing.T, name string) {
	for _, entry := range suite {
		t.Run(entry.name, func(t *testing.T) { entry.test(open(t, name, backend.Options{})) })
	}
}

// A fixture is a test and its device. All that it makes is released when the test ends.
type fixture struct {
	*testing.T
	name   string
	device backend.Device
}

func open(t *testing.T, name string, o backend.Options) *fixture {
	t.Helper()
	d, err := backend.Open(name, o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return &fixture{t, name, d}
}

// another opens the same device a second time. The two must refuse each other's buffers and events.
func (f *fixture) another(o backend.Options) *fixture { return open(f.T, f.name, o) }

func (f *fixture) run(name string, test func(*fixture)) {
	f.Run(name, func(t *testing.T) { test(&fixture{t, f.name, f.device}) })
}

func (f *fixture) each(tests map[string]func(*fixture)) {
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		f.run(name, tests[name])
	}
}

// ok stops the test unless every call succeeded.
func (f *fixture) ok(errs ...error) {
	f.Helper()
	for i, err := range errs {
		require.NoError(f, err, "call %d", i)
	}
}

// refused stops the test unless every call failed with the given error.
func (f *fixture) refused(want error, errs ...error) {
	f.Helper()
	for i, err := range errs {
		require.ErrorIs(f, err, want, "call %d", i)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (f *fixture) alloc(size int) backend.Buffer {
	f.Helper()
	b, err := f.device.Alloc(size, backend.Alignment)
	f.ok(err)
	return b
}

func (f *fixture) holding(data []byte) backend.Buffer {
	f.Helper()
	b := f.alloc(len(data))
	f.ok(f.device.Upload(b, data))
	return b
}

func (f *fixture) text(s string) backend.Buffer { return f.holding([]byte(s)) }

func (f *fixture) read(b backend.Buffer) []byte {
	f.Helper()
	data := make([]byte, b.Len())
	f.ok(f.device.Download(data, b))
	return data
}

func (f *fixture) holds(b backend.Buffer, want string) {
	f.Helper()
	require.Equal(f, want, string(f.read(b)))
}

func (f *fixture) sub(b backend.Buffer, offset, size int) backend.Buffer {
	f.Helper()
	part, err := b.Sub(offset, size)
	f.ok(err)
	return part
}

func (f *fixture) stream() backend.Stream {
	f.Helper()
	s, err := f.device.NewStream()
	f.ok(err)
	return s
}

func (f *fixture) event() backend.Event {
	f.Helper()
	e, err := f.device.NewEvent()
	f.ok(err)
	return e
}

// gate holds up s until release is called, and then gives it the outcome as its error.
func (f *fixture) gate(s backend.Stream, outcome error) (release func()) {
	f.Helper()
	opened := make(chan struct{})
	release = sync.OnceFunc(func() { close(opened) })
	f.Cleanup(release)
	f.ok(s.Callback(func() error {
		<-opened
		return outcome
	}))
	return release
}
