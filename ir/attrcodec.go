package ir

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// An attrField ties an attribute to a field of an operator's attribute struct.
type attrField struct {
	name     string
	index    []int
	required bool
}

var (
	dimType     = reflect.TypeFor[types.Dim]()
	dtypeType   = reflect.TypeFor[tensor.DType]()
	literalType = reflect.TypeFor[Literal]()
)

// ignoredAttrs are the attributes that TVM's printer adds to a call to describe
// its own attribute object. They say nothing about the operator.
var ignoredAttrs = []string{"attrs_type_key", "__dict__"}

// attrFields lists the attributes that the struct t declares, as [OpDef]
// describes.
func attrFields(t reflect.Type) []attrField {
	var fields []attrField
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous || !f.IsExported() {
			continue
		}
		name, option, _ := strings.Cut(f.Tag.Get("attr"), ",")
		if name == "" {
			name = snakeCase(f.Name)
		}
		fields = append(fields, attrField{name, f.Index, option == "required"})
	}
	return fields
}

func snakeCase(name string) string {
	var text strings.Builder
	for i, r := range strings.NewReplacer("DType", "Dtype", "NaN", "Nan").Replace(name) {
		if i > 0 && unicode.IsUpper(r) {
			text.WriteByte('_')
		}
		text.WriteRune(unicode.ToLower(r))
	}
	return text.String()
}

// decodeAttrs stores attrs in the struct into, which holds the defaults.
func decodeAttrs(attrs Attrs, fields []attrField, into reflect.Value) error {
	for _, a := range attrs {
		i := slices.IndexFunc(fields, func(f attrField) bool { return f.name == a.Name })
		if i >= 0 {
			if err := decodeLiteral(a.Value, into.FieldByIndex(fields[i].index)); err != nil {
				return fmt.Errorf("attribute %s: %w", a.Name, err)
			}
		} else if !slices.Contains(ignoredAttrs, a.Name) {
			var names []string
			for _, f := range fields {
				names = append(names, f.name)
			}
			return fmt.Errorf("unknown attribute %s%s", a.Name, spell.Hint(a.Name, slices.Values(names)))
		}
	}
	for _, f := range fields {
		if f.required && attrs.Get(f.name) == nil {
			return fmt.Errorf("attribute %s must be given", f.name)
		}
	}
	return nil
}

