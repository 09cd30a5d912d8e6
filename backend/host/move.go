package host

import (
	"encoding/binary"

	"github.com/tenon/tenon/backend"
)

// A move is a copy or a fill, with checked arguments.
type move struct {
	dst, src backend.Buffer // The source of a fill is empty.
	pattern  uint32
	borrowed bool // Whether the caller may reuse src as soon as the move is queued.
}

func (m *move) run() {
	dst := m.dst.Bytes()
	switch {
	case m.src.Len() > 0:
		copy(dst, m.src.Bytes())
	case m.pattern == 0:
		clear(dst)
	default:
		const cached = 16 << 10 // The source of the copies stays in the first-level cache.
		var word [4]byte
		binary.LittleEndian.PutUint32(word[:], m.pattern)
		for done := copy(dst, word[:]); done < len(dst); {
			done += copy(dst[done:], dst[:min(done, cached)])
		}
	}
}

// A mover is the [backend.Mover] of a device or of a stream, which differ in when a move runs.
type mover struct {
	ledger *backend.Ledger
	submit func(move) error
}

func (m *mover) checked(err error, work move) error {
	if err != nil {
		return err
	}
	return m.submit(work)
}

func (m *mover) Upload(dst backend.Buffer, src []byte) error {
	return m.checked(m.ledger.CheckTransfer(dst, src), move{dst: dst, src: backend.HostBuffer(src), borrowed: true})
}

func (m *mover) Download(dst []byte, src backend.Buffer) error {
	return m.checked(m.ledger.CheckTransfer(src, dst), move{dst: backend.HostBuffer(dst), src: src})
}

func (m *mover) Copy(dst, src backend.Buffer) error {
	return m.checked(m.ledger.CheckCopy(dst, src), move{dst: dst, src: src})
}

func (m *mover) Fill(dst backend.Buffer, value byte) error {
	return m.checked(m.ledger.Check(dst), move{dst: dst, pattern: uint32(value) * 0x01010101})
}

func (m *mover) Fill32(dst backend.Buffer, value uint32) error {
	return m.checked(m.ledger.CheckFill32(dst), move{dst: dst, pattern: value})
}
