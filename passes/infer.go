package passes

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/infer"
	"github.com/tenon/tenon/passes/internal/simplify"
)

// Infer gives every value of m its type, and may be run again on a module that has changed. Its
// error joins an [*ir.Error] for each fault, in source order.
func Infer(m *ir.Module) error {
	if err := infer.Module(m); err != nil {
		return err
	}
	return simplify.FoldAlignments(m)
}
