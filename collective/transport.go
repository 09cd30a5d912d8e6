package collective

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Key names one operation among those that a rank has in progress. Ranks pair their operations by
// key, whatever order they start them in.
type Key uint16

// A Message names the bytes that one rank passes to another. For one key and one pair of ranks, both
// sides go through the messages in the same order.
type Message struct {
	Key        Key
	Lap, Chunk int
	From, To   int
}

// A Transport is one rank's means of passing host memory to the others. It is safe for concurrent use.
//
// A wait that fails aborts the group, with a [*RankError]: because its context has ended, the peer has
// left ([ErrLeft]), or the peer has taken longer than [Options.Timeout] ([ErrTimeout]). Once the group
// has been aborted, every call returns the first cause.
type Transport interface {
	Rank() int
	Size() int
	// Offer makes data available to rank m.To, without blocking. The caller must wait for the offer.
	Offer(m Message, data []byte) (Offer, error)
	// Take waits for the data of rank m.From, which must have the length of
	// room. The transport may copy the data into room, or deliver it in memory
	// of its own. The caller must release the delivery before it waits for
	// anything else.
	Take(ctx context.Context, m Message, room []byte) (Delivery, error)
	// Abort ends the group on every rank, unless it has ended.
	Abort(cause error)
	// Err returns the cause that the group was aborted with, or nil. It is cheap enough to
	// be asked before every kernel, and may be a few milliseconds behind.
	Err() error
	// Close leaves the group. The rank has nothing in progress.
	Close() error
}

// An Offer is a message on its way.
type Offer interface {
	// Wait returns once the data is no longer in use, even if it fails. It is called once.
	Wait(ctx context.Context) error
}

// A Delivery is a message that has arrived.
type Delivery interface {
	// Bytes returns the data, which may be the sender's own, and must not be changed.
	Bytes() []byte
	Release()
}

// DefaultTimeout is the default of [Options.Timeout].
const DefaultTimeout = 5 * time.Minute

// Options configure a group. The zero value is the default.
type Options struct {
	// Timeout is the longest that a rank waits for another at any one point.
	Timeout time.Duration
}

func (o Options) withDefaults() (Options, error) {
	if o.Timeout < 0 {
		return o, fmt.Errorf("the timeout must not be negative, but is %v", o.Timeout)
	}
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	return o, nil
}

// A Launcher connects a process to the others that were started with it. Its error is
// [ErrNotLaunched] if the process was started some other way. The options have their defaults filled in.
type Launcher func(o Options) (Transport, error)

// ErrNotLaunched means that the process was not started as a rank of a group.
var ErrNotLaunched = errors.New("the process was not started by a launcher such as mpirun")

var (
	registryMu sync.RWMutex
	launchers  []Launcher
	libraries  = map[string]LibraryOpener{}
)

// RegisterLauncher makes a launcher known to [Join].
func RegisterLauncher(l Launcher) {
	registryMu.Lock()
	defer registryMu.Unlock()
	launchers = append(launchers, l)
}

// Join returns the executor of this process, in the group that a registered launcher has started, or
// else [ErrNotLaunched]. Every process of the group must call it, once.
//
// If the process is one of several tasks that no registered launcher can connect, as under MPICH's
// mpiexec or Slurm's srun, the error wraps [ErrUnsupportedLauncher].
func Join(o Options) (*Executor, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	registryMu.RLock()
	all := slices.Clone(launchers)
	registryMu.RUnlock()
	for _, launch := range all {
		if t, err := launch(o); err == nil {
			return newExecutor(t, o), nil
		} else if !errors.Is(err, ErrNotLaunched) {
			return nil, err
		}
	}
	if task := CurrentTask(); task.HasPeers() {
		return nil, fmt.Errorf("%w: this process is %v; %s", ErrUnsupportedLauncher, task, task.remedy())
	}
	return nil, ErrNotLaunched
}

// MaxRanks is the most ranks that a group in one process may have.
const MaxRanks = 256

// NewGroup returns the executors of a group in this process, by rank. Each must be closed.
func NewGroup(ranks int, o Options) ([]*Executor, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	if ranks < 1 || ranks > MaxRanks {
		return nil, fmt.Errorf("a group in one process has 1 to %d ranks, not %d", MaxRanks, ranks)
	}
	r := newRendezvous(ranks, o.Timeout)
	group := make([]*Executor, ranks)
	for i := range group {
		group[i] = newExecutor(endpoint{r, i}, o)
	}
	return group, nil
}
