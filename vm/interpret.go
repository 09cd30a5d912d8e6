package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
)

// MaxDepth is the most calls that may be in progress at once. Tail calls do not count.
const MaxDepth = 1_000_000

// Errors of a run.
var (
	ErrDepth   = fmt.Errorf("calls are nested more than %d deep", MaxDepth)
	ErrNoMatch = errors.New("no arm of the match fits the value")
)

// A frame is a call in progress.
type frame struct {
	fn        *function
	pc        int
	registers int // Where its registers begin, in the machine's stack of them.
	symbols   int // The same for its symbols.
	binding   *binding
}

// interpret calls a function, whose closure and arguments are m.args, and returns its result.
func (m *Machine) interpret(ctx context.Context) (value, error) {
	done := ctx.Done()
	f := m.push()
	for {
		in := &f.fn.code[f.pc]
		f.pc++
		var err error
		switch in.op {
		case opBind:
			f.binding, err = m.bind(f.fn, f.fn.regions[in.a], m.symbols[f.symbols:])
		case opExtent:
			m.symbols[f.symbols+int(in.a)] = int64(m.get(f, in.b).layout.Shape[in.c])
		case opExpect:
			err = f.binding.expect(in.b, m.get(f, in.a).layout.Shape)
		case opScalar:
			m.symbols[f.symbols+int(in.a)], err = m.extentIn(m.get(f, in.b))
		case opStorage, opTensor, opView, opResult, opValues:
			var v value
			v, err = m.allocate(f, in)
			if err != nil {
				err = f.binding.blame(&f.binding.region.items[in.b], err)
			}
			m.set(f, in.a, v)
		case opInvoke:
			if err = m.cancelled(ctx, done); err == nil {
				err = m.invoke(f, in)
			}
		case opCopy:
			err = m.copyBetween(m.get(f, in.a), m.get(f, in.b))
		case opInfeed:
			err = m.infeed(ctx, f, in.args)
		case opOutfeed:
			err = m.outfeed(ctx, f, in.args)
		case opCollective:
			err = m.collective(ctx, f, in)
		case opRank:
			err = m.rank(f, in)
		case opClear:
			err = m.clearRows(m.get(f, in.a), m.get(f, in.b))
		case opScatter:
			err = m.scatterRows(m.get(f, in.a), m.get(f, in.args[0]), m.get(f, in.args[1]), int(in.b))
		case opKeep:
			err = keep(m.get(f, in.a))
		case opKill:
			if m.program.poison && in.b == in.a+1 {
				err = m.poisonDead(f, in.a)
			}
			m.clear(m.registers[f.registers+int(in.a) : f.registers+int(in.b)])
		case opMove:
			m.set(f, in.a, m.get(f, in.b).retain())
		case opObject, opClosure:
			m.set(f, in.a, m.construct(f, in))
		case opField:
			m.set(f, in.a, m.get(f, in.b).object.fields[in.c].retain())
		case opSet:
			cell := &m.get(f, in.a).object.fields[0]
			old := *cell
			*cell = m.get(f, in.b).retain()
			m.release(old)
		case opOnce:
			var v value
			v, err = m.program.once(ctx, in.b)
			m.set(f, in.a, v)
		case opCall, opTail:
			err = m.cancelled(ctx, done)
			if len(m.frames) == MaxDepth {
				err = ErrDepth
			}
			if err == nil {
				f = m.enter(f, in)
			}
		case opReturn:
			result := m.get(f, in.a).retain()
			f = m.pop()
			if f == nil {
				return result, nil
			}
			m.set(f, f.fn.code[f.pc-1].a, result)
		case opJump:
			f.pc = int(in.a)
		case opUnless:
			var n int64
			n, err = m.scalar(m.get(f, in.b))
			if err == nil && n == 0 {
				f.pc = int(in.a)
			}
		case opCase:
			if m.get(f, in.b).object.tag != in.c {
				f.pc = int(in.a)
			}
		case opLet:
			err = m.let(f, in)
		case opNext:
			err = cmp.Or(m.cancelled(ctx, done), m.next(f, in))
		case opFail:
			err = ErrNoMatch
		}
		if err != nil {
			return value{}, m.locate(err, f.fn.spans[f.pc-1])
		}
	}
}

func (m *Machine) get(f *frame, r int32) value {
	if r < 0 {
		return m.program.constants[^r]
	}
	return m.registers[f.registers+int(r)]
}

// set gives a register the caller's reference to v.
func (m *Machine) set(f *frame, r int32, v value) {
	register := &m.registers[f.registers+int(r)]
	old := *register
	*register = v
	m.release(old)
}

func (m *Machine) clear(registers []value) {
	for i, v := range registers {
		if v.storage != nil || v.object != nil {
			m.release(v)
			registers[i] = value{}
		}
	}
}

func (m *Machine) construct(f *frame, in *instruction) value {
	o := m.newObject(in.b)
	for _, r := range in.args {
		o.fields = append(o.fields, m.get(f, r).retain())
	}
	if in.op == opClosure {
		o.function = m.program.exe.functions[in.b]
		o.symbols = append(o.symbols, m.symbols[f.symbols:][:in.c]...)
	}
	return value{object: o}
}

func (m *Machine) enter(f *frame, in *instruction) *frame {
	m.args = append(m.args, m.get(f, in.b).retain())
	for _, r := range in.args {
		m.args = append(m.args, m.get(f, r).retain())
	}
	if in.op == opTail {
		m.pop()
	}
	return m.push()
}

// push begins the call whose closure and arguments are m.args, and takes over their references.
func (m *Machine) push() *frame {
	closure := m.args[0].object
	f := frame{fn: closure.function, registers: len(m.registers), symbols: len(m.symbols)}
	// Registers past the end are clear already.
	m.registers = slices.Grow(m.registers, f.fn.registers)[:f.registers+f.fn.registers]
	m.symbols = slices.Grow(m.symbols, f.fn.symbols)[:f.symbols+f.fn.symbols]
	copy(m.registers[f.registers:], m.args)
	copy(m.symbols[f.symbols:], closure.symbols)
	clear(m.args)
	m.args = m.args[:0]
	m.frames = append(m.frames, f)
	return &m.frames[len(m.frames)-1]
}

// pop ends the current call, and returns its caller's frame, or nil.
func (m *Machine) pop() *frame {
	last := len(m.frames) - 1
	f := m.frames[last]
	m.clear(m.registers[f.registers:])
	m.registers = m.registers[:f.registers]
	m.symbols = m.symbols[:f.symbols]
	m.frames = m.frames[:last]
	if last == 0 {
		return nil
	}
	return &m.frames[last-1]
}

// locate gives an error its place in the source: that of the kernel that failed, or else span.
func (m *Machine) locate(err error, span ir.Span) error {
	if _, located := errors.AsType[*ir.Error](err); located || errors.Is(err, ErrFull) {
		return err
	}
	if failure, ok := errors.AsType[*backend.LaunchError](err); ok {
		for it, l := range m.launches() {
			if l.Launch == failure.Launch {
				return &ir.Error{Span: it.span, Err: failure.Err}
			}
		}
	}
	// A place in the prelude says little, so name the call that led there, if it is still in progress.
	own := m.program.exe.main.source.Body.Span.Source
	for _, f := range slices.Backward(m.frames) {
		if call := f.fn.spans[f.pc-1]; span.Source != own && call.Source == own {
			return call.Errorf("in %s: %w", m.frames[len(m.frames)-1].fn.name, err)
		}
	}
	return &ir.Error{Span: span, Err: err}
}
