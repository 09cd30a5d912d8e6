package variants

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// portsOf returns the inputs that feed a parameter of @main. A tensor has one, of the same name. A
// tuple has one for each tensor in it, named by its path: "state.0", "state.1.0". It reports false if
// the parameter has another type, or if it has neither been inferred nor annotated.
func portsOf(param *ir.Value) ([]Port, bool) {
	return appendLeaves(nil, param.Name, typeOf(param))
}

func typeOf(param *ir.Value) types.Type { return cmp.Or(param.Type, param.Annotation) }

func appendLeaves(ports []Port, path string, t types.Type) ([]Port, bool) {
	switch t := t.(type) {
	case types.Tensor:
		return append(ports, Port{Name: path, Type: t}), true
	case types.Tuple:
		for i, field := range t {
			var ok bool
			ports, ok = appendLeaves(ports, path+"."+strconv.Itoa(i), field)
			if !ok {
				return nil, false
			}
		}
		return ports, true
	}
	return nil, false
}

// bindWeights turns the parameters of @main that are named in weights into constants, and returns how
// many weights it has used. If a weight is a leaf of a tuple, each other leaf becomes a parameter.
func bindWeights(m *ir.Module, weights Values) (used int) {
	main := m.Def(ir.Main)
	if main == nil || len(weights) == 0 {
		return 0
	}
	var params, bound []*ir.Value
	bind := func(param, value *ir.Value) {
		param.Expr = ir.Alias{}
		param.Args = []*ir.Value{value}
		bound = append(bound, param)
	}
	for _, param := range main.Fn.Params {
		ports, _ := portsOf(param)
		if t := weights[param.Name]; t != nil {
			if len(ports) == 1 {
				t = ports[0].reshaped(t)
			}
			bind(param, ir.NewConst(t))
			used++
			continue
		}
		if !slices.ContainsFunc(ports, func(p Port) bool { return weights[p.Name] != nil }) {
			params = append(params, param)
			continue
		}
		leaves := make([]*ir.Value, len(ports))
		for i, port := range ports {
			if t := weights[port.Name]; t != nil {
				leaves[i] = ir.NewConst(port.reshaped(t))
				used++
				continue
			}
			leaves[i] = ir.NewParam(port.Name, port.Type)
			leaves[i].Span = param.Span
			params = append(params, leaves[i])
		}
		tuple, _ := memory.Rebuild(typeOf(param), leaves) // There is a leaf for each tensor of the type.
		bind(param, tuple)
	}
	main.Fn.Params = params
	main.Fn.Body.Bindings = slices.Insert(main.Fn.Body.Bindings, 0, bound...)
	return used
}
