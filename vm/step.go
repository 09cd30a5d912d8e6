package vm

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// The code in this file makes a run one step of a [State]. A step is a transaction. It writes to spare
// places, and to rows beyond the lengths, and notes in a journal whatever else it overwrites. If it
// succeeds, the places are exchanged and the lengths are raised. If it fails, the journal is played back.

// findStates notes the states of @main, and which of its parameters the caller gives.
func (e *executable) findStates(main *ir.Def) (err error) {
	if e.states, err = states.Of(main); err != nil {
		return err
	}
	for i, param := range main.Fn.Params {
		state := slices.IndexFunc(e.states, func(s states.State) bool { return s.Param == i || s.Length == i })
		e.paramStates = append(e.paramStates, state)
		if state < 0 {
			e.given = append(e.given, param)
		}
	}
	return nil
}

// destinationOf says where flattened result i goes: to a state or, if that is negative, to the caller,
// who counts only its own outputs.
func (e *executable) destinationOf(i int) (state, output int) {
	output = i
	for state := range e.states {
		result := e.states[state].Result
		if result == i {
			return state, 0
		}
		if result != states.None && result < i {
			output--
		}
	}
	return states.None, output
}

// beginStep readies the state of a call, if the program has any.
func (m *Machine) beginStep(s *State) error {
	switch {
	case s == nil && len(m.program.exe.states) > 0:
		return errors.New("the program carries state, but this run has been given none")
	case s == nil:
		return nil
	}
	if err := s.Prepare(m.program); err != nil {
		return err
	}
	for i := range s.tensors {
		s.tensors[i].next = s.tensors[i].length()
	}
	return nil
}

// endStep keeps what a run has done to its state, or undoes it. No work of the run is left on the device.
func (s *State) endStep(keep bool) error {
	if !keep {
		return s.journal.undo(s.device)
	}
	for _, entry := range s.journal.entries {
		entry.of.rewritten = entry.of.rewritten || !entry.of.grows()
	}
	s.journal.clear()
	for i := range s.tensors {
		t := &s.tensors[i]
		if !t.inPlace {
			t.current, t.spare = t.spare, t.current
			t.rewritten = true
		}
		t.setLength(t.next)
	}
	return nil
}

// stateArgument returns the value of a parameter of @main that belongs to a state.
func (m *Machine) stateArgument(state, param int) value {
	t := &m.call.State.tensors[state]
	if param == m.program.exe.states[state].Length {
		t.witness.setDense(tensor.Bool, []int{t.length(), 0})
		return value{layout: &t.witness, storage: m.newStorage(backend.Buffer{}, 0, lease{})}
	}
	if t.inPlace {
		t.layout.setDense(t.DType, t.Shape)
	} else {
		t.layout.setDense(t.DType, t.shape)
	}
	s := m.newStorage(t.current, 0, lease{})
	s.state = t
	return value{layout: &t.layout, storage: s}
}

// successor returns the memory for the next value of a state that alternates.
func (m *Machine) successor(state int, l *layout) (backend.Buffer, error) {
	t := &m.call.State.tensors[state]
	if err := t.accepts(l.dtype, l.Shape); err != nil {
		return backend.Buffer{}, err
	}
	t.next = t.lengthIn(l.Shape)
	return t.spare.Sub(0, l.bytes)
}

// copyToState delivers the next value of a state that alternates, from the program's own memory.
func (m *Machine) copyToState(state int, v value) error {
	if !v.layout.dense {
		return errStrided
	}
	to, err := m.successor(state, v.layout)
	if err != nil {
		return err
	}
	from, err := m.bytes(v, 0)
	if err != nil {
		return err
	}
	return m.lanes[0].stream.Copy(to, from)
}

// stateOf returns the state that v is a view of, which must be in place.
func stateOf(v value) (*stateTensor, error) {
	t := v.storage.state
	if t == nil || !t.inPlace {
		return nil, errors.New("the operand is not a view of a state that is in place")
	}
	return t, nil
}

// keep carries out opKeep.
func keep(v value) error {
	t, err := stateOf(v)
	if err == nil {
		err = t.accepts(v.layout.dtype, v.layout.Shape)
	}
	if err != nil {
		return err
	}
	t.next = t.lengthIn(v.layout.Shape)
	return nil
}

// A journal holds, on the host, the bytes of a state that the step in progress has overwritten.
type journal struct {
	entries []journalEntry
	bytes   []byte // Those of each entry, in order.
}

type journalEntry struct {
	of   *stateTensor
	from backend.Buffer
}

// save notes some bytes of a tensor that are about to be overwritten, unless they lie beyond its length.
func (j *journal) save(device backend.Device, t *stateTensor, b backend.Buffer) error {
	_, rowBytes := t.rows()
	begin := int(b.Addr()-t.current.Addr()) % (t.pitch * rowBytes) // Within its run of rows.
	if begin >= t.length()*rowBytes && begin+b.Len() <= t.pitch*rowBytes {
		return nil
	}
	end := len(j.bytes)
	bytes := slices.Grow(j.bytes, b.Len())[:end+b.Len()]
	if err := device.Download(bytes[end:], b); err != nil {
		return err
	}
	j.bytes = bytes
	j.entries = append(j.entries, journalEntry{t, b})
	return nil
}

// undo puts the bytes back, the earliest last, and empties the journal.
func (j *journal) undo(device backend.Device) (err error) {
	end := len(j.bytes)
	for _, entry := range slices.Backward(j.entries) {
		begin := end - entry.from.Len()
		err = errors.Join(err, device.Upload(entry.from, j.bytes[begin:end]))
		end = begin
	}
	j.clear()
	return err
}

func (j *journal) clear() {
	j.entries = j.entries[:0]
	j.bytes = j.bytes[:0]
}
