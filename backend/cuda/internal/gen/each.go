package gen

import (
	"github.com/tenon/tenon/kernel"
)

// eachThreads is the size of a block whose threads work alone. Small blocks spread a small
// result over more multiprocessors.
const eachThreads = 128

// each ends a source in which each thread computes width elements on its own. The bodies define the
// value of an element, given its row and column.
func (s *source) each(o output, width int, arrange arrangement, bodies ...string) {
	s.output(o, width, arrange)
	_, _, col := arrange(o.result.Layout)
	s.param("count", o.result.Len())
	s.divisor("columns", col.len())
	s.end(ceilDiv(o.result.Len()/width, eachThreads), append(bodies, "each")...)
}

// flat returns the arrangement with one row, which goes through the axes in the given order.
func flat(order []int) arrangement {
	return func(l kernel.Layout) (batch, row, col group) { return nil, nil, pick(l, order...) }
}

// byRows is the arrangement whose columns are the last axis.
func byRows(l kernel.Layout) (batch, row, col group) {
	groups := rowsOf(l)
	return nil, groups[0], groups[1]
}
