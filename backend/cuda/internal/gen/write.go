package gen

import (
	"encoding/binary"

	"github.com/tenon/tenon/tensor"
)

// A Write is a copy or a fill that a kernel does, where the driver's own will not serve.
type Write struct {
	To, From uint64 // Addresses, of ranges that do not overlap. A fill has no From.
	Bytes    int
	Word     uint32 // That a fill repeats.
}

// WriteStep returns the one kernel that does every [Write]. Each gives its own blocks and argument.
func WriteStep() Step {
	p := &planner{Options: Options{Wide: true}}
	s := p.begin("write", eachThreads)
	s.pointer("to", tensor.Uint8, Pointer{Align: 1})
	s.pointer("from", tensor.Uint8, Pointer{Align: 1})
	s.param("count", 0)
	s.param("word", 0)
	s.end(0, "write")
	return p.plan.Steps[0]
}

// Grid returns the size of w's launch.
func (w Write) Grid() (blocks, threads int) { return ceilDiv(w.Bytes, 4*eachThreads), eachThreads }

// AppendArgument appends the argument of w's launch to b.
func (w Write) AppendArgument(b []byte) []byte {
	for _, field := range [...]uint64{w.To, w.From, uint64(w.Bytes), uint64(w.Word)} {
		b = binary.LittleEndian.AppendUint64(b, field)
	}
	return b
}
