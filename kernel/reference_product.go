package kernel

import (
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/tensor"
)

func (f MatMul) reference(a, b view, value tensor.DType) valueFunc {
	if f.Packing.Interleave() > 1 {
		b, f.Packing = f.Packing.toPanels(b), Panels
	}
	return func(at []int) (tensor.Scalar, error) {
		last := len(at) - 1
		row, column := a.offset(at[:last]), b.offset(at[:last-1])
		if j := at[last]; f.Packing == Panels {
			column += j/PanelWidth*fromEnd(b.Strides, 3) + j%PanelWidth*fromEnd(b.Strides, 1)
		} else {
			column += j * fromEnd(b.Strides, 1)
		}
		sum := accumulate(Sum, value)
		for i := range a.Shape[last] {
			sum.addProduct(a.load(row+i*a.Strides[last]), b.load(column+i*fromEnd(b.Strides, 2)))
		}
		return sum.value(), nil
	}
}

func (f Conv) reference(x, w view, result []int, value tensor.DType) valueFunc {
	if t := winograd.Of(f.Packing); t != nil {
		w, f.Packing = f.Packing.fromWinograd(t, w), Panels
	} else if f.Packing.Interleave() > 1 {
		w, f.Packing = f.Packing.toPanels(w), Panels
	}
	space := x.Shape[1 : len(x.Shape)-1]
	window := f.window(w.Shape)
	inputs, outputs := fromEnd(x.Shape, 1)/f.Groups, fromEnd(result, 1)/f.Groups
	cell, from, weight := make([]int, len(space)), make([]int, len(x.Shape)), make([]int, 0, len(w.Shape))
	return func(at []int) (tensor.Scalar, error) {
		o := fromEnd(at, 1)
		group, member := o/outputs, o%outputs
		from[0], from[len(from)-1] = at[0], group*inputs
		sum := accumulate(Sum, value)
		for more := first(cell, window); more; more = next(cell, window) {
			inside := true
			for i, n := range space {
				p := at[1+i]*f.Strides[i] - f.Pads[i] + cell[i]*f.Dilations[i]
				from[1+i], inside = p, inside && 0 <= p && p < n
			}
			if !inside {
				continue
			}
			if f.Packing == Panels {
				weight = append(append(append(weight[:0], group, member/PanelWidth), cell...), 0, member%PanelWidth)
			} else {
				weight = append(append(weight[:0], cell...), 0, o)
			}
			pixel, filter := x.offset(from), w.offset(weight)
			for i := range inputs {
				sum.addProduct(x.load(pixel+i*fromEnd(x.Strides, 1)), w.load(filter+i*fromEnd(w.Strides, 2)))
			}
		}
		return sum.value(), nil
	}
}

// window returns the part of the weights' shape that is spatial.
func (f Conv) window(weights []int) []int {
	if f.Packing != Unpacked {
		weights = weights[2:]
	}
	return weights[:len(weights)-2]
}

func (f Pack) reference(x view) valueFunc {
	if f.Packing == Unpacked {
		return func(at []int) (tensor.Scalar, error) { return x.get(at), nil }
	}
	if t := winograd.Of(f.Packing); t != nil {
		x = f.Packing.toWinograd(t, x)
	}
	from, panel := make([]int, len(x.Shape)), make([]int, len(x.Shape)+1)
	return func(at []int) (tensor.Scalar, error) {
		at = append(panel[:0], at...)
		f.Packing.inPanels(at)
		column := at[f.Batch]*PanelWidth + fromEnd(at, 1)
		if column >= fromEnd(x.Shape, 1) {
			return tensor.BitsScalar(x.dtype, 0), nil
		}
		copy(from, at[:f.Batch])
		copy(from[f.Batch:], at[f.Batch+1:])
		from[len(from)-1] = column
		return x.get(from), nil
	}
}
