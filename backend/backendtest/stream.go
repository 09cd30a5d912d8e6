package backendtest

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
)

var errFirst, errSecond = errors.New("the first fault"), errors.New("the second fault")

// moment gives a faulty device the time to show its fault. A sound one passes whatever its length.
const moment = 5 * time.Millisecond

func pause() error {
	time.Sleep(moment)
	return nil
}

// linger waits a moment for a result, which it leaves in the channel.
func linger(result chan error) {
	select {
	case err := <-result:
		result <- err
	case <-time.After(moment):
	}
}

func testOrder(f *fixture) {
	const steps = 50
	b := f.alloc(1)
	s := f.stream()
	var called, want []byte
	seen := make([]byte, steps)
	for i := range byte(steps) {
		want = append(want, i)
		f.ok(s.Fill(b, i), s.Download(seen[i:i+1], b), s.Callback(func() error {
			called = append(called, i)
			return nil
		}))
	}
	f.ok(s.Wait(), s.Wait())
	assert.Equal(f, want, called)
	assert.Equal(f, want, seen)
}

func testUploadKeepsNoSource(f *fixture) {
	for _, size := range []int{10, 100_000} {
		b := f.alloc(size)
		s := f.stream()
		src := noise(size)
		release := f.gate(s, nil)
		f.ok(s.Upload(b, src))
		clear(src)
		release()
		f.ok(s.Wait())
		assert.True(f, bytes.Equal(noise(size), f.read(b)), "%d bytes", size)
	}
}

func testFirstError(f *fixture) {
	b := f.text("good")
	s := f.stream()
	e := f.event()
	var late atomic.Bool
	release := f.gate(s, errFirst)
	f.ok(s.Callback(func() error {
		late.Store(true)
		return errSecond
	}), s.Record(e))
	release()
	f.refused(errFirst, e.Wait(), s.Wait(), s.Fill(b, 0), s.Callback(pause), s.Record(f.event()), s.After(f.event()), s.Wait())
	assert.False(f, late.Load(), "a callback ran after the failure")
	f.holds(b, "good")

	fresh := f.stream()
	f.ok(s.Close(), fresh.Fill(b, 'x'), fresh.Wait())
	f.holds(b, "xxxx")
}

func testAbort(f *fixture) {
	s := f.stream()
	var late atomic.Bool
	release := f.gate(s, nil)
	f.ok(s.Callback(func() error {
		late.Store(true)
		return nil
	}))
	go func() {
		s.Abort(errFirst)
		s.Abort(errSecond)
		release()
	}()
	f.refused(errFirst, s.Wait(), s.Fill(backend.Buffer{}, 0))
	assert.False(f, late.Load(), "a callback ran after the abort")
}

func testCallbackMayUseTheDevice(f *fixture) {
	b := f.alloc(2)
	s := f.stream()
	other := f.stream()
	direct, streamed := make([]byte, 2), make([]byte, 2)
	f.ok(s.Fill(b, 'x'), s.Callback(func() error {
		return errors.Join(f.device.Download(direct, b), other.Download(streamed, b), other.Wait())
	}), s.Wait())
	assert.Equal(f, "xxxx", string(direct)+string(streamed))
}

func testDependency(f *fixture) {
	src, dst := f.text("old"), f.text("...")
	producer := f.stream()
	consumer := f.stream()
	made := f.event()
	used := f.event()
	release := f.gate(producer, nil)
	f.ok(producer.Upload(src, []byte("new")), producer.Record(made))
	f.ok(consumer.After(made), consumer.Copy(dst, src), consumer.Record(used)) // None of these may block.
	time.Sleep(moment)
	assert.False(f, made.Done())
	assert.False(f, used.Done())
	release()
	f.ok(used.Wait())
	assert.True(f, made.Done())
	assert.True(f, used.Done())
	f.holds(dst, "new")
}

func testDependencyIgnoresLaterWork(f *fixture) {
	producer := f.stream()
	consumer := f.stream()
	e := f.event()
	release := f.gate(producer, nil)
	f.ok(producer.Record(e), consumer.After(e), consumer.Callback(pause))
	f.gate(producer, nil) // It stays shut.
	f.ok(producer.Record(e))
	release()
	f.ok(consumer.Wait())
	assert.False(f, e.Done())
}

