package host

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/pages"
)

const (
	// smallBytes is the size below which a system call would cost more than it gives back.
	smallBytes = 64 << 10
	hugePage   = 2 << 20
)

// memory is the host's [backend.Allocator]. It maps all but small blocks outside the Go heap, so
// that releasing one returns it to the system at once, and holding one does not make the garbage
// collector lazier.
type memory struct {
	mu       sync.Mutex
	mappings map[uint64]mmap.MMap // By the address of the region within.
}

func (m *memory) Reserve(size, align int) (backend.Region, error) {
	if size >= hugePage {
		align = max(align, hugePage)
	}
	padded := size + align - 1
	if limit := thisMachine().memoryBytes; padded < size || limit > 0 && int64(padded) > limit {
		return backend.Region{}, fmt.Errorf("%w: the machine has %d bytes", backend.ErrOutOfMemory, limit)
	}
	if padded < smallBytes || raceDetector || !pages.CanMap {
		return alignedPart(make([]byte, padded), size, align), nil
	}
	protection := mmap.COPY // Unix gives huge pages only to a private mapping.
	if runtime.GOOS == "windows" {
		protection = mmap.RDWR
	}
	mapping, err := mmap.MapRegion(nil, padded, protection, mmap.ANON, 0)
	if err != nil {
		return backend.Region{}, fmt.Errorf("%w: %w", backend.ErrOutOfMemory, err)
	}
	r := alignedPart(mapping, size, align)
	if size >= hugePage {
		adviseHugePages(r.Host[:size/hugePage*hugePage]) // Not the tail, which would round the resident size up.
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.mappings == nil {
		m.mappings = map[uint64]mmap.MMap{}
	}
	m.mappings[r.Addr] = mapping
	return r, nil
}

func alignedPart(b []byte, size, align int) backend.Region {
	addr := backend.HostBuffer(b).Addr()
	skip := -addr & uint64(align-1)
	return backend.Region{Addr: addr + skip, Size: size, Host: b[skip:][:size:size]}
}

func (m *memory) Release(r backend.Region) error {
	m.mu.Lock()
	mapping := m.mappings[r.Addr]
	delete(m.mappings, r.Addr)
	m.mu.Unlock()
	if mapping == nil {
		return nil
	}
	return mapping.Unmap()
}
