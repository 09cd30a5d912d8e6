package simd

import "math"

func portableMaps() [mapOps]func(*MapArgs) {
	add := rowwise(func(dst, a, b, _ []float32) {
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	})
	mulAdd := rowwise(func(dst, a, b, c []float32) {
		for i := range dst {
			dst[i] = a[i]*b[i] + c[i]
		}
	})
	return [mapOps]func(*MapArgs){
		Splat:       splat,
		Copy:        rowwise(func(dst, a, _, _ []float32) { copy(dst, a) }),
		Clamp:       clamp,
		Add:         add,
		AddClamp:    thenClamp(add),
		MulAdd:      mulAdd,
		MulAddClamp: thenClamp(mulAdd),
		Affine:      affine(func(_, y float32) float32 { return y }),
		Gate:        affine(func(x, y float32) float32 { return x * y }),
		Leak:        binary(leak),
		Sub:         binary(func(x, y float32) float32 { return x - y }),
		Mul:         binary(func(x, y float32) float32 { return x * y }),
		Div:         binary(func(x, y float32) float32 { return x / y }),
		Min:         binary(func(x, y float32) float32 { return min(x, y) }),
		Max:         binary(func(x, y float32) float32 { return max(x, y) }),
		Equal:       binary(func(x, y float32) float32 { return truth(x == y) }),
		NotEqual:    binary(func(x, y float32) float32 { return truth(x != y) }),
		Less:        binary(func(x, y float32) float32 { return truth(x < y) }),
		LessEqual:   binary(func(x, y float32) float32 { return truth(x <= y) }),
		Select:      rowwise(choose),
		Neg:         unary(func(x float64) float64 { return -x }),
		Abs:         unary(math.Abs),
		Sign:        unary(sign),
		Sqrt:        unary(math.Sqrt),
		Floor:       unary(math.Floor),
		Ceil:        unary(math.Ceil),
		Trunc:       unary(math.Trunc),
		Exp:         unary(math.Exp),
		Log:         unary(math.Log),
		Expm1:       unary(math.Expm1),
		Log1p:       unary(math.Log1p),
		Sin:         unary(math.Sin),
		Cos:         unary(math.Cos),
		Asin:        unary(math.Asin),
		Acos:        unary(math.Acos),
		Atan:        unary(math.Atan),
		Asinh:       unary(math.Asinh),
		Acosh:       unary(math.Acosh),
		Atanh:       unary(math.Atanh),
		Sinh:        unary(math.Sinh),
		Cosh:        unary(math.Cosh),
		Tanh:        unary(math.Tanh),
		Erf:         unary(math.Erf),
		Sigmoid:     unary(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
		SiLU:        unary(func(x float64) float64 { return x / (1 + math.Exp(-x)) }),
		GELUTanh:    unary(func(x float64) float64 { return x / (1 + math.Exp(-2*x*(GELULinear+GELUCubic*x*x))) }),
		GELU:        unary(func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }),
	}
}

// rowwise returns the loop that calls f on each row.
func rowwise(f func(dst, a, b, c []float32)) func(*MapArgs) {
	return func(m *MapArgs) {
		for r := range m.Rows {
			f(m.Dst.row(r, m.Cols), m.A.row(r, m.Cols), m.operand(m.B, r), m.operand(m.C, r))
		}
	}
}

func unary(f func(float64) float64) func(*MapArgs) {
	return func(m *MapArgs) {
		for r := range m.Rows {
			dst := m.Dst.row(r, m.Cols)
			for i, x := range m.A.row(r, m.Cols) {
				dst[i] = float32(f(float64(x)))
			}
		}
	}
}

func binary(f func(x, y float32) float32) func(*MapArgs) {
	return rowwise(func(dst, a, b, _ []float32) {
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	})
}

// operand returns a row of o, or nil if its address is 0, as that of an unused operand is.
func (m *MapArgs) operand(o Rows, r int) []float32 {
	if o.Addr == 0 {
		return nil
	}
	return o.row(r, m.Cols)
}

func splat(m *MapArgs) {
	for r := range m.Rows {
		dst := m.Dst.row(r, m.Cols)
		x := m.A.row(r, 1)[0]
		for i := range dst {
			dst[i] = x
		}
	}
}

func clamp(m *MapArgs) {
	for r := range m.Rows {
		dst := m.Dst.row(r, m.Cols)
		for i, x := range m.A.row(r, m.Cols) {
			dst[i] = m.clamp(x)
		}
	}
}

// affine returns the loop that gives f each element and its image under [Affine].
func affine(f func(x, y float32) float32) func(*MapArgs) {
	return func(m *MapArgs) {
		for r := range m.Rows {
			dst := m.Dst.row(r, m.Cols)
			for i, x := range m.A.row(r, m.Cols) {
				dst[i] = f(x, m.clamp(x*m.Scale+m.Shift))
			}
		}
	}
}

func sign(x float64) float64 {
	if x < 0 || x > 0 {
		return math.Copysign(1, x)
	}
	return x
}

func leak(x, slope float32) float32 {
	if x < 0 {
		return x * slope
	}
	return x
}

func thenClamp(f func(*MapArgs)) func(*MapArgs) {
	return func(m *MapArgs) {
		f(m)
		m.A = m.Dst
		clamp(m)
	}
}

func choose(dst, condition, a, b []float32) {
	for i := range dst {
		if condition[i] != 0 {
			dst[i] = a[i]
		} else {
			dst[i] = b[i]
		}
	}
}

func truth(b bool) float32 {
	if b {
		return 1
	}
	return 0
}