func testDependencyOnItself(f *fixture) {
	s := f.stream()
	e := f.event()
	assert.True(f, e.Done(), "an event that was never recorded")
	f.ok(e.Wait(), s.After(e), s.Callback(pause), s.Record(e), s.After(e), s.Record(e), s.Wait())
}

func testDependencyOnFailure(f *fixture) {
	producer := f.stream()
	early := f.stream()
	late := f.stream()
	e := f.event()
	release := f.gate(producer, errFirst)
	f.ok(producer.Record(e), early.After(e))
	release()
	f.refused(errFirst, early.Wait(), e.Wait(), errors.Join(late.After(e), late.Wait()))
}

func testTimer(f *fixture) {
	s := f.stream()
	start := f.event()
	stop := f.event()
	require.Error(f, errorOf(stop.Since(start)), "neither was recorded")
	before := time.Now()
	f.ok(s.Record(start), s.Callback(pause), s.Record(stop))
	elapsed, err := stop.Since(start)
	f.ok(err)
	assert.Greater(f, elapsed, moment/2)
	assert.Less(f, elapsed, time.Since(before)+moment)
}

func testForeign(f *fixture) {
	other := f.another(backend.Options{})
	s := f.stream()
	e := f.event()
	f.ok(s.Record(e))
	f.refused(backend.ErrForeign, f.device.Free(other.alloc(1)), s.Record(other.event()), s.After(other.event()),
		errorOf(e.Since(other.event())), s.Launch(other.adder(), f.adderBuffers()),
		s.Record(nil), s.After(nil), s.Launch(nil, nil))
	f.ok(s.Wait())
}

func testCloseStream(f *fixture) {
	b := f.alloc(2)
	s := f.stream()
	e := f.event()
	f.ok(s.Callback(pause), s.Fill(b, 'x'), s.Close())
	f.holds(b, "xx")
	f.refused(backend.ErrClosed, s.Fill(b, 0), s.Callback(pause), s.Record(e), s.After(e), s.Launch(f.adder(), f.adderBuffers()))
	s.Abort(errFirst)
	f.ok(s.Close(), e.Close(), e.Close())
	f.refused(backend.ErrClosed, f.stream().Record(e), f.stream().After(e))
}

func testCloseDevice(f *fixture) {
	d := f.device
	b := f.alloc(1 << 20)
	s := f.stream()
	l := f.adder()
	buffers := f.adderBuffers()
	var ran atomic.Bool
	f.ok(s.Callback(pause), s.Fill(b, 1), s.Callback(func() error {
		ran.Store(true)
		return nil
	}), d.Close())
	assert.True(f, ran.Load(), "it did not wait for its streams")
	assert.Zero(f, d.Stats().Bytes)
	f.refused(backend.ErrClosed, errorOf(d.Alloc(1, 1)), d.Fill(b, 0), d.Free(b), errorOf(d.NewStream()), errorOf(d.NewEvent()),
		errorOf(d.Bind(adder())), s.Fill(b, 0), s.Launch(l, buffers))
	f.ok(s.Close())
}

func testConcurrency(f *fixture) {
	d := f.device
	shared := f.holding(floats(1, 2, 3))
	work := func(id float32) error {
		s, err := d.NewStream()
		if err != nil {
			return err
		}
		l, bindErr := d.Bind(adder())
		b, allocErr := d.Alloc(shared.Len(), backend.Alignment)
		got := make([]byte, shared.Len())
		err = errors.Join(bindErr, allocErr, s.Upload(b, floats(id, id, id)), s.Launch(l, []backend.Buffer{shared, b, b}),
			s.Download(got, b), s.Wait(), s.Close(), d.Free(b))
		assert.Equal(f, floats(id+1, id+2, id+3), got)
		return err
	}
	var workers sync.WaitGroup
	for id := range 4 {
		workers.Go(func() {
			for range 10 {
				assert.NoError(f, work(float32(id)))
			}
		})
	}
	workers.Wait()
	assert.EqualValues(f, shared.Len(), d.Stats().Bytes)
}
