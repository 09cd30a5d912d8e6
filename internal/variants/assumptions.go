package variants

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A program compiles an ONNX model again when an input is outside the domain of its variants. A
// module that is printed as text cannot do that. So it says what its domain is, and it refuses an
// input from outside.

// attrAssumes is the attribute of @main that lists what the module takes for granted of its inputs.
const attrAssumes = "assumes"

// stateAssumptions writes the domain of a variant of an ONNX model into its module. The optional
// inputs are those of the model that have defaults.
func (v *Variant) stateAssumptions(optional []Port) error {
	main := v.module.Def(ir.Main)
	sentences := append(v.assumptions(), v.keptDefaults(optional)...)
	if main == nil || len(sentences) == 0 {
		return nil
	}
	var list ir.Array
	for _, sentence := range sentences {
		list = append(list, ir.Text(sentence))
	}
	main.Fn.Attrs = main.Fn.Attrs.With(attrAssumes, list)
	if v.stored != nil {
		return nil // It is lowered already, and so can take no more operators.
	}
	return v.checkKnownValues(main.Fn)
}

// assumptions says what d asks of the inputs, beyond what the model does.
func (d *domain) assumptions() []string {
	var sentences []string
	for _, name := range slices.Sorted(maps.Keys(d.known.Shapes)) {
		if value := d.known.Values[name]; value != nil {
			sentences = append(sentences, fmt.Sprintf("input %s has the shape %v and the value %s", name, types.Ints(value.Shape()...), elementsOf(value)))
		} else {
			sentences = append(sentences, fmt.Sprintf("input %s has the shape %v", name, types.Ints(d.known.Shapes[name]...)))
		}
	}
	for _, label := range slices.Sorted(maps.Keys(d.signature.axes)) {
		first := d.signature.axes[label]
		if slices.ContainsFunc(d.signature.repeats, func(r repeat) bool { return r.first == first }) {
			sentences = append(sentences, fmt.Sprintf("all axes labelled %s have one extent", label))
		}
	}
	for _, natural := range d.assumed {
		sentences = append(sentences, fmt.Sprintf("%v >= 0", natural))
	}
	return sentences
}

// keptDefaults says in one sentence, or in none, which optional inputs d has made constants of. Old
// models list every weight as such an input, so only the first few are named.
func (d *domain) keptDefaults(optional []Port) []string {
	const mostNames = 8
	var names []string
	for _, port := range optional {
		if !slices.ContainsFunc(d.signature.inputs, func(input Port) bool { return input.Name == port.Name }) {
			names = append(names, port.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if len(names) > mostNames {
		names = append(names[:mostNames], fmt.Sprintf("and %d more", len(names)-mostNames))
	}
	return []string{"these inputs keep their defaults: " + strings.Join(names, ", ")}
}

func elementsOf(t *tensor.Tensor) string {
	elements := make([]string, t.Len())
	for i := range elements {
		if t.DType().IsFloat() {
			elements[i] = fmt.Sprint(t.At(i).Float())
		} else {
			elements[i] = fmt.Sprint(t.At(i).Int())
		}
	}
	return fmt.Sprint(elements)
}

// checkKnownValues makes main refuse any other value of an input that the importer took as a constant.
// The other assumptions need nothing more, since types and the importer's own checks enforce them.
func (v *Variant) checkKnownValues(main *ir.Function) error {
	checks, err := ir.Build(v.module, func(b *ir.Builder) *ir.Value {
		for _, param := range main.Params {
			value := v.known.Values[param.Name]
			if value == nil {
				continue
			}
			b.Span = param.Span
			differs := ops.Converted(b, ops.NotEqual.Of(b, param, ir.NewConst(value)), tensor.Int64)
			differences := b.Apply(&ir.Apply{Name: "sum"}, differs)
			reason := fmt.Sprintf("this text assumes that input %s is %s, but some of its elements differ", param.Name, elementsOf(value))
			b.Equal(b.Bind(differences), types.Int(0), reason)
		}
		return ir.NewTuple()
	})
	if err != nil {
		return err
	}
	main.Body.Bindings = append(checks.Bindings, main.Body.Bindings...)
	return nil
}
