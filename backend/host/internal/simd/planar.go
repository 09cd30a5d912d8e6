package simd

import "github.com/tenon/tenon/backend/host/internal/view"

const (
	// PlanarChannels is the most channels of the result that one planar loop computes.
	PlanarChannels = 4
	// PlanarSlack is more than the elements by which a planar loop may overrun its rows.
	PlanarSlack = 128
)

// PlanarArgs describe a convolution whose vectors run along the pixels, and not along the channels.
// Each row of Dst is a channel. To it is added, for each tap, a run of the data times one weight.
//
// Unlike other loops, this one rounds the pixels up to whole tiles: see [PlanarSlack].
type PlanarArgs struct {
	Pixels int
	Dst    Rows
	// A tap's offset counts from Src. Its weights count from Weights, and are one for each channel.
	Src, Weights view.Addr
	Taps         view.Addr
	Count        int // Of the taps, which is at least 1.
}

func portablePlanars() (loops [PlanarChannels]func(*PlanarArgs)) {
	for i := range loops {
		loops[i] = func(a *PlanarArgs) { planar(a, i+1) }
	}
	return loops
}

func planar(a *PlanarArgs, channels int) {
	for _, tap := range view.Slice[Tap](a.Taps, a.Count) {
		data := view.Slice[float32](a.Src.Plus(tap.Offset), a.Pixels)
		for channel, weight := range view.Slice[float32](a.Weights+tap.Weights, channels) {
			sums := a.Dst.row(channel, len(data))
			for i, x := range data {
				sums[i] += weight * x
			}
		}
	}
}
