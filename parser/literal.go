package parser

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/lexicon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/syntax"
	"github.com/tenon/tenon/tensor"
)

func isAttr(n syntax.Node) bool { return n.Kind == syntax.Attr }

// splitAttrs divides a list of arguments or parameters where its attributes start.
func splitAttrs(parts []syntax.Node) (positional, attrs []syntax.Node) {
	if i := slices.IndexFunc(parts, isAttr); i >= 0 {
		return parts[:i], parts[i:]
	}
	return parts, nil
}

func (r *reader) attrs(parts []syntax.Node) ir.Attrs { return r.fields("", parts) }

// fields reads the attributes of the named operator or record.
func (r *reader) fields(owner string, parts []syntax.Node) ir.Attrs {
	var attrs ir.Attrs
	seen := names{}
	for _, part := range parts {
		if !isAttr(part) {
			r.errorf(part, "expected an attribute, written name=value; nothing else can follow one")
			continue
		}
		name := r.word(part.Children[0])
		value := part.Children[1]
		r.define(seen, part, "attribute ", name)
		attrs = append(attrs, ir.Attr{Name: name, Value: r.field(owner, name, value)})
	}
	return attrs
}

// field reads the value of an attribute, allowing for two that TVM writes in ways of their own.
func (r *reader) field(owner, name string, value syntax.Node) ir.Literal {
	switch {
	case owner == "Target" && name == "id" && value.Kind == syntax.Number:
		return ir.Text(r.text(value)) // An address, in bare hexadecimal.
	case owner == "arange" && name != "dtype" && slices.Contains(computed, value.Kind):
		return ir.None{} // A repeat of an operand, which says nothing more.
	}
	return r.literal(value)
}

// computed lists the kinds of node that stand for a computed value, and not for
// a literal.
var computed = []syntax.Kind{syntax.Local, syntax.Graph, syntax.Operand, syntax.Infix}

// literal reads the value of an attribute.
func (r *reader) literal(n syntax.Node) ir.Literal {
	switch n.Kind {
	case syntax.String:
		return ir.Text(r.word(n))
	case syntax.Global:
		return ir.Global{Name: r.variableName(n)}
	case syntax.Meta:
		return r.metaLiteral(n)
	case syntax.Local, syntax.Graph:
		if v := r.locals.visible[r.localName(n)].value; v != nil && v.Constant() != nil {
			return ir.Const{Tensor: v.Constant()}
		}
	case syntax.Name:
		if name := r.text(n); name == "None" || name == "nullptr" {
			return ir.None{}
		}
	case syntax.Bool, syntax.Number, syntax.Negative:
		if !r.isDim(n) {
			return r.attrConstant(n)
		}
	case syntax.List, syntax.Parens:
		return append(ir.Array{}, mapNodes(elements(n), r.literal)...)
	case syntax.Braces:
		if len(n.Children) > 0 && !isAttr(n.Children[0]) { // A set, as in keys={'cpu'}.
			return ir.Array(mapNodes(n.Children, r.literal))
		}
		return ir.Record{Fields: r.attrs(n.Children)}
	}
	if head, fields, ok := simpleCall(n); ok && (len(fields) == 0 || isAttr(fields[0])) {
		name := r.word(head)
		return ir.Record{Name: name, Fields: r.fields(name, fields)}
	}
	if !r.isDim(n) {
		r.errorf(n, "an attribute must be a constant, a dimension, a string, None, a list or a record")
		return ir.None{}
	}
	return ir.Dim{Dim: r.dim(n)}
}

// signed returns the text of a number or a bool.
func (r *reader) signed(n syntax.Node) string {
	if n.Kind == syntax.Negative {
		return "-" + r.text(n.Children[1])
	}
	return r.text(n)
}

func (r *reader) constant(n syntax.Node) ir.Const {
	s, err := parseScalar(r.signed(n))
	if err != nil {
		r.errorf(n, "%.40s %w", r.signed(n), err)
		s = tensor.IntScalar(tensor.Int32, 0)
	}
	return ir.Const{Tensor: tensor.FromScalar(s)}
}

// attrConstant reads a number in an attribute. TVM prints float64 attributes
// with the suffix of a float32, so a number that is too large for a float32 is
// read as a float64.
func (r *reader) attrConstant(n syntax.Node) ir.Const {
	if text := r.signed(n); strings.HasSuffix(text, "f") {
		_, narrowErr := parseScalar(text)
		if wide, err := parseScalar(text + "64"); narrowErr != nil && err == nil {
			return ir.Const{Tensor: tensor.FromScalar(wide)}
		}
	}
	return r.constant(n)
}

var (
	numberParts = regexp.MustCompile(`^(-?(?:inf|nan|\d+\.?\d*(?:[eE][+-]?\d+)?))(.*)$`)
	suffixes    = map[string]tensor.DType{
		"i": tensor.Int32, "i16": tensor.Int16, "i32": tensor.Int32, "i64": tensor.Int64,
		"f": tensor.Float32, "f16": tensor.Float16, "f32": tensor.Float32, "f64": tensor.Float64,
	}
)

// parseScalar reads a number or a bool. Its error is worded to follow the text,
// as in "1.5 is a float, which needs ...".
func parseScalar(text string) (tensor.Scalar, error) {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return tensor.IntScalar(tensor.Int32, n), nil
	}
	if text == "True" || text == "False" {
		return tensor.Vector(text == "True").At(0), nil
	}
	parts := numberParts.FindStringSubmatch(text)
	digits, suffix := parts[1], parts[2]
	dtype, ok := suffixes[suffix]
	switch {
	case suffix == "":
		dtype = tensor.Int64
	case !ok:
		return tensor.Scalar{}, errors.New("has an unknown suffix; they are i16, i32, i64, f, f16, f32 and f64")
	case dtype.IsFloat():
		return parseFloat(digits, dtype)
	}
	n, err := strconv.ParseInt(digits, 10, 8*dtype.Size())
	switch {
	case strings.ContainsAny(digits, ".eE"):
		return tensor.Scalar{}, fmt.Errorf("is a float, which needs the suffix f, f16, f32 or f64, as in %.40sf", digits)
	case err != nil:
		return tensor.Scalar{}, fmt.Errorf("does not fit in %v", dtype)
	}
	return tensor.IntScalar(dtype, n), nil
}

func parseFloat(digits string, dtype tensor.DType) (tensor.Scalar, error) {
	width := 8 * dtype.Size()
	switch digits {
	case "nan":
		return tensor.BitsScalar(dtype, lexicon.NaNBits(width)), nil
	case "-nan":
		return tensor.BitsScalar(dtype, lexicon.NaNBits(width)|1<<(width-1)), nil
	}
	x, err := strconv.ParseFloat(digits, max(width, 32))
	s := tensor.FloatScalar(dtype, x)
	if err != nil || math.IsInf(s.Float(), 0) && !math.IsInf(x, 0) {
		return s, fmt.Errorf("does not fit in %v", dtype)
	}
	return s, nil
}

// unquote replaces the escapes in the inside of a string, which are those of Go. Either kind of
// quote may be escaped, as in C.
func unquote(text string) (string, bool) {
	var unquoted strings.Builder
	for {
		plain, escape, found := strings.Cut(text, `\`)
		unquoted.WriteString(plain)
		if !found {
			return unquoted.String(), true
		}
		c, multibyte, rest, err := strconv.UnquoteChar(text[len(plain):], escape[0])
		switch {
		case err != nil:
			return "", false
		case multibyte:
			unquoted.WriteRune(c)
		default:
			unquoted.WriteByte(byte(c))
		}
		text = rest
	}
}
