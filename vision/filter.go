package vision

import "math"

// A Filter says how a resized pixel is made from the image's. Each is Pillow's of that name. All but
// Nearest widen as the image shrinks, so that every pixel counts.
type Filter int

// The filters.
const (
	Bilinear Filter = iota
	Bicubic
	Lanczos
	Nearest
	Area // Pillow calls it BOX.
	Hamming
)

// support returns the distance beyond which the filter's weight is 0.
func (f Filter) support() float64 {
	switch f {
	case Area:
		return 0.5
	case Bicubic:
		return 2
	case Lanczos:
		return 3
	}
	return 1
}

// overshoots reports whether some weights are negative, so that a result may lie outside 0 to 255.
func (f Filter) overshoots() bool { return f == Bicubic || f == Lanczos }

func (f Filter) weight(x float64) float64 {
	if x <= -f.support() || x > f.support() {
		return 0
	}
	x = math.Abs(x)
	switch f {
	case Area:
		return 1
	case Bicubic: // Keys's cubic, with a = -0.5.
		if x < 1 {
			return (1.5*x-2.5)*x*x + 1
		}
		return ((2.5-0.5*x)*x-4)*x + 2
	case Lanczos:
		return sinc(x) * sinc(x/3)
	case Hamming:
		return sinc(x) * (0.54 + 0.46*math.Cos(math.Pi*x))
	}
	return 1 - x
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// A tap is one term of a resized pixel: a position along an axis of the image, and its weight.
type tap struct {
	position int
	weight   float64
}

// taps appends those of pixel i along an axis that is resized from one length to another. Their positions
// rise, and their weights add up to 1.
func (f Filter) taps(taps []tap, i, from, to int) []tap {
	scale := float64(from) / float64(to)
	centre := (float64(i) + 0.5) * scale
	if f == Nearest || from == to {
		return append(taps, tap{min(int(centre), from-1), 1})
	}
	width := max(scale, 1)
	reach := f.support() * width
	first := len(taps)
	total := 0.0
	for position := max(int(centre-reach+0.5), 0); position < min(int(centre+reach+0.5), from); position++ {
		if weight := f.weight((float64(position) - centre + 0.5) / width); weight != 0 {
			taps = append(taps, tap{position, weight})
			total += weight
		}
	}
	for j := first; j < len(taps); j++ {
		taps[j].weight /= total
	}
	return taps
}
