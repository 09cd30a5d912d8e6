package vm

import (
	"bytes"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// The code in this file keeps a program safe from a change to a mapped file that holds its constants.
// Only Go code reads such a constant, on goroutines that catch a fault. Nothing that has been computed
// from it leaves the run, as a result, an outfeed or a message to another rank, until the file has been
// checked. A program that has packed or copied all its constants depends on no file, and checks none.

// A File is a mapped file, which another process may write to or truncate.
type File interface {
	// Contains reports whether b lies in the mapping.
	Contains(b []byte) bool
	// Check returns an error if the file may have changed. It is called from any goroutine, in each run.
	Check() error
}

// isMapped reports whether t lies in one of the program's files.
func (p *Program) isMapped(t *tensor.Tensor) bool {
	return t != nil && slices.ContainsFunc(p.files, func(f File) bool { return f.Contains(t.Bytes()) })
}

// forgetUnreadFiles keeps only the files that runs read, once the weights have been computed.
func (p *Program) forgetUnreadFiles() {
	if len(p.files) == 0 {
		return
	}
	live := map[*tensor.Tensor]bool{}
	for _, t := range p.exe.liveConstants() {
		live[t] = true
	}
	var read []value
	for i, def := range p.exe.constants {
		if live[def.tensor] {
			read = append(read, p.constants[i])
		}
	}
	for _, v := range p.weights {
		read = appendLeaves(read, *v)
	}
	p.files = slices.DeleteFunc(p.files, func(f File) bool {
		return !slices.ContainsFunc(read, func(v value) bool { return v.isMapped() && f.Contains(v.storage.constant.source.Bytes()) })
	})
}

func (p *Program) checkFiles() error {
	for _, f := range p.files {
		if err := f.Check(); err != nil {
			return err
		}
	}
	return nil
}

// checkFilesSoFar vouches for all that the run has queued, before any of it leaves the run.
func (m *Machine) checkFilesSoFar() error {
	if len(m.program.files) == 0 {
		return nil
	}
	if m.program.hostMemory[0] { // Any other device has been given copies.
		if err := m.lanes[0].stream.Wait(); err != nil {
			return err
		}
	}
	return m.program.checkFiles()
}

// isMapped reports whether v is a tensor whose bytes on the host lie in a file.
func (v value) isMapped() bool { return v.storage.constant != nil && v.storage.constant.mapped }

// private returns data, which are bytes of v, in memory that foreign code and any goroutine can read.
func private(v value, data []byte) []byte {
	if v.isMapped() {
		return bytes.Clone(data)
	}
	return data
}

// uploadStaged uploads part of a mapped file by way of Go's own memory, since a fault in the device's
// driver could not be caught.
func uploadStaged(d backend.Device, dst backend.Buffer, src []byte) error {
	const pieceBytes = 1 << 20
	staging := make([]byte, min(len(src), pieceBytes))
	for offset := 0; offset < len(src); offset += pieceBytes {
		n := copy(staging, src[offset:])
		piece, err := dst.Sub(offset, n)
		if err != nil {
			return err
		}
		if err := d.Upload(piece, staging[:n]); err != nil {
			return err
		}
	}
	return nil
}
