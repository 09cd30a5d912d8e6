package vm

import (
	"errors"
	"math"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// blame places the failure of an item of b. An arena belongs to no one operator, so a size that is
// too great is put down to the kernel with the largest result.
func (b *binding) blame(it *item, err error) error {
	failure := &ir.Error{Span: it.span, Err: err}
	if !errors.Is(err, types.ErrOverflow) && !errors.Is(err, backend.ErrOutOfMemory) {
		return failure
	}
	e, most := newBinder(b.region, b.key), int64(-1)
	for _, it := range b.region.items {
		switch e.err = nil; it.kind {
		case itemLet:
			e.symbols[it.name] = e.eval(it.dim)
		case itemLaunch:
			result := it.launch.layouts[len(it.launch.layouts)-1]
			bytes := e.eval(types.Tensor{Shape: result.shape, DType: result.dtype}.Bytes())
			if e.err != nil {
				bytes = math.MaxInt64
			}
			if bytes > most {
				most, failure.Span = bytes, it.span
			}
		}
	}
	return failure
}
