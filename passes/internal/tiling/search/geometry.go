package search

import "slices"

// A loop divides a buffer into periods of equal length, such as the images of a batch, and takes the
// same band of elements from each. That is what lets a reader and a writer agree on a slice, although
// each sees the buffer through a shape and strides of its own.

// A rowPattern is how an access lies within a period. Its row i takes span elements, from first + i*stride.
type rowPattern struct{ first, stride, span int }

// strides holds, for each buffer, the steps that any access takes through it.
type strides [][]int

func stridesOf(p Program) strides {
	s := make(strides, len(p.Buffers))
	for i := range p.Tasks {
		s.note(&p.Tasks[i])
	}
	return s
}

func (s strides) note(t *Task) {
	for _, a := range t.Accesses {
		for axis, stride := range a.Strides {
			if a.Shape[axis] > 1 && !slices.Contains(s[a.Buffer], stride) {
				s[a.Buffer] = append(s[a.Buffer], stride)
			}
		}
	}
}

// period returns the period within which an access moves along an axis, in a buffer of some length.
func (s strides) period(a Access, axis, length int) int {
	period := length
	for _, stride := range s[a.Buffer] {
		if stride >= a.Shape[axis]*a.Strides[axis] {
			period = gcd(period, stride)
		}
	}
	return period
}

// leadingAxis returns the axis that takes the longest steps within a period, or Whole.
func leadingAxis(a Access, period int) int {
	axis := Whole
	for i, stride := range a.Strides {
		if a.Shape[i] > 1 && stride%period != 0 && (axis == Whole || stride > a.Strides[axis]) {
			axis = i
		}
	}
	return axis
}

// rowPatternOf returns the pattern of an access that is sliced along an axis. It reports false if the rows go
// backwards, or run from one period into the next.
func rowPatternOf(a Access, axis, period int) (rowPattern, bool) {
	c := rowPattern{first: a.Offset % period, stride: a.Strides[axis], span: 1}
	for i, stride := range a.Strides {
		if a.Shape[i] > 1 && stride < 0 {
			return rowPattern{}, false
		}
		if i != axis && stride%period != 0 {
			c.span += (a.Shape[i] - 1) * stride
		}
	}
	return c, c.stride%period != 0 && c.first+(a.Shape[axis]-1)*c.stride+c.span <= period
}

// elements returns the elements that some rows span.
func (c rowPattern) elements(rows Band) Band {
	return Band{rows.Pitch * c.stride, rows.Before*c.stride - c.first, c.first + (rows.After-1)*c.stride + c.span}
}

// rows returns the rows that meet some elements, or false if those do not move by whole rows.
func (c rowPattern) rows(elements Band) (Band, bool) {
	before := ceilDiv(elements.Before+c.first+c.span, c.stride) - 1
	after := ceilDiv(elements.After-c.first, c.stride)
	return Band{elements.Pitch / c.stride, before, after}, elements.Pitch%c.stride == 0
}

// narrowed returns a slice as it is in a buffer that keeps only the band held of each period.
func narrowed(s Slice, period int, held Band) Slice {
	strides := make([]int, len(s.Strides))
	for i, stride := range s.Strides {
		strides[i] = stride
		if stride%period == 0 {
			strides[i] = stride / period * held.width()
		}
	}
	s.Strides = strides
	s.Drift = held.Pitch
	s.Offset = s.Offset/period*held.width() + s.Offset%period + held.Before
	return s
}

func ceilDiv(a, b int) int {
	if a > 0 {
		return (a + b - 1) / b
	}
	return a / b
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
