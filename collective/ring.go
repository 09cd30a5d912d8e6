package collective

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
)

// ring carries out the call by passing chunks from each rank to its neighbour. Every rank cuts the
// same chunks, so both ends of a hop know which are empty.
func (x *execution) ring() error {
	switch c := &x.call; {
	case x.ranks == 1:
		return x.copyInput(c.Out)
	case c.Kind == AllReduce:
		return x.allReduce()
	case c.Kind == AllGather:
		return x.allGather()
	case c.Kind == ReduceScatter:
		return x.reduceScatter()
	}
	return x.broadcast()
}

// copyInput copies this rank's own input to dst, unless the call is in place.
func (x *execution) copyInput(dst backend.Buffer) error {
	if x.call.inPlace() {
		return nil
	}
	return x.call.Stream.Copy(dst, x.call.In)
}

// neighbour returns the rank that is the given number of places further round
// the ring. A negative number goes backward.
func (x *execution) neighbour(places int) int { return ((x.rank+places)%x.ranks + x.ranks) % x.ranks }

// cut returns an adapter for a buffer of the call's dtype.
func (x *execution) cut(b backend.Buffer, chunks, alignment int) Adapter {
	return adapt(transfer.Array{Buffer: b, DType: x.call.DType}, chunks, alignment, x.call.Temp)
}

// allReduce cuts the tensor into subdivisions, each of which has one chunk for
// each rank. Successive subdivisions go round the ring in opposite directions.
//
// On the first lap, chunk c starts at rank c, and each rank that receives it
// merges in its own data. On the second lap, the rank that finished the chunk
// passes it round. Each element is thus computed once, and all ranks get the
// same bits.
func (x *execution) allReduce() error {
	c, n := &x.call, x.ranks
	subdivisions := ceilDiv(c.In.Len(), n*maxChunk)
	in := x.cut(c.In, n*subdivisions, backend.Alignment)
	out := x.cut(c.Out, n*subdivisions, backend.Alignment)
	for s := range subdivisions {
		direction := 1 - s%2*2 // 1 or -1.
		for hop := range 2 * (n - 1) {
			lap := lapMerge + hop/(n-1)
			sent := s*n + x.neighbour(-direction*hop)
			received := s*n + x.neighbour(-direction*(hop+1))
			d := outbound{x.to(x.neighbour(direction), lap, sent), out.chunk(sent)}
			if hop == 0 {
				d.src = in.chunk(sent)
			}
			a := inbound{Message: x.from(x.neighbour(-direction), lap, received), dst: out.chunk(received), last: hop == n-2}
			var err error
			if lap == lapMerge {
				a.own = in.chunk(received)
				if c.inPlace() {
					out.Recycle()
					a.temp, err = out.Temp(received)
				}
			}
			if err == nil {
				err = x.hop(d, a)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// piece cuts the block of a rank into pieces that are small enough to send, and
// returns piece i.
func piece(blocks *Adapter, rank, i int) backend.Buffer {
	block := pieces(blocks.chunk(rank), backend.Buffer{})
	return block.chunk(i)
}

// allGather has each rank pass on, piece by piece, the block that it has just received.
func (x *execution) allGather() error {
	blocks := x.cut(x.call.Out, x.ranks, 1)
	if err := x.copyInput(blocks.chunk(x.rank)); err != nil {
		return err
	}
	if err := x.call.Stream.Wait(); err != nil {
		return err
	}
	for i := range pieces(x.call.In, backend.Buffer{}).chunks {
		for hop := range x.ranks - 1 {
			sent, received := x.neighbour(-hop), x.neighbour(-hop-1)
			d := outbound{x.to(x.neighbour(1), lapSpread, i*x.ranks+sent), piece(&blocks, sent, i)}
			a := inbound{Message: x.from(x.neighbour(-1), lapSpread, i*x.ranks+received), dst: piece(&blocks, received, i)}
			if err := x.hop(d, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// reduceScatter makes one lap, which each block ends at the rank that keeps it.
// The partial result alternates between the output and a temporary, because one
// is being sent while the next is computed.
func (x *execution) reduceScatter() error {
	blocks := x.cut(x.call.In, x.ranks, 1)
	out := pieces(x.call.Out, x.call.Temp)
	for i := range out.chunks {
		partial := piece(&blocks, x.neighbour(-1), i)
		for hop := range x.ranks - 1 {
			sent := x.neighbour(-hop - 1)
			received := x.neighbour(-hop - 2)
			hopsLeft := x.ranks - 2 - hop
			a := inbound{Message: x.from(x.neighbour(-1), lapMerge, i*x.ranks+received), dst: out.chunk(i), own: piece(&blocks, received, i), last: hopsLeft == 0}
			var err error
			if hopsLeft%2 == 1 {
				out.Recycle()
				a.dst, err = out.Temp(i)
			}
			if err == nil {
				err = x.hop(outbound{x.to(x.neighbour(1), lapMerge, i*x.ranks+sent), partial}, a)
			}
			if err != nil {
				return err
			}
			partial = a.dst
		}
	}
	return nil
}

// broadcast passes pieces down a chain from the root, so that all of its links are busy at once.
func (x *execution) broadcast() error {
	c := &x.call
	in, out := pieces(c.In, backend.Buffer{}), pieces(c.Out, backend.Buffer{})
	for i := range out.chunks {
		d := outbound{x.to(x.neighbour(1), lapSpread, i), in.chunk(i)}
		if x.rank != c.Root {
			d.src = out.chunk(i)
			if err := x.receive(inbound{Message: x.from(x.neighbour(-1), lapSpread, i), dst: d.src}); err != nil {
				return err
			}
		}
		if d.To != c.Root {
			if err := x.hop(d, inbound{}); err != nil {
				return err
			}
		}
	}
	if x.rank == c.Root {
		return x.copyInput(c.Out)
	}
	return nil
}
