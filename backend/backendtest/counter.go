package backendtest

import (
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
)

// Counts says how often each method of a device or its streams was called, successfully or not.
// A captured launch counts once, when it is captured. A fill of no bytes, which is a check, does not.
type Counts struct {
	Allocs, Frees, Binds, Launches      int
	Uploads, Downloads, Copies, Fills   int
	Callbacks, Waits, Captures, Replays int

	AllocBytes, UploadBytes, DownloadBytes int
}

// A Counter counts the calls to the devices that it wraps. It allocates nothing to do so. The zero
// Counter is ready to use, and is safe for concurrent use.
type Counter struct {
	mu     sync.Mutex
	counts Counts
}

// Take returns the counts since it was last called.
func (c *Counter) Take() Counts {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.counts
	c.counts = Counts{}
	return counts
}

func (c *Counter) add(count *int, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*count += n
}

// Wrap returns d, counted. Its streams are [backend.Capturer]s if those of d are.
func (c *Counter) Wrap(d backend.Device) backend.Device {
	return &countedDevice{countedMover{c, d}, deviceOnly{d}}
}

// Wrapping returns a driver, to be registered under a kind of its own, whose devices are those of
// a registered kind passed through wrap: [Counter.Wrap], say, or [Remote].
func Wrapping(kind string, wrap func(backend.Device) backend.Device) backend.Driver {
	return wrapping{backend.Drivers()[kind], wrap}
}

type wrapping struct {
	backend.Driver
	wrap func(backend.Device) backend.Device
}

func (w wrapping) Open(ordinal int, o backend.Options) (backend.Device, error) {
	d, err := w.Driver.Open(ordinal, o)
	if err != nil {
		return nil, err
	}
	return w.wrap(d), nil
}

// These are embedded beside a mover. Their methods lie one level deeper, so the mover's win.
type (
	deviceOnly struct{ backend.Device }
	streamOnly struct{ backend.Stream }
)

type countedMover struct {
	counter *Counter
	mover   backend.Mover
}

func (m countedMover) Upload(dst backend.Buffer, src []byte) error {
	m.counter.add(&m.counter.counts.Uploads, 1)
	m.counter.add(&m.counter.counts.UploadBytes, len(src))
	return m.mover.Upload(dst, src)
}

func (m countedMover) Download(dst []byte, src backend.Buffer) error {
	m.counter.add(&m.counter.counts.Downloads, 1)
	m.counter.add(&m.counter.counts.DownloadBytes, len(dst))
	return m.mover.Download(dst, src)
}

func (m countedMover) Copy(dst, src backend.Buffer) error {
	m.counter.add(&m.counter.counts.Copies, 1)
	return m.mover.Copy(dst, src)
}

func (m countedMover) Fill(dst backend.Buffer, value byte) error {
	m.counter.add(&m.counter.counts.Fills, min(dst.Len(), 1))
	return m.mover.Fill(dst, value)
}

func (m countedMover) Fill32(dst backend.Buffer, value uint32) error {
	m.counter.add(&m.counter.counts.Fills, min(dst.Len(), 1))
	return m.mover.Fill32(dst, value)
}

type countedDevice struct {
	countedMover
	deviceOnly
}

func (d *countedDevice) Alloc(size, align int) (backend.Buffer, error) {
	d.counter.add(&d.counter.counts.Allocs, 1)
	d.counter.add(&d.counter.counts.AllocBytes, size)
	return d.Device.Alloc(size, align)
}

func (d *countedDevice) Free(b backend.Buffer) error {
	d.counter.add(&d.counter.counts.Frees, 1)
	return d.Device.Free(b)
}

func (d *countedDevice) Bind(k *kernel.Kernel, c kernel.Call) (backend.Launch, error) {
	d.counter.add(&d.counter.counts.Binds, 1)
	return d.Device.Bind(k, c)
}

func (d *countedDevice) NewStream() (backend.Stream, error) {
	s, err := d.Device.NewStream()
	if err != nil {
		return nil, err
	}
	counted := &countedStream{countedMover{d.counter, s}, streamOnly{s}}
	if c, ok := s.(backend.Capturer); ok {
		return &countedCapturer{counted, c}, nil
	}
	return counted, nil
}

type countedStream struct {
	countedMover
	streamOnly
}

func (s *countedStream) Launch(l backend.Launch, buffers []backend.Buffer) error {
	s.counter.add(&s.counter.counts.Launches, 1)
	return s.Stream.Launch(l, buffers)
}

func (s *countedStream) Callback(f func() error) error {
	s.counter.add(&s.counter.counts.Callbacks, 1)
	return s.Stream.Callback(f)
}

func (s *countedStream) Wait() error {
	s.counter.add(&s.counter.counts.Waits, 1)
	return s.Stream.Wait()
}

type countedCapturer struct {
	*countedStream
	capturer backend.Capturer
}

func (s *countedCapturer) Capture(queue func() error) (backend.Graph, error) {
	s.counter.add(&s.counter.counts.Captures, 1)
	return s.capturer.Capture(queue)
}

func (s *countedCapturer) Replay(g backend.Graph) error {
	s.counter.add(&s.counter.counts.Replays, 1)
	return s.capturer.Replay(g)
}
