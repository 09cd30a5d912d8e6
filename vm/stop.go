package vm

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// watchDelay is how long a run goes before a goroutine watches its context. Most small runs are over
// by then, and so wake no other thread.
const watchDelay = time.Millisecond

// A stopper ends a machine's run from outside. The interpreter looks at the context between
// instructions. To end a long kernel, or a wait for a device, another goroutine must abort the streams.
// [context.AfterFunc] could start that goroutine, but it allocates in each run, so a timer does.
type stopper struct {
	streams sync.Mutex // Held to abort the lanes' streams, and to replace them.
	stopped atomic.Pointer[error]

	timer   *time.Timer
	watched context.Context // Nil unless the timer has been set for this run.
	ended   chan struct{}   // Tells the watcher that the run is over, and waits for it.
	aborted bool            // Whether the watcher has aborted the streams.
}

// Stop ends the run in progress, and every later one, with the given error. Unlike the machine's
// other methods, it may be called from any goroutine.
func (m *Machine) Stop(cause error) {
	m.stopped.CompareAndSwap(nil, &cause)
	m.abort(cause)
}

func (m *Machine) abort(cause error) {
	m.streams.Lock()
	defer m.streams.Unlock()
	for _, l := range m.lanes {
		l.stream.Abort(cause)
	}
}

// watch has the streams aborted if ctx ends before unwatch is called.
func (m *Machine) watch(ctx context.Context) {
	if ctx.Done() == nil {
		return
	}
	m.watched = ctx
	if m.timer != nil {
		m.timer.Reset(watchDelay)
		return
	}
	m.ended = make(chan struct{})
	m.timer = time.AfterFunc(watchDelay, func() {
		select {
		case <-m.watched.Done():
			m.abort(context.Cause(m.watched))
			m.aborted = true
			<-m.ended
		case <-m.ended:
		}
	})
}

// unwatch returns the context's error if the streams have been aborted for it.
func (m *Machine) unwatch() (err error) {
	if m.watched != nil && !m.timer.Stop() {
		m.ended <- struct{}{}
	}
	if m.aborted {
		err = context.Cause(m.watched)
	}
	m.watched, m.aborted = nil, false
	return err
}

// cancelled returns the cause if the run, or its group, has been ended from outside.
func (m *Machine) cancelled(ctx context.Context, done <-chan struct{}) error {
	if done != nil {
		select {
		case <-done:
			return context.Cause(ctx)
		default:
		}
	}
	if cause := m.stopped.Load(); cause != nil {
		return *cause
	}
	if m.call.Group != nil {
		return m.call.Group.Err()
	}
	return nil
}
