package tenon

import (
	"context"
	"errors"
	"sync"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/admission"
	"github.com/tenon/tenon/internal/random"
	"github.com/tenon/tenon/internal/variants"
)

// resources are all that a program holds. Nothing in them points back to the [Program] or to a
// [Runner], so the garbage collector can tell when the user has dropped those.
type resources struct {
	variants *variants.Set
	pool     *admission.Pool
	group    *collective.Executor // Nil unless the program is a rank of one.
	random   *random.Generator

	stop   context.CancelCauseFunc // Ends any compilation.
	inUse  sync.RWMutex            // Each call holds it for reading, so that closing waits for them.
	closed bool
}

func openResources(origin variants.Origin, c *config) (*resources, error) {
	life, stop := context.WithCancelCause(context.Background())
	set, err := variants.Open(life, origin, c.Config)
	if err != nil {
		stop(err)
		return nil, err
	}
	return &resources{variants: set, pool: admission.NewPool(c.memoryCap), group: c.group, random: random.New(c.seed), stop: stop}, nil
}

func (r *resources) close() error {
	r.stop(ErrClosed)
	r.pool.Stop()
	r.inUse.Lock()
	defer r.inUse.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	return errors.Join(r.pool.Close(), r.variants.Close())
}
