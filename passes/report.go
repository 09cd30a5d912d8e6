package passes

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/planning"
)

type (
	// A Report is the memory that the lowered @main allocates, at some dimensions.
	Report = planning.Report
	// A Buffer is a tensor in a [Report], with those that take over its bytes in place.
	Buffer = planning.Buffer
	// A LimitError reports that no plan was found within [Config.ArenaLimit].
	LimitError = planning.LimitError
)

// Measure reports on a lowered module, given the symbols of the parameters of @main and "threads".
func Measure(m *ir.Module, symbols map[string]int64) (*Report, error) {
	return planning.Measure(m, symbols)
}
