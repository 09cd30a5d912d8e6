package strided

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
)

// Natural returns the layout that v has if the value beneath its views is dense.
func Natural(v *ir.Value) Layout {
	var chain []*ir.Value
	for ; match.IsView(v) && len(chain) < match.MaxViewChain; v = v.Args[0] {
		chain = append(chain, v)
	}
	w := Dense(v.Shape())
	for _, view := range slices.Backward(chain) {
		var ok bool
		w, ok = w.View(view)
		if !ok {
			w = Dense(view.Shape())
		}
	}
	return w
}

// IsCopyingReshape reports whether v is a reshape that no strides can express, given its operand's natural layout.
func IsCopyingReshape(v *ir.Value) bool {
	if !ops.ViewReshape.Is(v) {
		return false
	}
	_, isView := Natural(v.Args[0]).View(v)
	return !isView
}
