package vm

import (
	"errors"

	"github.com/tenon/tenon/backend"
)

// poison is the byte that dead memory is filled with, under [Options.Poison].
const poison = 0xff

// launchPoisoned runs the kernel whose memory is m.buffers. Beforehand it poisons the scratch, and
// the result unless that shares its span with live bytes; afterwards, the scratch again. So what a
// kernel leaves unwritten, and what it overwrites by mistake, never holds a plausible old value.
func (m *Machine) launchPoisoned(it *item, l *boundLaunch) (err error) {
	stream, last := m.lanes[it.device].stream, len(l.layouts)-1
	result, scratch := m.buffers[last], m.buffers[last+1:]
	dead := l.layouts[last].IsDense()
	for _, operand := range m.buffers[:last] {
		dead = dead && !overlap(operand, result)
	}
	if dead {
		err = stream.Fill(result, poison)
	}
	for _, s := range scratch {
		err = errors.Join(err, stream.Fill(s, poison))
	}
	err = errors.Join(err, stream.Launch(l.Launch, m.buffers))
	for _, s := range scratch {
		err = errors.Join(err, stream.Fill(s, poison))
	}
	return err
}

func overlap(a, b backend.Buffer) bool {
	return a.Addr() < b.Addr()+uint64(b.Len()) && b.Addr() < a.Addr()+uint64(a.Len())
}
