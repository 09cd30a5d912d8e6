package strided

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
)

// Natural returns the window of v, if whatever it is a view of is dense.
func Natural(v *ir.Value) Layout {
	var chain []*ir.Value
	for ; match.IsView(v) && len(chain) < match.LookBack; v = v.Args[0] {
		chain = append(chain, v)
	}
	w := Dense(v.Shape())
	for _, view := range slices.Backward(chain) {
		var ok bool
		if w, ok = w.View(view); !ok {
			w = Dense(view.Shape())
		}
	}
	return w
}

func IsCopyingReshape(v *ir.Value) bool {
	if !ops.ViewReshape.Is(v) {
		return false
	}
	_, isView := Natural(v.Args[0]).View(v)
	return !isView
}
