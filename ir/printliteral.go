package ir

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"

	"github.com/tenon/tenon/internal/lexicon"
	"github.com/tenon/tenon/internal/ndarray"
	"github.com/tenon/tenon/tensor"
)

func (p *printer) attr(a Attr) {
	p.write(word(a.Name), "=")
	p.literal(a.Value)
}

func (p *printer) literal(l Literal) {
	switch l := l.(type) {
	case Dim:
		p.write(l.Dim.String())
	case Const:
		p.constant(l.Tensor, "i32")
	case Meta:
		p.unresolved = true
		p.write("meta[", l.Key, "][", strconv.Itoa(l.Index), "]")
	case Global:
		p.write(withSigil("@", l.Name))
	case Text:
		p.write(strconv.Quote(string(l)))
	case Array:
		p.write("[")
		commas(p, 0, l, p.literal)
		p.write("]")
	case Record:
		opening, closing := "{", "}"
		if l.Name != "" {
			opening = word(l.Name) + "("
			closing = ")"
		}
		p.write(opening)
		commas(p, 0, l.Fields, p.attr)
		p.write(closing)
	default:
		p.write("None")
	}
}

// constant prints a literal if one has exactly t's bits, and otherwise a reference to metadata.
// An int32 needs a suffix only where a bare integer would be a dimension.
func (p *printer) constant(t *tensor.Tensor, int32Suffix string) {
	if len(t.Shape()) == 0 {
		if text, ok := scalarText(t.At(0), int32Suffix); ok {
			p.write(text)
			return
		}
	}
	index, ok := p.indices[t]
	if !ok {
		index = len(p.constants)
		p.indices[t] = index
		p.constants = append(p.constants, t)
	}
	p.write("meta[relay.Constant][", strconv.Itoa(index), "]")
}

func scalarText(s tensor.Scalar, int32Suffix string) (string, bool) {
	switch s.DType() {
	case tensor.Bool:
		return [...]string{"False", "True"}[s.Bits()], true
	case tensor.Int16:
		return strconv.FormatInt(s.Int(), 10) + "i16", true
	case tensor.Int32:
		return strconv.FormatInt(s.Int(), 10) + int32Suffix, true
	case tensor.Int64:
		return strconv.FormatInt(s.Int(), 10) + "i64", true
	case tensor.Float16:
		return floatText(s, "f16")
	case tensor.Float32:
		return floatText(s, "f")
	case tensor.Float64:
		return floatText(s, "f64")
	}
	return "", false
}

// floatText gives the fewest digits that read back as s. It reports false for a
// NaN with a payload, which has no literal.
func floatText(s tensor.Scalar, suffix string) (string, bool) {
	width := 8 * s.DType().Size()
	sign := ""
	magnitude := tensor.BitsScalar(s.DType(), s.Bits()&^(1<<(width-1)))
	if magnitude != s {
		sign = "-"
	}
	x := magnitude.Float()
	switch {
	case math.IsNaN(x):
		return sign + "nan" + suffix, magnitude.Bits() == lexicon.NaNBits(width)
	case math.IsInf(x, 0):
		return sign + "inf" + suffix, true
	case s.DType() == tensor.Float16:
		x = shortestHalf(magnitude)
	}
	return sign + strconv.FormatFloat(x, 'g', -1, max(width, 32)) + suffix, true
}

// shortestHalf returns the number with the fewest decimal digits that rounds to
// the float16 s.
func shortestHalf(s tensor.Scalar) float64 {
	if s.Float() == math.Trunc(s.Float()) {
		return s.Float()
	}
	for digits := 1; ; digits++ { // Five always suffice.
		x, _ := strconv.ParseFloat(strconv.FormatFloat(s.Float(), 'g', digits, 64), 32) // It was just formatted.
		if tensor.FloatScalar(tensor.Float16, x) == s {
			return x
		}
	}
}

// metadata prints the constants in TVM's JSON: node 1 maps "relay.Constant" to the array that is
// node 2, whose elements are the nodes from 3 on.
func (p *printer) metadata() {
	if len(p.constants) == 0 {
		return
	}
	if p.unresolved {
		p.failf("the module has constants, and also refers to metadata that it does not hold")
	}
	p.write("\n#[metadata]\n", `{"root": 1, "attrs": {"tvm_version": "0.19.0"}, "nodes": [{"type_key": ""},`, "\n",
		`{"type_key": "Map", "keys": ["relay.Constant"], "data": [2]}, {"type_key": "Array", "data": [3`)
	for i := 1; i < len(p.constants); i++ {
		p.write(", ", strconv.Itoa(3+i))
	}
	p.write("]}")
	for i := range p.constants {
		p.write(",\n", fmt.Sprintf(`{"type_key": "relay.Constant", "attrs": `+
			`{"data": "%d", "_checked_type_": "0", "span": "0", "virtual_device_": "0"}}`, i))
	}
	p.write("\n", `], "b64ndarrays": [`)
	for i, t := range p.constants {
		if i > 0 {
			p.write(",")
		}
		p.write("\n\"")
		p.base64(ndarray.Array{DType: t.DType().String(), Shape: t.Shape(), Data: t.Bytes()})
		p.write(`"`)
	}
	p.write("\n]}\n")
}

// base64 streams an array, and like [printer.write] leaves a failure for Flush to report.
func (p *printer) base64(a ndarray.Array) {
	encoder := base64.NewEncoder(base64.StdEncoding, p.out)
	_, _ = encoder.Write(a.Header())
	_, _ = encoder.Write(a.Data)
	_ = encoder.Close()
}
