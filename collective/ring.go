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
		return x.keep(c.Out)
	case c.Kind == AllReduce:
		return x.allReduce()
	case c.Kind == AllGather:
		return x.allGather()
	case c.Kind == ReduceScatter:
		return x.reduceScatter()
	}
	return x.broadcast()
}

// keep puts this rank's own input at dst.
func (x *execution) keep(dst backend.Buffer) error {
	if x.call.inPlace() {
		return nil
	}
	return x.call.Stream.Copy(dst, x.call.In)
}

// along returns the rank that is so many places further round the ring.
func (x *execution) along(places int) int { return ((x.rank+places)%x.ranks + x.ranks) % x.ranks }

// cut returns an adapter for a buffer of the call's dtype.
func (x *execution) cut(b backend.Buffer, chunks, alignment int) Adapter {
	return adapt(transfer.Array{Buffer: b, DType: x.call.DType}, chunks, alignment, x.call.Temp)
}

// allReduce cuts the tensor into subdivisions, each of one chunk for each rank, which go round the
// ring in alternate directions. On the first lap chunk c leaves rank c, and is merged at every hop. On
// the second, the rank that finished it passes it round, so that all ranks have the same bits.
func (x *execution) allReduce() error {
	c, n := &x.call, x.ranks
	subdivisions := ceilDiv(c.In.Len(), n*maxChunk)
	in, out := x.cut(c.In, n*subdivisions, backend.Alignment), x.cut(c.Out, n*subdivisions, backend.Alignment)
	for s := range subdivisions {
		way := 1 - s%2*2
		for hop := range 2 * (n - 1) {
			lap, sent, received := lapMerge+hop/(n-1), s*n+x.along(-way*hop), s*n+x.along(-way*(hop+1))
			d := departure{x.to(x.along(way), lap, sent), out.chunk(sent)}
			if hop == 0 {
				d.src = in.chunk(sent)
			}
			a := arrival{Message: x.from(x.along(-way), lap, received), dst: out.chunk(received), last: hop == n-2}
			var err error
			if lap == lapMerge {
				if a.own = in.chunk(received); c.inPlace() {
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

// piece returns piece i of the block of a rank.
func piece(blocks *Adapter, rank, i int) backend.Buffer {
	block := pieces(blocks.chunk(rank), backend.Buffer{})
	return block.chunk(i)
}

// allGather has each rank pass on, piece by piece, the block that it has just received.
func (x *execution) allGather() error {
	blocks := x.cut(x.call.Out, x.ranks, 1)
	if err := x.keep(blocks.chunk(x.rank)); err != nil {
		return err
	}
	if err := x.call.Stream.Wait(); err != nil {
		return err
	}
	for i := range pieces(x.call.In, backend.Buffer{}).chunks {
		for hop := range x.ranks - 1 {
			sent, received := x.along(-hop), x.along(-hop-1)
			d := departure{x.to(x.along(1), lapSpread, i*x.ranks+sent), piece(&blocks, sent, i)}
			a := arrival{Message: x.from(x.along(-1), lapSpread, i*x.ranks+received), dst: piece(&blocks, received, i)}
			if err := x.hop(d, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// reduceScatter is one lap, on which each block ends at its own rank. The partial result is in the
// output and a temporary by turns, since one is being sent while the next is made.
func (x *execution) reduceScatter() error {
	blocks, out := x.cut(x.call.In, x.ranks, 1), pieces(x.call.Out, x.call.Temp)
	for i := range out.chunks {
		partial := piece(&blocks, x.along(-1), i)
		for hop := range x.ranks - 1 {
			sent, received, hopsLeft := x.along(-hop-1), x.along(-hop-2), x.ranks-2-hop
			a := arrival{Message: x.from(x.along(-1), lapMerge, i*x.ranks+received), dst: out.chunk(i), own: piece(&blocks, received, i), last: hopsLeft == 0}
			var err error
			if hopsLeft%2 == 1 {
				out.Recycle()
				a.dst, err = out.Temp(i)
			}
			if err == nil {
				err = x.hop(departure{x.to(x.along(1), lapMerge, i*x.ranks+sent), partial}, a)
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
		d := departure{x.to(x.along(1), lapSpread, i), in.chunk(i)}
		if x.rank != c.Root {
			d.src = out.chunk(i)
			if err := x.receive(arrival{Message: x.from(x.along(-1), lapSpread, i), dst: d.src}); err != nil {
				return err
			}
		}
		if d.To != c.Root {
			if err := x.hop(d, arrival{}); err != nil {
				return err
			}
		}
	}
	if x.rank == c.Root {
		return x.keep(c.Out)
	}
	return nil
}
