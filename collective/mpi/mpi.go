// Package mpi connects the processes that Open MPI's mpirun has started, on any number of machines.
// Importing it registers that launcher with [collective.Join]. Open MPI is loaded only in such a
// process, from the file that the environment variable TENON_MPI names, if it is set.
//
// MPI carries the chunks of the ring, and the devices merge them, so results have the same bits as in
// one process, for every dtype. A process can join only once. After a failure it should exit with a
// status that is not 0, and mpirun then ends the rest.
package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/native"
)

func init() { collective.RegisterLauncher(launch) }

// joined holds the one transport of the process. It also keeps alive the memory
// of requests that never completed, which MPI may still refer to.
var joined atomic.Pointer[transport]

// A transport is MPI_COMM_WORLD. A message's tag is its key, since MPI keeps those of one tag in order.
// It polls, because MPI's own waits can be neither cancelled nor given a deadline.
type transport struct {
	timeout  time.Duration
	finalize chan chan error // To the thread that initialised MPI.

	mu        sync.Mutex // Held during every call of MPI.
	rank      int
	peers     []peer
	cause     error      // Once it is set, MPI is not called again, and so touches no memory.
	inbox     request    // For the next notice.
	awaited   int        // The ranks whose notices have not come.
	notified  bool       // Whether this rank has sent its own.
	abandoned []*request // Those that MPI may not have finished with.
	looked    time.Time  // When Err last read the notices.
}

func launch(o collective.Options) (collective.Transport, error) {
	if os.Getenv("OMPI_COMM_WORLD_SIZE") == "" {
		return nil, collective.ErrNotLaunched
	}
	t := &transport{timeout: o.Timeout, finalize: make(chan chan error)}
	if !joined.CompareAndSwap(nil, t) {
		return nil, errors.New("a process can join its MPI group only once")
	}
	if err := library.Load(); err != nil {
		return nil, err
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // MPI must be finalised by the thread that initialised it.
		err := t.start()
		started <- err
		if err == nil {
			reply := <-t.finalize
			reply <- check(mpiFinalize.Name, mpiFinalize.Call())
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return t, nil
}

func (t *transport) start() error {
	var provided, rank, size int32
	if result := mpiInitThread.Call(0, 0, threadSerialized, uintptr(unsafe.Pointer(&provided))); int32(result) != 0 {
		return fmt.Errorf("MPI did not start: error %d", int32(result))
	}
	if provided < threadSerialized {
		return errors.New("this build of Open MPI can be called from only one thread")
	}
	err := errors.Join(
		check(mpiSetErrhandler.Name, mpiSetErrhandler.Call(commWorld.Addr, errorsReturn.Addr)),
		check(mpiCommRank.Name, mpiCommRank.Call(commWorld.Addr, uintptr(unsafe.Pointer(&rank)))),
		check(mpiCommSize.Name, mpiCommSize.Call(commWorld.Addr, uintptr(unsafe.Pointer(&size)))))
	if err != nil {
		return err
	}
	t.rank = int(rank)
	t.peers = make([]peer, size)
	t.awaited = int(size) - 1
	return t.listen()
}

func (t *transport) Rank() int { return t.rank }

func (t *transport) Size() int { return len(t.peers) }

// A transfer is a message that is being sent or received.
type transfer struct {
	request
	transport *transport
	peer      int
}

func (t *transport) Offer(m collective.Message, data []byte) (collective.Offer, error) {
	return t.begin(mpiIsend, m.To, m.Key, data, &t.peers[m.To].own.Sent)
}

func (t *transport) Take(ctx context.Context, m collective.Message, room []byte) (collective.Delivery, error) {
	r, err := t.begin(mpiIrecv, m.From, m.Key, room, &t.peers[m.From].own.Received)
	if err != nil {
		return nil, err
	}
	return r, r.Wait(ctx)
}

func (t *transport) begin(function *native.Symbol, peer int, key collective.Key, data []byte, count *uint64) (*transfer, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cause != nil {
		return nil, t.cause
	}
	*count++
	r := &transfer{request{data: data}, t, peer}
	return r, r.begin(function, peer, int(key))
}

func (r *transfer) Bytes() []byte { return r.data }

func (*transfer) Release() {}

func (r *transfer) Wait(ctx context.Context) error {
	t := r.transport
	return native.Poll(func(waited time.Duration) (done bool, err error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.cause == nil {
			done, err = r.test()
			if done {
				return true, nil
			}
			if err == nil {
				err = t.readNotices()
			}
			t.abort(r.reasonToStop(ctx, waited, err))
		}
		if t.cause != nil {
			t.abandoned = append(t.abandoned, &r.request)
		}
		return false, t.cause
	})
}

// reasonToStop returns the reason to stop waiting for r, or nil. The error err
// is any that MPI itself has reported.
func (r *transfer) reasonToStop(ctx context.Context, waited time.Duration, err error) error {
	switch t := r.transport; {
	case err != nil:
		return &collective.RankError{Rank: t.rank, Err: err}
	case t.peers[r.peer].leftEarly():
		return &collective.RankError{Rank: r.peer, Err: collective.ErrLeft}
	case waited > t.timeout:
		return &collective.RankError{Rank: r.peer, Err: fmt.Errorf("%w within %v", collective.ErrTimeout, t.timeout)}
	case ctx.Err() != nil:
		return &collective.RankError{Rank: t.rank, Err: fmt.Errorf("waiting for rank %d: %w", r.peer, context.Cause(ctx))}
	}
	return nil
}

func (t *transport) Abort(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.abort(cause)
}

// abort ends the group with cause, unless that is nil or the group has ended.
func (t *transport) abort(cause error) {
	if t.cause == nil && cause != nil {
		t.cause = cause
		_ = t.notify(cause.Error()) // A rank that is not told meets its deadline, or is ended by mpirun.
	}
}

// lookEvery keeps a rank that is computing from calling MPI before every kernel.
const lookEvery = 10 * time.Millisecond

func (t *transport) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cause == nil && time.Since(t.looked) > lookEvery {
		t.looked = time.Now()
		t.abort(t.readNotices())
	}
	return t.cause
}

// Close waits until every rank has left, and then finalises MPI. It returns the cause if the group
// fails meanwhile. After a failure it leaves MPI as it is, since to finalise could wait for ever.
func (t *transport) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cause != nil {
		return nil
	}
	err := t.notify("")
	if err == nil {
		err = native.Poll(func(time.Duration) (bool, error) {
			err := t.readNotices()
			return t.awaited == 0 || t.cause != nil, err
		})
	}
	t.abort(err)
	if t.cause != nil {
		return t.cause
	}
	t.cause = &collective.RankError{Rank: t.rank, Err: collective.ErrLeft}
	reply := make(chan error)
	t.finalize <- reply
	return <-reply
}
