package collective

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// The laps that a [Message] can belong to.
const (
	lapAgree = iota
	lapMerge
	lapSpread
	lapPeer
)

// headerBytes is the length of the header that each rank sends before an
// operation. It holds a digest of the step and the [Op], and then one byte for
// the rank's vote.
const headerBytes = sha256.Size + 1

// agree returns once every rank has asked for the same operation in the same
// step. Each rank also votes on whether it can use a [Library], and agree
// reports whether all can. No data moves until then, so a mismatch is an error
// on every rank, and never a hang or a wrong answer.
func (x *execution) agree(vote bool) (unanimous bool, err error) {
	x.encoded = x.call.appendTo(binary.AppendUvarint(x.encoded[:0], x.step))
	digest := sha256.Sum256(x.encoded)
	x.headers = resized(x.headers, x.ranks*headerBytes)
	own := x.headers[x.rank*headerBytes:][:headerBytes]
	copy(own, digest[:])
	own[sha256.Size] = 0
	if vote {
		own[sha256.Size] = 1
	}
	if err := x.share(x.headers); err != nil {
		return false, err
	}
	unanimous = true
	for rank := range x.ranks {
		header := x.headers[rank*headerBytes:]
		if !bytes.Equal(header[:sha256.Size], x.headers[:sha256.Size]) {
			return false, x.explain(rank)
		}
		unanimous = unanimous && header[sha256.Size] == 1
	}
	return unanimous, nil
}

func resized(b []byte, n int) []byte { return slices.Grow(b[:0], n)[:n] }

// appendTo encodes all that [Op.describe] shows.
func (o *Op) appendTo(b []byte) []byte {
	b = append(append(b, o.Kind...), 0, byte(o.DType))
	if o.Kind.reduces() {
		b = append(append(b, o.Reducer...), 0)
	} else if o.Kind == Broadcast {
		b = binary.AppendVarint(b, int64(o.Root))
	}
	b = appendShape(b, o.Shape)
	for _, field := range o.Fields {
		b = appendShape(b, field)
	}
	return b
}

func appendShape(b []byte, shape []int) []byte {
	b = binary.AppendVarint(b, int64(len(shape)))
	for _, extent := range shape {
		b = binary.AppendVarint(b, int64(extent))
	}
	return b
}

// describe says what a rank that asks for o is doing, for the error about a
// mismatch. It gives a clause for each fused tensor, and then one for the
// whole.
func (o *Op) describe() []string {
	name := string(o.Kind)
	if o.Kind.reduces() {
		name += fmt.Sprintf("(%s)", o.Reducer)
	} else if o.Kind == Broadcast {
		name += fmt.Sprintf("(root %d)", o.Root)
	}
	var clauses []string
	for i, field := range o.Fields {
		clauses = append(clauses, fmt.Sprintf("runs %s on %v%v, as fused tensor %d of %d", name, o.DType, field, i+1, len(o.Fields)))
	}
	return append(clauses, fmt.Sprintf("runs %s on %v%v", name, o.DType, o.Shape))
}

// explain aborts the group with the first way in which a rank differs from rank 0.
func (x *execution) explain(rank int) error {
	own := append([]string{fmt.Sprintf("is in step %d", x.step)}, x.call.describe()...)
	all, err := x.gather([]byte(strings.Join(own, "\n")))
	if err != nil {
		return err
	}
	first := strings.Split(string(all[0]), "\n")
	other := strings.Split(string(all[rank]), "\n")
	for len(first) > 1 && len(other) > 1 && first[0] == other[0] {
		first, other = first[1:], other[1:]
	}
	x.transport.Abort(fmt.Errorf("%w: rank 0 %s, but rank %d %s", ErrMismatch, first[0], rank, other[0]))
	return x.transport.Err()
}

// share is an all-gather in host memory. The table has a row for each rank.
// This rank has written its own row, and share fills in the others.
func (x *execution) share(table []byte) (err error) {
	width := len(table) / x.ranks
	x.offers = x.offers[:0]
	for i := 1; i < x.ranks && err == nil; i++ {
		var offer Offer
		if offer, err = x.transport.Offer(x.to((x.rank+i)%x.ranks, lapAgree, 0), table[x.rank*width:][:width]); err == nil {
			x.offers = append(x.offers, offer)
		}
	}
	for i := 1; i < x.ranks && err == nil; i++ {
		peer := (x.rank + x.ranks - i) % x.ranks
		err = x.takeCopy(x.from(peer, lapAgree, 0), table[peer*width:][:width])
	}
	for _, offer := range x.offers {
		err = x.awaitOffer(offer, err)
	}
	return err
}

// gather returns the bytes that each rank has given, which may differ in length.
func (x *execution) gather(own []byte) ([][]byte, error) {
	lengths := make([]byte, 4*x.ranks)
	binary.LittleEndian.PutUint32(lengths[4*x.rank:], uint32(len(own)))
	if err := x.share(lengths); err != nil {
		return nil, err
	}
	length := func(rank int) int { return int(binary.LittleEndian.Uint32(lengths[4*rank:])) }
	width := 0
	for rank := range x.ranks {
		width = max(width, length(rank))
	}
	table, all := make([]byte, width*x.ranks), make([][]byte, x.ranks)
	copy(table[width*x.rank:], own)
	for rank := range all {
		all[rank] = table[width*rank:][:length(rank)]
	}
	return all, x.share(table)
}
