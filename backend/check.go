package backend

import (
	"fmt"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var (
	errDeviceClosed = fmt.Errorf("the device is %w", ErrClosed)
	errBorrowed     = fmt.Errorf("the buffer is host memory: %w", ErrForeign)
	errOtherBuffer  = fmt.Errorf("the buffer cannot be used here: %w", ErrForeign)
)

// CheckBuffer returns an error unless d would take b. It moves nothing, so a caller can check all
// its buffers before it moves any.
func CheckBuffer(d Device, b Buffer) error {
	if b.block == nil && b.size > 0 && !d.Describe().HostMemory {
		return errBorrowed
	}
	b.size = 0
	return d.Fill(b, 0)
}

// Check returns an error unless the device is open and b is alive on it. It is all that
// [Mover.Fill] needs.
func (l *Ledger) Check(b Buffer) error {
	switch {
	case l.closed.Load():
		return errDeviceClosed
	case b.block == nil && b.size > 0 && !l.hostMemory:
		return errBorrowed
	case b.block == nil:
		return nil
	case b.block.ledger != l:
		return errOtherBuffer
	case b.block.state.Load()&freed != 0:
		return ErrFreed
	}
	return nil
}

// CheckTransfer checks the arguments of [Mover.Upload] or [Mover.Download].
func (l *Ledger) CheckTransfer(b Buffer, host []byte) error {
	if b.size != len(host) {
		return fmt.Errorf("%w: a transfer between %d bytes on the device and %d on the host", ErrBounds, b.size, len(host))
	}
	return l.Check(b)
}

// CheckCopy checks the arguments of [Mover.Copy].
func (l *Ledger) CheckCopy(dst, src Buffer) error {
	if dst.size != src.size {
		return fmt.Errorf("%w: a copy of %d bytes into %d", ErrBounds, src.size, dst.size)
	}
	if err := l.Check(dst); err != nil {
		return err
	}
	return l.Check(src)
}

// CheckFill32 checks the argument of [Mover.Fill32].
func (l *Ledger) CheckFill32(dst Buffer) error {
	if dst.size > 0 && (dst.Addr()|uint64(dst.size))%4 != 0 {
		return fmt.Errorf("%w: a 32-bit fill of %d bytes at address %#x", ErrAlignment, dst.size, dst.Addr())
	}
	return l.Check(dst)
}

// CheckLaunch checks the buffers of [Stream.Launch]: their number, their lengths, and that those
// on the device are aligned for their elements.
func (l *Ledger) CheckLaunch(f *Footprint, buffers []Buffer) error {
	// Scratch whose size is symbolic may come to nothing, and be passed all the same.
	if n := len(f.needs); len(buffers) != n && (len(buffers) != n-1 || f.Scratch() > 0) {
		return fmt.Errorf("%w: %d buffers for %d operands, a result and %d bytes of scratch", ErrBounds, len(buffers), n-2, f.Scratch())
	}
	for i, b := range buffers {
		err := l.Check(b)
		need := f.needs[i]
		switch {
		case b.size < need.bytes:
			err = fmt.Errorf("%w: it has %d bytes and needs %d", ErrBounds, b.size, need.bytes)
		case b.Addr()&need.alignMask != 0 && b.block != nil:
			err = fmt.Errorf("%w: its elements take %d bytes and its address is %#x", ErrAlignment, need.alignMask+1, b.Addr())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.name(i), err)
		}
	}
	return nil
}

// A Footprint is the memory that a launch needs.
type Footprint struct {
	needs []need // The operands, the result and the scratch.
}

type need struct {
	bytes     int
	alignMask uint64
}

// NewFootprint validates a call, as [Device.Bind] must before anything else, and measures it for d.
func NewFootprint(d Device, k *kernel.Kernel, c kernel.Call) (*Footprint, error) {
	if err := k.Check(c); err != nil {
		return nil, err
	}
	f := &Footprint{needs: make([]need, 0, len(c.Operands)+2)}
	shapes := make([]types.Shape, len(c.Operands))
	for i, operand := range c.Operands {
		f.add(k.Operands[i], operand)
		shapes[i] = types.Ints(operand.Shape...)
	}
	f.add(k.Result(), c.Result)
	scratch, err := d.Scratch(k, shapes, types.Ints(c.Result.Shape...)).Eval(func(name string) (int64, bool) {
		return int64(d.Describe().Threads), name == Threads
	})
	if err != nil {
		return nil, fmt.Errorf("%v: its scratch: %w", k, err)
	}
	f.needs = append(f.needs, need{bytes: int(scratch)})
	return f, nil
}

// Resize measures other layouts of the same kernel, with the bytes of scratch that those need.
func (f *Footprint) Resize(k *kernel.Kernel, c kernel.Call, scratch int) {
	f.needs = f.needs[:0]
	for i, operand := range c.Operands {
		f.add(k.Operands[i], operand)
	}
	f.add(k.Result(), c.Result)
	f.needs = append(f.needs, need{bytes: scratch})
}

func (f *Footprint) add(d tensor.DType, l kernel.Layout) {
	var n need
	if span, _ := l.Span(); span > 0 {
		n = need{span * d.Size(), uint64(d.Size() - 1)}
	}
	f.needs = append(f.needs, n)
}

// Scratch returns the bytes of working memory.
func (f *Footprint) Scratch() int { return f.needs[len(f.needs)-1].bytes }

func (f *Footprint) name(i int) string {
	switch len(f.needs) - i {
	case 1:
		return "the scratch"
	case 2:
		return "the result"
	}
	return fmt.Sprintf("operand %d", i)
}
