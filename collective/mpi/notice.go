package mpi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/tenon/tenon/internal/native"
)

// A notice is the last message from each rank to each other: that it has left, or that the group has
// failed. The caller of each method in this file holds the transport's mutex.
type notice struct {
	Rank  uint32
	Tally tally
	Cause [1000]byte // Empty if the rank has left. The whole is small enough to be sent without waiting.
}

// noticeTag is the MPI tag of notices. It is greater than every
// [collective.Key].
const noticeTag = math.MaxUint16 + 1

// A tally counts the messages that one rank has begun to exchange with another.
type tally struct{ Sent, Received uint64 }

type peer struct {
	own, final tally // This rank's, and the peer's when it left.
	left       bool
}

// leftEarly reports whether the peer has left without sending or receiving some
// message that this rank has begun. It compares counts because a notice can
// overtake the end of a long message, so the notice alone proves nothing.
func (p *peer) leftEarly() bool {
	return p.left && (p.own.Sent > p.final.Received || p.own.Received > p.final.Sent)
}

// listen begins to receive the next notice, if one is to come.
func (t *transport) listen() error {
	if t.awaited == 0 {
		return nil
	}
	t.inbox.data = make([]byte, binary.Size(notice{}))
	return t.inbox.begin(mpiIrecv, anySource, noticeTag)
}

// readNotices acts on the notices that have arrived.
func (t *transport) readNotices() error {
	for t.awaited > 0 && t.cause == nil {
		if done, err := t.inbox.test(); !done {
			return err
		}
		var n notice
		if _, err := binary.Decode(t.inbox.data, binary.LittleEndian, &n); err != nil {
			return err
		}
		if cause := bytes.TrimRight(n.Cause[:], "\x00"); len(cause) > 0 {
			t.cause = errors.New(string(cause))
			return nil
		}
		t.awaited--
		t.peers[n.Rank].left = true
		t.peers[n.Rank].final = n.Tally
		if err := t.listen(); err != nil {
			return err
		}
	}
	return nil
}

// notify sends this rank's notice, unless it has been sent. It gives MPI a moment to pass it on.
func (t *transport) notify(cause string) (err error) {
	if t.notified {
		return nil
	}
	t.notified = true
	n := notice{Rank: uint32(t.rank)}
	copy(n.Cause[:], cause)
	var sends []*request
	for rank, p := range t.peers {
		if rank == t.rank {
			continue
		}
		r := &request{}
		n.Tally = p.own
		sends = append(sends, r)
		if r.data, err = binary.Append(nil, binary.LittleEndian, n); err == nil {
			err = r.begin(mpiIsend, rank, noticeTag)
		}
		t.abandoned = append(t.abandoned, r)
		if err != nil {
			return err
		}
	}
	const patience = 500 * time.Millisecond
	return native.Poll(func(waited time.Duration) (bool, error) {
		for len(sends) > 0 {
			if done, err := sends[0].test(); !done {
				return cause != "" && waited > patience, err
			}
			sends = sends[1:]
		}
		return true, nil
	})
}
