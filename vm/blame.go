package vm

import (
	"errors"
	"math"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// blame gives the failure of an item of b its place in the source. An arena belongs to no one operator,
// so if a size is too great, the place is that of the kernel with the largest result.
func (b *binding) blame(it *item, err error) error {
	if errors.Is(err, ErrFull) {
		return err
	}
	failure := &ir.Error{Span: it.span, Err: err}
	if !errors.Is(err, types.ErrOverflow) && !errors.Is(err, backend.ErrOutOfMemory) {
		return failure
	}
	e, most := newBinder(b.region, b.key), int64(-1)
	for _, it := range b.region.items {
		e.err = nil
		switch it.kind {
		case itemLet:
			e.symbols[it.name] = e.eval(it.dim)
		case itemLaunch:
			result := it.launch.layouts[len(it.launch.layouts)-1]
			bytes := e.eval(types.Tensor{Shape: result.shape, DType: result.dtype}.Bytes())
			if e.err != nil {
				bytes = math.MaxInt64
			}
			if bytes > most {
				most = bytes
				failure.Span = it.span
			}
		}
	}
	return failure
}
