package parser

import (
	"regexp"
	"strings"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/parser/internal/syntax"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func (r *reader) types(nodes []syntax.Node) []types.Type { return mapNodes(nodes, r.typ) }

func (r *reader) typ(n syntax.Node) types.Type {
	parts := n.Children
	switch n.Kind {
	case syntax.Hole:
		return &types.Hole{}
	case syntax.TensorType:
		return types.Tensor{Shape: mapNodes(parts[0].Children, r.extent), DType: r.dtype(parts[1])}
	case syntax.TupleType:
		return append(types.Tuple{}, r.types(parts)...)
	case syntax.RefType:
		return types.Ref{Elem: r.typ(parts[1])}
	case syntax.FunctionType:
		defer r.typeParams.leave(r.typeParams.enter())
		params := r.bindTypeParams(&parts)
		return types.Function{TypeParams: params, Params: r.types(parts[0].Children), Result: r.typ(parts[1])}
	}
	return r.namedType(parts[0], r.types(parts[1:]))
}

func (r *reader) namedType(token syntax.Node, args []types.Type) types.Type {
	name := r.text(token)
	param, isParam := r.typeParams.visible[name]
	if !isParam && !dtypeLike.MatchString(name) {
		return types.Named{Name: name, Args: args}
	}
	if len(args) > 0 {
		r.errorf(token, "%s takes no type arguments", name)
	}
	if isParam {
		return param
	}
	return types.Tensor{DType: r.dtype(token)}
}

// dtypeLike matches the dtypes of Relay, whether or not they are supported.
var dtypeLike = regexp.MustCompile(`^(bool|(u?int|float)\d*|bfloat\d+)(x\d+)?$`)

func (r *reader) dtype(token syntax.Node) tensor.DType {
	dtype, err := tensor.ParseDType(strings.TrimSuffix(r.text(token), "x1"))
	if err != nil || dtype == 0 {
		r.errorf(token, "unsupported dtype %q%s", r.text(token), spell.Hint(r.text(token), dtypeNames))
	}
	return dtype
}

func dtypeNames(yield func(string) bool) {
	for d := tensor.Bool; d.Size() > 0; d++ {
		if !yield(d.String()) {
			return
		}
	}
}

// typeName reads the name that a type or a type parameter is being given.
func (r *reader) typeName(token syntax.Node) string {
	name := r.text(token)
	if dtypeLike.MatchString(name) {
		r.errorf(token, "%s is a dtype, and cannot name another type", name)
	}
	return name
}

// bindTypeParams takes the type parameters off the front of parts, if they have any.
func (r *reader) bindTypeParams(parts *[]syntax.Node) []*types.Param {
	list, _ := syntax.Cut(parts, syntax.TypeParams)
	seen := names{}
	return mapNodes(list.Children, func(token syntax.Node) *types.Param {
		param := &types.Param{Name: r.typeName(token)}
		r.define(seen, token, "type parameter ", param.Name)
		r.typeParams.bind(param.Name, param)
		return param
	})
}

func (r *reader) extent(n syntax.Node) types.Dim {
	d := r.dim(n)
	if value, ok := d.Const(); ok && value < 0 {
		r.errorf(n, "a dimension of a tensor cannot be negative; one that is not known is written ?")
	}
	return d
}
