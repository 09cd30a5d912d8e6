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

// A pipe is a channel, with the pinned memory that transfers go through and the chores that the
// host has left to do when the work is done. Its methods need the context to be current.
type pipe struct {
	channel
	pinned *pinnedPool
	pages  []cu.Pinned
	used   int // The bytes of the pages that hold transfers.
	chores []chore
	// suspect says that a launch may have met a bad index, and nobody has looked yet.
	suspect bool
}

// A chore is a launch to check, or else a download to deliver.
type chore struct {
	launch *launch
	to     []byte
	from   cu.Pinned
}

// send hands t to the driver.
func (p *pipe) send(t *task) error {
	if t.verb == downloading { // It changes nothing until it is delivered.
		return p.download(t.host, t.buffers[0].Addr())
	}
	if p.suspect { // After a failure, t must not run.
		if err := p.settle(); err != nil {
			return err
		}
	}
	switch t.verb {
	case uploading:
		return p.upload(t.buffers[0].Addr(), t.host)
	case replaying:
		for _, l := range t.graph.checked {
			p.check(l)
		}
		return t.graph.handle.Launch(p.bare())
	case calling:
		return t.call(p.bare())
	default:
		if t.checks() {
			p.check(t.launch)
		}
		return p.issue(t)
	}
}

func (p *pipe) check(l *launch) {
	p.chores, p.suspect = append(p.chores, chore{launch: l}), true
}

func (p *pipe) upload(dst uint64, src []byte) error {
	for piece := range slices.Chunk(src, pieceBytes) {
		staged, err := p.stage(len(piece))
		if err != nil {
			return err
		}
		copy(staged, piece)
		if err := p.bare().Upload(dst, staged); err != nil {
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
		if err := p.bare().Download(staged, src); err != nil {
			return err
		}
		p.chores = append(p.chores, chore{to: piece, from: staged})
		src += uint64(len(piece))
	}
	return nil
}

// stage returns pinned memory, of no more than a page, that is free until the pipe settles.
func (p *pipe) stage(size int) (cu.Pinned, error) {
	if left := pageBytes - p.used%pageBytes; size > left {
		p.used += left
	}
	if p.used == maxPages*pageBytes {
		if err := p.settle(); err != nil {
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

// settle waits for the device, and does the chores. Nothing is delivered from after a failure.
func (p *pipe) settle() error {
	err := p.Synchronize()
	for _, c := range p.chores {
		if c.launch != nil {
			if fault := c.launch.takeFault(); err == nil {
				err = fault
			}
		} else if err == nil {
			copy(c.to, c.from)
		}
	}
	clear(p.chores)
	p.chores, p.used, p.suspect = p.chores[:0], 0, false
	return err
}

// close releases a pipe that has settled.
func (p *pipe) close() error {
	p.pinned.returnPages(p.pages)
	p.pages = nil
	return p.Destroy()
}
