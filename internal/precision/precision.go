// Package precision says how far the weights of a program are rounded when it is compiled.
package precision

import (
	"fmt"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Precision is comparable. The zero one asks for nothing in particular.
type Precision struct {
	// DType is the one in which products with constant weights take their factors.
	DType tensor.DType
	// WeightBits, unless it is 0, says that the weights have fewer bits than that dtype has.
	WeightBits int
}

// Full is the precision that rounds nothing.
var Full = Precision{DType: tensor.Float32}

// TF32 is the precision that lets a device round float32 factors to 19 bits as it multiplies them.
var TF32 = Precision{DType: tensor.Float32, WeightBits: 19}

// OfBits returns the precision that quantises weights to so many bits. For 0 it returns the zero one.
func OfBits(bits int) Precision {
	switch bits {
	case 0:
		return Precision{}
	case 8:
		return Precision{DType: tensor.Int8}
	}
	return Precision{tensor.Int8, bits}
}

// String returns a name such as "bfloat16" or "int4".
func (p Precision) String() string {
	if p == TF32 {
		return "tf32"
	}
	if p.WeightBits != 0 {
		return fmt.Sprint("int", p.WeightBits)
	}
	return p.DType.String()
}

// Check returns an error unless programs can be compiled for p.
func (p Precision) Check() error {
	switch p {
	case Precision{}, Full, TF32, Precision{DType: tensor.BFloat16}, Precision{DType: tensor.Float16}, OfBits(8), OfBits(4):
		return nil
	}
	return fmt.Errorf("the precision must be float32, tf32, bfloat16, float16, int8 or int4, not %v", p)
}

// Type returns p as a compiled file stores it: a scalar of its dtype, or a vector as long as its WeightBits.
func (p Precision) Type() types.Tensor {
	if p.WeightBits == 0 {
		return types.Tensor{DType: p.DType}
	}
	return types.Tensor{Shape: types.Ints(p.WeightBits), DType: p.DType}
}

// OfType is the inverse of [Precision.Type].
func OfType(t types.Tensor) Precision {
	if shape, known := t.Shape.Const(); known && len(shape) == 1 {
		return Precision{t.DType, shape[0]}
	}
	return Precision{DType: t.DType}
}
