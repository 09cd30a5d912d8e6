package parser

import (
	"bytes"
	"errors"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/syntax"
	"github.com/tenon/tenon/types"
)

// version is the only one that the pragma may name.
const version = "0.0.5"

// Parse returns the module that text describes, which keeps no reference to text. The path only
// labels spans. Each fault found is an [*ir.Error], and they are joined by [errors.Join].
func Parse(path string, text []byte) (*ir.Module, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	r := reader{source: &ir.Source{Path: path}, module: &ir.Module{}, variants: map[string]ir.Variant{}}
	parts, err := syntax.Parse(r.source, text)
	if err != nil {
		return nil, err
	}
	if last := len(parts) - 1; last >= 0 && parts[last].Kind == syntax.Metadata {
		if r.metadata, err = readMetadata(r.span(parts[last]), text[parts[last].End:]); err != nil {
			return nil, err
		}
		parts = parts[:last]
	}
	r.definitions(parts)
	if len(r.errs) > 0 {
		return nil, errors.Join(r.errs...)
	}
	return r.module, nil
}

// A reader turns a syntax tree into a module. After an error it carries on with a stand-in, to
// find the others.
type reader struct {
	source   *ir.Source
	metadata *metadata // Nil if the text has no such section.
	module   *ir.Module
	errs     []error

	variants   map[string]ir.Variant
	typeParams scope[string, *types.Param]
	body
}

func (r *reader) text(token syntax.Node) string { return r.source.Text[token.Start:token.End] }

func (r *reader) span(n syntax.Node) ir.Span {
	return ir.Span{Source: r.source, Line: n.Line, Column: n.Column}
}

func (r *reader) errorf(n syntax.Node, format string, args ...any) {
	r.errorAt(r.span(n), format, args...)
}

func (r *reader) errorAt(at ir.Span, format string, args ...any) {
	if !r.tooManyErrors() {
		r.errs = append(r.errs, at.Errorf(format, args...))
	}
}

// tooManyErrors reports whether any further error would be dropped.
func (r *reader) tooManyErrors() bool { return len(r.errs) >= syntax.MaxErrors }

// names is the set of names that a group has defined so far, such as the
// parameters of one function. [reader.define] uses it to report a duplicate.
type names map[string]bool

func (r *reader) define(seen names, at syntax.Node, what, name string) {
	if seen[name] {
		r.errorf(at, "%s%s is defined twice", what, name)
	}
	seen[name] = true
}

func (r *reader) definitions(parts []syntax.Node) {
	if pragma, ok := syntax.Cut(&parts, syntax.Pragma); ok {
		if r.text(pragma.Children[0]) != "version" || r.word(pragma.Children[1]) != version {
			r.errorf(pragma, "the only pragma is #[version = %q]", version)
		}
	}
	typeNames := names{}
	constructors := names{}
	globals := names{}
	for _, part := range parts { // Types come first, so that any function can use their constructors.
		if part.Kind == syntax.DataType {
			r.module.Types = append(r.module.Types, r.dataType(part, typeNames, constructors))
		}
	}
	for _, part := range parts {
		if part.Kind == syntax.DataType {
			continue
		}
		def := &ir.Def{Name: ir.Main, Span: r.span(part)}
		r.body = body{}
		if part.Kind == syntax.Def {
			def.Name = r.variableName(part.Children[0])
			r.define(globals, part.Children[0], "@", def.Name)
			def.Fn = r.function(part.Children[1])
		} else {
			def.Fn = &ir.Function{}
			r.open, r.freeVars = def.Fn, names{}
			def.Fn.Body = r.block(part)
		}
		r.arrange(def.Fn)
		r.module.Defs = append(r.module.Defs, def)
	}
}

func (r *reader) dataType(n syntax.Node, typeNames, constructors names) *ir.DataType {
	defer r.typeParams.leave(r.typeParams.enter())
	parts := n.Children
	_, extern := syntax.Cut(&parts, syntax.Extern)
	name, _ := syntax.Cut(&parts, syntax.Name)
	t := &ir.DataType{Name: r.typeName(name), Extern: extern, Params: r.bindTypeParams(&parts), Span: r.span(n)}
	r.define(typeNames, name, "type ", t.Name)
	for _, part := range parts {
		variant := ir.Variant{Name: r.text(part.Children[0]), Span: r.span(part)}
		if len(part.Children) > 1 {
			variant.Fields = r.types(part.Children[1].Children)
		}
		r.define(constructors, part, "constructor ", variant.Name)
		r.variants[variant.Name] = variant
		t.Variants = append(t.Variants, variant)
	}
	return t
}

func (r *reader) function(n syntax.Node) *ir.Function {
	defer r.typeParams.leave(r.typeParams.enter())
	defer r.locals.leave(r.locals.enter())
	parts := n.Children
	f := &ir.Function{TypeParams: r.bindTypeParams(&parts)}
	params, attrs := splitAttrs(parts[0].Children)
	seen := names{}
	for _, param := range params {
		f.Params = append(f.Params, r.param(param, seen))
	}
	f.Attrs = r.attrs(attrs)
	if len(parts) > 2 {
		f.Result = r.typ(parts[1])
	}
	f.Body = r.block(parts[len(parts)-1])
	return f
}

// variable reads the declaration of a local, without binding it.
func (r *reader) variable(n syntax.Node) (name localName, attrs ir.Attrs, annotation types.Type) {
	parts := n.Children[1:]
	if braces, ok := syntax.Cut(&parts, syntax.Braces); ok {
		attrs = r.attrs(braces.Children)
	}
	if len(parts) > 0 {
		annotation = r.typ(parts[0])
	}
	return r.localName(n.Children[0]), attrs, annotation
}

// param declares and binds one of a group of parameters.
func (r *reader) param(n syntax.Node, group names) *ir.Value {
	name, attrs, annotation := r.variable(n)
	r.define(group, n, "", name.String())
	v := &ir.Value{Name: name.kept(), Expr: ir.Param{Attrs: attrs}, Annotation: annotation, Span: r.span(n)}
	r.locals.bind(name, local{value: v})
	return v
}

// word returns a token's text, less its quotes if it has any.
func (r *reader) word(token syntax.Node) string {
	text := r.text(token)
	if !strings.ContainsAny(text[:1], `"'`) {
		return text
	}
	unquoted, ok := unquote(text[1 : len(text)-1])
	if !ok {
		r.errorf(token, "bad escape in %.40s", text)
	}
	return unquoted
}

// variableName returns the name of a local or a global, less its sigil.
func (r *reader) variableName(token syntax.Node) string {
	token.Start++
	return r.word(token)
}
