package collective

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/tensor"
)

// The methods in this file move one chunk between a device and the transport.

func (x *execution) to(peer, lap, chunk int) Message {
	return Message{Key: x.key, Lap: lap, Chunk: chunk, From: x.rank, To: peer}
}

func (x *execution) from(peer, lap, chunk int) Message {
	return Message{Key: x.key, Lap: lap, Chunk: chunk, From: peer, To: x.rank}
}

// An outbound is a chunk to send. An empty one is skipped.
type outbound struct {
	Message
	src backend.Buffer
}

// An inbound is a chunk to receive. An empty one is skipped.
type inbound struct {
	Message
	dst backend.Buffer
	// own is this rank's data. Unless it is empty, it is merged with the chunk
	// to make dst. If own is the same memory as dst, the chunk is received into
	// temp.
	own, temp backend.Buffer
	last      bool // Whether the merge completes the reduction.
}

// hop sends one chunk while it receives another.
func (x *execution) hop(out outbound, in inbound) error {
	if out.src.Len() == 0 {
		return x.receive(in)
	}
	data, err := x.read(out.src)
	if err != nil {
		return err
	}
	offer, err := x.transport.Offer(out.Message, data)
	if err != nil {
		return err
	}
	return x.awaitOffer(offer, x.receive(in))
}

// awaitOffer waits until the peer is done with an offer. If this rank has
// failed since it made the offer, it aborts the group first. Otherwise it could
// wait for a peer that is itself waiting for this rank.
func (x *execution) awaitOffer(offer Offer, err error) error {
	if err != nil {
		x.executor.Abort(err)
	}
	return cmp.Or(err, offer.Wait(x.ctx))
}

// read returns a chunk as host memory.
func (x *execution) read(src backend.Buffer) ([]byte, error) {
	if x.deviceInfo.HostMemory {
		return src.Bytes(), nil
	}
	x.outgoing = resized(x.outgoing, src.Len())
	if err := x.call.Stream.Download(x.outgoing, src); err != nil {
		return nil, err
	}
	return x.outgoing, x.call.Stream.Wait()
}

func (x *execution) receive(in inbound) error {
	if in.dst.Len() == 0 {
		return nil
	}
	target := in.dst
	merges := in.own.Len() > 0
	if in.temp.Len() > 0 {
		target = in.temp
	}
	room := target.Bytes()
	if !x.deviceInfo.HostMemory {
		x.incoming = resized(x.incoming, target.Len())
		room = x.incoming
	}
	delivery, err := x.transport.Take(x.ctx, in.Message, room)
	if err != nil {
		return err
	}
	defer delivery.Release()
	switch data := delivery.Bytes(); {
	case x.deviceInfo.HostMemory && (merges || &data[0] == &room[0]):
		target = backend.HostBuffer(data) // It is read where it is.
	default:
		err = x.call.Stream.Upload(target, data)
	}
	if err == nil && merges {
		err = x.merge(in.last, in.dst, in.own, target)
	}
	if x.deviceInfo.HostMemory { // The stream has to be done with the sender's memory, and with dst.
		err = cmp.Or(err, x.call.Stream.Wait())
	}
	return err
}

// takeCopy receives a message into host memory.
func (x *execution) takeCopy(m Message, dst []byte) error {
	delivery, err := x.transport.Take(x.ctx, m, dst)
	if err == nil {
		copy(dst, delivery.Bytes())
		delivery.Release()
	}
	return err
}

// pieces cuts a buffer into chunks that are small enough to send.
func pieces(b, temps backend.Buffer) Adapter {
	return adapt(transfer.Array{Buffer: b, DType: tensor.Uint8}, max(ceilDiv(b.Len(), maxChunk), 1), backend.Alignment, temps)
}

// sendTo sends the length of the call's input, and then the input.
func (x *execution) sendTo(peer int) error {
	x.encoded = binary.LittleEndian.AppendUint64(x.encoded[:0], uint64(x.call.In.Len()))
	offer, err := x.transport.Offer(x.to(peer, lapPeer, -1), x.encoded)
	if err == nil {
		err = offer.Wait(x.ctx)
	}
	src := pieces(x.call.In, backend.Buffer{})
	for i := 0; i < src.chunks && err == nil; i++ {
		err = x.hop(outbound{x.to(peer, lapPeer, i), src.chunk(i)}, inbound{})
	}
	return err
}

func (x *execution) receiveFrom(peer int) error {
	x.encoded = resized(x.encoded, 8)
	if err := x.takeCopy(x.from(peer, lapPeer, -1), x.encoded); err != nil {
		return err
	}
	if sent := binary.LittleEndian.Uint64(x.encoded); sent != uint64(x.call.Out.Len()) {
		return fmt.Errorf("%w: rank %d sends %d bytes, but rank %d expects %d", ErrMismatch, peer, sent, x.rank, x.call.Out.Len())
	}
	dst := pieces(x.call.Out, backend.Buffer{})
	for i := range dst.chunks {
		if err := x.receive(inbound{Message: x.from(peer, lapPeer, i), dst: dst.chunk(i)}); err != nil {
			return err
		}
	}
	return x.call.Stream.Wait()
}
