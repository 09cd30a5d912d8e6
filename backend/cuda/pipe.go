package cuda

import (
	"slices"

	"github.com/tenon/tenon/backend/cuda/internal/cu"
)

const (
	// A transfer goes in pieces, so that the device moves one while the host copies the next.
	pieceBytes = 256 << 10
	// maxPages bounds a stream's pinned memory. When that is full, it waits for the device.
	maxPages = 16
)

// A pipe is a channel, with the pinned memory that transfers go through and a list of completions.
// Its methods need the context to be current.
type pipe struct {
	channel
	pinned      *pinnedPool
	pages       []cu.Pinned
	used        int // The bytes of the pages that hold transfers.
	completions []completion
	// unchecked says that a launch may have met a bad index, and nobody has looked yet.
	unchecked bool
}

// A completion is what the host must still do once the device has finished some work. It either checks
// a launch for a bad index, or copies a download from pinned memory to its destination.
type completion struct {
	launch *launch
	to     []byte
	from   cu.Pinned
}

// send hands t to the driver.
func (p *pipe) send(t *task) error {
	if t.kind == downloading { // It changes nothing until it is delivered.
		return p.download(t.host, t.buffers[0].Addr())
	}
	if p.unchecked { // After a failure, t must not run.
		if err := p.synchronize(); err != nil {
			return err
		}
	}
	switch t.kind {
	case uploading:
		return p.upload(t.buffers[0].Addr(), t.host)
	case replaying:
		for _, l := range t.graph.checked {
			p.check(l)
		}
		return t.graph.handle.Launch(p.forOtherWork())
	case calling:
		return t.call(p.forOtherWork())
	default:
		if t.checks() {
			p.check(t.launch)
		}
		return p.issue(t)
	}
}

func (p *pipe) check(l *launch) {
	p.completions = append(p.completions, completion{launch: l})
	p.unchecked = true
}

func (p *pipe) upload(dst uint64, src []byte) error {
	for piece := range slices.Chunk(src, pieceBytes) {
		staged, err := p.stage(len(piece))
		if err != nil {
			return err
		}
		copy(staged, piece)
		if err := p.forOtherWork().Upload(dst, staged); err != nil {
			return err
		}
		dst += uint64(len(piece))
	}
	return nil
}

func (p *pipe) download(dst []byte, src uint64) error {
	for piece := range slices.Chunk(dst, pageBytes) {
		staged, err := p.stage(len(piece))
		if err != nil {
			return err
		}
		if err := p.forOtherWork().Download(staged, src); err != nil {
			return err
		}
		p.completions = append(p.completions, completion{to: piece, from: staged})
		src += uint64(len(piece))
	}
	return nil
}

// stage returns pinned memory, of no more than a page, that is free until the pipe next synchronizes.
func (p *pipe) stage(size int) (cu.Pinned, error) {
	if left := pageBytes - p.used%pageBytes; size > left {
		p.used += left
	}
	if p.used == maxPages*pageBytes {
		if err := p.synchronize(); err != nil {
			return nil, err
		}
	}
	if p.used == len(p.pages)*pageBytes {
		page, err := p.pinned.page()
		if err != nil {
			return nil, err
		}
		p.pages = append(p.pages, page)
	}
	staged := p.pages[p.used/pageBytes][p.used%pageBytes:][:size]
	p.used += (size + 63) &^ 63
	return staged, nil
}

// synchronize waits for the device, and does the completions. Nothing is delivered from after a failure.
func (p *pipe) synchronize() error {
	err := p.Synchronize()
	for _, c := range p.completions {
		if c.launch != nil {
			if fault := c.launch.takeFault(); err == nil {
				err = fault
			}
		} else if err == nil {
			copy(c.to, c.from)
		}
	}
	clear(p.completions)
	p.completions = p.completions[:0]
	p.used = 0
	p.unchecked = false
	return err
}

// close releases a pipe that has no work left.
func (p *pipe) close() error {
	p.pinned.returnPages(p.pages)
	p.pages = nil
	return p.Destroy()
}
