package cuda

import (
	"reflect"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/lru"
	"github.com/tenon/tenon/kernel"
)

// maxResized is more than the kinds of kernel that see the length in the steps of a few sessions at once.
const maxResized = 64

// resized holds the plans that launches have lately been resized to. The layers of a model have equal kernels, which
// a step resizes to equal layouts. So only the first layer pays for a plan, which means writing its source.
type resized struct {
	mu     sync.Mutex
	recent lru.List[*planned]
}

// Resize implements [backend.Resizable].
func (l *launch) Resize(c kernel.Call) (scratch int, ok bool) {
	r := &l.device.resized
	p, found := r.find(l.kernel, c)
	if !found {
		var err error
		if p, err = l.device.plan(l.kernel, c); err != nil {
			return 0, false
		}
		r.add(p)
	}
	return p.footprint.Scratch(), l.use(p) == nil
}

func (r *resized) find(k *kernel.Kernel, c kernel.Call) (*planned, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.recent.Find(func(p *planned) bool {
		// A launch takes the kernel of the plan that it finds, so equal kernels soon have one address.
		return p.call.Result.Equal(c.Result) && slices.EqualFunc(p.call.Operands, c.Operands, kernel.Layout.Equal) &&
			(p.kernel == k || reflect.DeepEqual(p.kernel, k))
	})
}

func (r *resized) add(p *planned) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent.Add(p, maxResized)
}
