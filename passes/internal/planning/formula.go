package planning

import (
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/types"
)

// maxFormula is the longest that a formula can be and still be read at a glance.
const maxFormula = 120

// arenaFormula adds up the sizes of a stack of buffers that reaches the top of the arena, each
// lying on the next. It returns "" if that is a constant, is long, or needs more than the symbols.
func arenaFormula(r *Report, symbols map[string]int64) string {
	byTop := map[int64][]*Buffer{}
	for i, b := range r.Buffers {
		if b.Size > 0 {
			byTop[b.Offset+b.Size] = append(byTop[b.Offset+b.Size], &r.Buffers[i])
		}
	}
	var sum types.Dim
	var above *Buffer
	for top := r.ArenaBytes; top > 0; top = above.Offset {
		var beneath *Buffer
		for _, b := range byTop[top] {
			// A stack may end where one storage lies on another, which needs no step in common.
			if beneath == nil || above != nil && b.Lower < above.Upper && above.Lower < b.Upper {
				beneath = b
			}
		}
		above = beneath
		if above == nil {
			return ""
		}
		sum = sum.Add(dialect.PaddedSize(above.bytes))
		if len(sum.String()) > maxFormula {
			return ""
		}
	}
	value, err := sum.Eval(func(name string) (int64, bool) { n, ok := symbols[name]; return n, ok })
	if _, constant := sum.Const(); constant || err != nil || value != r.ArenaBytes {
		return ""
	}
	return sum.String()
}
