package backend

import "time"

// A Stream runs work in the order that it was queued. It is used by one goroutine at a time,
// except for Abort. Queuing a transfer or a launch, and waiting, allocate nothing on the heap.
//
// A call with bad arguments returns an error and queues nothing. Work that fails when it runs
// gives the stream its error: later work is skipped, and every later call returns that error.
type Stream interface {
	Mover

	// Launch queues a kernel. The buffers are its operands, its result and then, if
	// [Device.Scratch] asked for any, its scratch; the stream does not keep the slice. A failure
	// in the data, such as a bad index, is a [*LaunchError].
	Launch(l Launch, buffers []Buffer) error
	// Callback queues a function on the host. An error from it becomes the stream's. It runs on
	// another goroutine and may block, and may use the device and other streams, but not its own.
	Callback(f func() error) error
	// Record makes e stand for the work queued so far.
	Record(e Event) error
	// After holds later work until what e now stands for is done. It does not block the caller.
	// If that work fails, so does this stream.
	After(e Event) error

	// Wait blocks until the queue is empty, and returns the stream's error.
	Wait() error
	// Abort gives the stream an error, unless it has one, and stops its work as soon as it can.
	Abort(cause error)
	// Close waits for the stream and releases it. It is Wait that reports the stream's error.
	Close() error
}

// An Event marks a point in a stream. A pair of them is a timer. One that has never been
// recorded counts as reached. Its methods are safe for concurrent use.
type Event interface {
	// Done reports, without blocking, whether the point has been reached.
	Done() bool
	// Wait blocks until it has, and returns the error that the stream had by then.
	Wait() error
	// Since waits for both events and returns the time between them.
	Since(start Event) (time.Duration, error)
	Close() error
}

// A Capturer is a [Stream] that can save a run of launches and queue them again as one.
type Capturer interface {
	// Capture calls queue, and saves the launches, copies and fills that it queues on the
	// stream instead of running them. Their buffers must outlive the graph.
	Capture(queue func() error) (Graph, error)
	// Replay queues what Capture saved.
	Replay(g Graph) error
}

// A Batcher is a [Stream] that can run work as one replay even though it differs a little each time, as the steps
// of a session do. The stream keeps what it needs of earlier batches, until it is closed.
type Batcher interface {
	// Batch calls queue, holds back the launches, copies and fills that it queues on the stream, and then queues
	// them as one. Nothing else may be queued or waited for meanwhile.
	//
	// If Batch returns an error, none of that work runs. Otherwise all of it does, even if the stream is aborted or a
	// launch meets a bad index. Which elements such a launch leaves out depends only on its shapes and its indices.
	Batch(queue func() error) error
}

// A Graph is work saved by a [Capturer].
type Graph interface {
	Close() error
}

// A LaunchError says which launch failed.
type LaunchError struct {
	Launch Launch
	Err    error
}

func (e *LaunchError) Error() string { return e.Launch.String() + ": " + e.Err.Error() }

func (e *LaunchError) Unwrap() error { return e.Err }
