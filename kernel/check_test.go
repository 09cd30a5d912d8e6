package kernel

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tensor"
)

func TestCheckKernel(t *testing.T) {
	for message, spoil := range map[string]func(k *Kernel, c *Call){
		"no family":                    func(k *Kernel, _ *Call) { k.Family = nil },
		"not a family":                 func(k *Kernel, _ *Call) { k.Family = &MatMul{} },
		"takes 2 operands":             func(k *Kernel, _ *Call) { k.Operands = nil },
		"places 2 operands":            func(_ *Kernel, c *Call) { c.Operands = c.Operands[:2] },
		"no epilogue":                  func(k *Kernel, _ *Call) { k.Family = Sort{} },
		"operand 0: unsupported dtype": func(k *Kernel, _ *Call) { k.Operands[0] = 99 },
		"has strides":                  func(_ *Kernel, c *Call) { c.Operands[0].Strides = nil },
		"negative extent":              func(_ *Kernel, c *Call) { c.Operands[0].Shape[0] = -1 },
		"overflows":                    func(_ *Kernel, c *Call) { c.Operands[0].Strides[0] = math.MinInt },
		"operand 2: its shape is [4]":  func(_ *Kernel, c *Call) { c.Operands[2] = Dense(4) },
		"repeat elements":              func(_ *Kernel, c *Call) { c.Result.Strides[0] = 1 },
		"no such operation":            func(k *Kernel, _ *Call) { k.Epilogue[2].Op = 200 },
		"no operand 3":                 func(k *Kernel, _ *Call) { k.Epilogue[1].Args[0] = 3 },
		"the operand's shape is [2 3]": func(k *Kernel, _ *Call) { k.Epilogue[1].Args[0] = 0 },
		"node 2 does not come before":  func(k *Kernel, _ *Call) { k.Epilogue[2].Args[1] = 2 },
		"node 3, const: its dtype":     func(k *Kernel, _ *Call) { k.Epilogue[3].Const = tensor.Scalar{} },
		"xor: it cannot make float32":  func(k *Kernel, _ *Call) { k.Epilogue[2].Op = Xor },
		"less: it cannot make float32": func(k *Kernel, _ *Call) { k.Epilogue[2].Op = Less },
		"must have one dtype":          func(k *Kernel, _ *Call) { k.Operands[0] = i8 },
	} {
		k, c := biased(), Call{Operands: []Layout{Dense(2, 3), Dense(3, 4), Dense(2, 4)}, Result: Dense(2, 4)}
		require.NoError(t, k.Check(c))
		spoil(k, &c)
		assert.ErrorContains(t, k.Check(c), message)
	}
}

func TestCheckFamily(t *testing.T) {
	f := func(shape ...int) array { return dense(f32, shape) }
	n := func(shape ...int) array { return dense(i64, shape) }
	conv := func(stride, groups int) Conv {
		return Conv{Strides: ints{stride}, Dilations: ints{1}, Pads: ints{0, 0}, Groups: groups}
	}
	for _, tc := range []struct {
		family  Family
		in      []array
		out     array
		message string
	}{
		{Map{}, nil, f(), "needs an epilogue"},
		{Iota{}, nil, f(), `want "int64"`},
		{Reduce{Op: Sum, Axes: ints{1, 0}}, []array{f(2, 2)}, f(1, 1), "in increasing order"},
		{Reduce{Op: Replace}, []array{f()}, f(), "must be one of"},
		{Reduce{Op: ArgMax}, []array{f()}, n(), "one axis"},
		{Reduce{Op: Sum}, []array{dense(b8, nil)}, dense(b8, nil), "want numbers"},
		{MatMul{}, []array{f(2), f(2)}, f(), "rank 2 or more"},
		{MatMul{}, []array{f(2, 3), f(2, 4)}, f(2, 4), "the inner dimensions differ"},
		{MatMul{Packing: Panels}, []array{f(2, 3), f(1, 3, 16)}, f(2, 17), "do not hold the columns"},
		{MatMul{Packing: "panel8"}, []array{f(1, 1), f(1, 1)}, f(1, 1), "must be one of"},
		{conv(1, 1), []array{f(1, 5, 2), f(3, 2, 2)}, f(1, 4, 2), "want (1, 3, 2)"},
		{conv(0, 1), []array{f(1, 5, 2), f(3, 2, 2)}, f(1, 3, 2), "must be positive"},
		{conv(1, 0), []array{f(1, 5, 2), f(3, 2, 2)}, f(1, 3, 2), "groups must be positive"},
		{conv(1, 2), []array{f(1, 5, 2), f(3, 2, 2)}, f(1, 3, 2), "channels do not match"},
		{conv(1, 1), []array{f(1, 5, 2), f()}, f(1, 3, 2), "must have rank 3"},
		{Pool{Op: Mean}, []array{f(1, 2)}, f(1, 2), "rank 3 to 5"},
		{Pool{Op: Mean}, []array{f(1, 2, 2)}, f(1, 2, 3), "want (1, 2, 2)"},
		{Pool{Op: Mean, Size: ints{2}}, []array{f(1, 2, 2)}, f(1, 1, 2), "do not suit 1 spatial axes"},
		{Norm{Kind: Softmax}, []array{n(2)}, n(2), "want floats"},
		{Attention{}, []array{f(1, 2), f(3, 1), f(3, 4)}, f(1, 4), "differ in length"},
		{Attention{Masked: true}, []array{f(1, 2), f(3, 2), f(3, 4), f(1, 4)}, f(1, 4), "has not been broadcast to (1, 3)"},
		{Resample{}, []array{f(0), n(1, 1), f(1, 1)}, f(1), "empty along"},
		{Gather{Axis: 1, Mode: Wrap}, []array{f(2), n(2)}, f(2), "axis 1 is out of range"},
		{Gather{Mode: Wrap}, []array{f(2), f(2)}, f(2), "want integers"},
		{Scatter{Op: Sum}, []array{f(2, 2), n(1, 3), f(1, 3)}, f(2, 2), "overhang the data"},
		{Sort{}, []array{f(2)}, n(3), "too few elements"},
		{Scan{Op: Maximum}, []array{f(2)}, f(2), "must be one of"},
		{Pack{Packing: Panels, Batch: 1}, []array{f(2)}, f(2, 1, 16), "batch axes"},
	} {
		k := Kernel{Family: tc.family, Value: tc.out.dtype}
		c, _ := place(&k, tc.out, tc.in...)
		assert.ErrorContains(t, k.Check(c), tc.message)
	}
}