// decodeLiteral stores l in a field of an attribute struct.
func decodeLiteral(l Literal, into reflect.Value) error {
	if into.Type() == literalType {
		into.Set(reflect.ValueOf(l))
		return nil
	}
	if m, ok := l.(Meta); ok {
		return fmt.Errorf("meta[%s][%d] is not in the file's metadata", m.Key, m.Index)
	}
	switch kind := into.Kind(); {
	case l == None{} && (kind == reflect.Pointer || kind == reflect.Slice || into.Type() == dtypeType):
		into.SetZero()
		return nil
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decodeLiteral(l, into.Elem())
	case kind == reflect.Slice:
		elements, ok := l.(Array)
		if !ok { // One value stands for a list of one.
			elements = Array{l}
		}
		into.Set(reflect.MakeSlice(into.Type(), len(elements), len(elements)))
		for i, element := range elements {
			if err := decodeLiteral(element, into.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case kind == reflect.String || into.Type() == dtypeType:
		return decodeText(l, into)
	}
	return decodeNumber(l, into)
}

func decodeText(l Literal, into reflect.Value) error {
	text, ok := l.(Text)
	if !ok {
		return errors.New("want a string")
	}
	if into.Kind() == reflect.String {
		into.SetString(string(text))
		return nil
	}
	dtype, err := tensor.ParseDType(string(text))
	into.SetUint(uint64(dtype))
	return err
}

func decodeNumber(l Literal, into reflect.Value) error {
	if d, ok := l.(Dim); ok && into.Type() == dimType {
		into.Set(reflect.ValueOf(d.Dim))
		return nil
	}
	n, ok := number(l)
	switch {
	case into.CanFloat() && !ok:
		return errors.New("want a number")
	case into.CanFloat():
		into.SetFloat(asWritten(n))
	case into.Kind() == reflect.Bool && (!ok || n.DType().IsFloat()):
		return errors.New("want True or False")
	case into.Kind() == reflect.Bool:
		into.SetBool(n.Int() != 0)
	case !ok || n.DType().IsFloat():
		return errors.New("want an integer")
	case into.Type() == dimType:
		into.Set(reflect.ValueOf(types.Int(n.Int())))
	default:
		into.SetInt(n.Int())
	}
	return nil
}

// number returns the value of a literal that is one number or bool.
func number(l Literal) (tensor.Scalar, bool) {
	switch l := l.(type) {
	case Dim:
		n, ok := l.Dim.Const()
		return tensor.IntScalar(tensor.Int64, n), ok
	case Const:
		if len(l.Tensor.Shape()) == 0 {
			return l.Tensor.At(0), true
		}
	}
	return tensor.Scalar{}, false
}

// Integer returns the value of a literal that is one integer, with or without a suffix.
func Integer(l Literal) (int64, bool) {
	n, ok := number(l)
	if !ok || !n.DType().IsInteger() {
		return 0, false
	}
	return n.Int(), true
}

// asWritten reads 0.1f as the float64 0.1: TVM prints its float64 attributes with that suffix.
func asWritten(n tensor.Scalar) float64 {
	if n.DType() != tensor.Float32 {
		return n.Float()
	}
	x, _ := strconv.ParseFloat(strconv.FormatFloat(n.Float(), 'g', -1, 32), 64) // It was just formatted.
	return x
}

// encodeAttrs lists the fields of a struct that are required or are not at their defaults.
func encodeAttrs(fields []attrField, from, defaults reflect.Value) Attrs {
	var attrs Attrs
	for _, f := range fields {
		value := from.FieldByIndex(f.index)
		if f.required || !equalFields(value, defaults.FieldByIndex(f.index)) {
			attrs = append(attrs, Attr{f.name, encodeLiteral(value)})
		}
	}
	return attrs
}

// equalFields is [reflect.DeepEqual], without boxing the fields where that can be avoided.
func equalFields(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Slice, reflect.Pointer, reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return reflect.DeepEqual(a.Interface(), b.Interface())
	}
	return a.Equal(b)
}

// smallDims holds the commonest dimensions as literals, so that making one allocates nothing.
var smallDims = func() (dims [65]Literal) {
	for n := range dims {
		dims[n] = Dim{types.Int(n)}
	}
	return dims
}()

func dimLiteral(d types.Dim) Literal {
	if n, ok := d.Const(); ok && 0 <= n && n < int64(len(smallDims)) {
		return smallDims[n]
	}
	return Dim{d}
}

// encodeLiteral is the inverse of [decodeLiteral].
func encodeLiteral(v reflect.Value) Literal {
	switch kind := v.Kind(); {
	case v.Type() == dimType:
		d, _ := reflect.TypeAssert[types.Dim](v)
		return dimLiteral(d)
	case v.Type() == dtypeType:
		return Text(v.Interface().(tensor.DType).String())
	case kind == reflect.String:
		return Text(v.String())
	case kind == reflect.Bool:
		return Const{tensor.FromScalar(tensor.Vector(v.Bool()).At(0))}
	case v.CanInt():
		return dimLiteral(types.Int(v.Int()))
	case v.CanFloat():
		n := tensor.FloatScalar(tensor.Float32, v.Float())
		if asWritten(n) != v.Float() {
			n = tensor.FloatScalar(tensor.Float64, v.Float())
		}
		return Const{tensor.FromScalar(n)}
	case v.IsNil():
		return None{}
	case kind == reflect.Interface:
		return v.Interface().(Literal)
	case kind == reflect.Pointer:
		return encodeLiteral(v.Elem())
	}
	elements := make(Array, v.Len())
	for i := range elements {
		elements[i] = encodeLiteral(v.Index(i))
	}
	return elements
}
