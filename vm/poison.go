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

// poisonDead poisons the tensor in a register that is about to be killed, unless another tensor has
// some of its bytes, or something outside the frame holds its storage.
func (m *Machine) poisonDead(f *frame, r int32) error {
	v := m.get(f, r)
	if v.layout == nil || v.storage.lease.chunk == nil {
		return nil
	}
	holders := 0
	for i, other := range m.registers[f.registers:] {
		if other.storage != v.storage {
			continue
		}
		holders++
		if i != int(r) && other.layout != nil && other.offset < v.offset+v.layout.bytes && v.offset < other.offset+other.layout.bytes {
			return nil
		}
	}
	dead, err := m.bytes(v, v.storage.device)
	if err != nil || holders < v.storage.refs {
		return err
	}
	return m.lanes[v.storage.device].stream.Fill(dead, poison)
}

func overlap(a, b backend.Buffer) bool {
	return a.Addr() < b.Addr()+uint64(b.Len()) && b.Addr() < a.Addr()+uint64(a.Len())
}
