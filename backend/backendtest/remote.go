package backendtest

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
)

// Remote makes a device, such as the host, look like an accelerator. Its buffers have 32-bit
// addresses of their own, which the host cannot read. It takes no [backend.HostBuffer], its
// downloads arrive only at [backend.Stream.Wait], and its streams are [backend.Capturer]s.
// Its kind and name are "remote".
func Remote(d backend.Device) backend.Device {
	r := &remote{deviceOnly: deviceOnly{d}}
	r.ledger = backend.NewLedger(r, d.Stats().Quota, false)
	r.remoteMover = remoteMover{device: r, mover: d}
	return r
}

type remote struct {
	remoteMover
	deviceOnly
	ledger *backend.Ledger

	mu     sync.RWMutex
	placed []placed // By address.
}

// A placed is a buffer of the wrapped device, and its address on the remote one.
type placed struct {
	addr uint64
	backend.Buffer
}

func (p placed) end() uint64 { return p.addr + uint64(p.Len()) }

func (r *remote) Describe() backend.Description {
	d := r.Device.Describe()
	d.Name, d.Kind = "remote", "remote"
	d.PointerSize, d.HostMemory = 4, false
	d.Target = nil // It takes only what every accelerator does.
	d.MemoryBytes = min(d.MemoryBytes, math.MaxUint32)
	return d
}

// Reserve takes the first gap that is large enough.
func (r *remote) Reserve(size, align int) (backend.Region, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	align = max(align, backend.Alignment)
	addr := uint64(align)
	i := 0
	for ; i < len(r.placed) && addr+uint64(size) > r.placed[i].addr; i++ {
		addr = (r.placed[i].end() + uint64(align) - 1) &^ uint64(align-1)
	}
	if addr+uint64(size) > math.MaxUint32 {
		return backend.Region{}, backend.ErrOutOfMemory
	}
	b, err := r.Device.Alloc(size, backend.Alignment)
	if err != nil {
		return backend.Region{}, err
	}
	r.placed = slices.Insert(r.placed, i, placed{addr, b})
	return backend.Region{Addr: addr, Size: size}, nil
}

func (r *remote) Release(region backend.Region) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := r.find(region.Addr)
	b := r.placed[i].Buffer
	r.placed = slices.Delete(r.placed, i, i+1)
	if err := r.Device.Free(b); !errors.Is(err, backend.ErrClosed) {
		return err
	}
	return nil
}

// find returns the index of the last buffer that starts at or before addr.
func (r *remote) find(addr uint64) int {
	i, _ := slices.BinarySearchFunc(r.placed, addr+1, func(p placed, addr uint64) int { return cmp.Compare(p.addr, addr) })
	return i - 1
}

// behind returns the wrapped device's buffer for one that has been checked.
func (r *remote) behind(b backend.Buffer) backend.Buffer {
	r.mu.RLock()
	defer r.mu.RUnlock()
	i := r.find(b.Addr())
	if i < 0 {
		return backend.Buffer{}
	}
	part, _ := r.placed[i].Sub(int(b.Addr()-r.placed[i].addr), b.Len()) // If it fails, so does the use of part.
	return part
}

func (r *remote) Alloc(size, align int) (backend.Buffer, error) { return r.ledger.Alloc(size, align) }

func (r *remote) Free(b backend.Buffer) error { return r.ledger.Free(b) }

func (r *remote) Stats() backend.Stats { return r.ledger.Stats() }

func (r *remote) Close() error { return errors.Join(r.Device.Close(), r.ledger.Close()) }

func (r *remote) NewStream() (backend.Stream, error) {
	s, err := r.Device.NewStream()
	if err != nil {
		return nil, err
	}
	return &remoteStream{remoteMover: remoteMover{device: r, mover: s}, streamOnly: streamOnly{s}}, nil
}

type remoteMover struct {
	device *remote
	mover  backend.Mover
}

func (m *remoteMover) Upload(dst backend.Buffer, src []byte) error {
	if err := m.device.ledger.CheckTransfer(dst, src); err != nil {
		return err
	}
	return m.mover.Upload(m.device.behind(dst), src)
}

func (m *remoteMover) Download(dst []byte, src backend.Buffer) error {
	if err := m.device.ledger.CheckTransfer(src, dst); err != nil {
		return err
	}
	return m.mover.Download(dst, m.device.behind(src))
}

func (m *remoteMover) Copy(dst, src backend.Buffer) error {
	if err := m.device.ledger.CheckCopy(dst, src); err != nil {
		return err
	}
	return m.mover.Copy(m.device.behind(dst), m.device.behind(src))
}

func (m *remoteMover) Fill(dst backend.Buffer, value byte) error {
	if err := m.device.ledger.Check(dst); err != nil {
		return err
	}
	return m.mover.Fill(m.device.behind(dst), value)
}

func (m *remoteMover) Fill32(dst backend.Buffer, value uint32) error {
	if err := m.device.ledger.CheckFill32(dst); err != nil {
		return err
	}
	return m.mover.Fill32(m.device.behind(dst), value)
}
