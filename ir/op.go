package ir

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// An OpDef is all that there is to know about an operator. Its attributes are the exported
// fields of the struct A, in snake case, or as a tag `attr:"name"` or `attr:"name,required"`
// says. A field is a bool, a number, a string, a [tensor.DType], a [types.Dim], a [Literal], or
// a slice of or pointer to one of them, which None leaves nil.
type OpDef[A any] struct {
	Name     string
	Doc      string
	Operands []string // A name that ends in "?" may be left out.
	Defaults A
	// Effect keeps an application in its place even if its result is not used.
	Effect bool

	// Relation gives the type of the result. If it is nil, the type is that of what Lower builds.
	Relation func(c *Checker, a A, args []*Value) types.Type

	// The next two let inference work backward, to an operand whose type nothing else decides.

	// NextOperand gives the type of the operand that follows args, of which there is at least one. It
	// returns nil if they and the attributes do not determine that type. What it builds is discarded.
	NextOperand func(b *Builder, a A, args []*Value) types.Type
	// KeepsType says that the result always has the type of the first operand.
	KeepsType bool

	// Lower builds the operator out of others. An operator without it is primitive: a scalar
	// operation, a kernel family, or one that the passes and the VM know by name.
	Lower  func(b *Builder, a A, args []*Value) *Value
	Scalar kernel.Op
	Family func(a A) kernel.Family
}

// NoAttrs is the attribute struct of an operator that has none.
type NoAttrs struct{}

// An Op is a registered operator, with its attributes' type.
type Op[A any] struct {
	*Operator
	def OpDef[A]
}

// An Operator is a registered operator, whatever its attributes' type.
type Operator struct {
	Name     string
	Doc      string
	Operands []string
	// Attrs holds each attribute with its default, which is nil if the attribute
	// is required.
	Attrs     Attrs
	Effect    bool
	Primitive bool
	KeepsType bool
	Scalar    kernel.Op

	// newInstance returns an instance with the default attributes, and a pointer
	// to them.
	newInstance func() (instance, reflect.Value)
	fields      []attrField
	defaults    reflect.Value
	plain       *Apply // With the default attributes, which most applications share.
}

// An instance is an operator with its attributes decoded.
type instance interface {
	operator() *Operator
	relate(c *Checker, args []*Value) types.Type
	require(c *Checker, args []*Value)
	nextOperand(b *Builder, args []*Value) types.Type
	lower(b *Builder, args []*Value) *Value
	family() kernel.Family
}

var (
	registryMu sync.RWMutex
	registry   = map[string]*Operator{}
)

// Define registers an operator. It panics if the name is taken.
func Define[A any](def OpDef[A]) *Op[A] {
	op := &Op[A]{def: def}
	op.Operator = &Operator{
		Name: def.Name, Doc: def.Doc, Operands: def.Operands,
		Effect: def.Effect, Primitive: def.Lower == nil, KeepsType: def.KeepsType, Scalar: def.Scalar,
		newInstance: func() (instance, reflect.Value) {
			i := &typedInstance[A]{op, op.def.Defaults}
			return i, reflect.ValueOf(&i.attrs)
		},
	}
	op.register()
	return op
}

// register adds o to the registry. It is not a part of [Define] because that is
// generic, and so is compiled again for each type of attributes.
func (o *Operator) register() {
	plain, attrs := o.newInstance()
	o.defaults = attrs.Elem()
	o.plain = &Apply{Name: o.Name, decoded: plain}
	o.fields = attrFields(o.defaults.Type())
	for _, f := range o.fields {
		attr := Attr{Name: f.name}
		if f.required {
			o.plain.decoded = nil
		} else {
			attr.Value = encodeLiteral(o.defaults.FieldByIndex(f.index))
		}
		o.Attrs = append(o.Attrs, attr)
	}
	registryMu.Lock()
	defer registryMu.Unlock()
	if registry[o.Name] != nil {
		panic("ir: operator " + o.Name + " is defined twice")
	}
	registry[o.Name] = o
}

// Operators returns every registered operator, in order of name.
func Operators() []*Operator {
	registryMu.RLock()
	defer registryMu.RUnlock()
	return slices.SortedFunc(maps.Values(registry), func(a, b *Operator) int { return strings.Compare(a.Name, b.Name) })
}

// Defaults returns the operator's default attributes, to be changed and passed to [Op.Call].
func (o *Op[A]) Defaults() A { return o.def.Defaults }

// Call applies the operator. The attributes are taken as they are, with no defaults filled in.
func (o *Op[A]) Call(b *Builder, a A, args ...*Value) *Value {
	return b.Apply(o.With(a), args...)
}

// With returns the operator with some attributes, which are taken as they are.
func (o *Op[A]) With(a A) *Apply {
	attrs := encodeAttrs(o.fields, reflect.ValueOf(a), o.defaults)
	if len(attrs) == 0 {
		return o.plain
	}
	return &Apply{o.Name, attrs, &typedInstance[A]{o, a}}
}

// Of applies the operator with its default attributes.
func (o *Op[A]) Of(b *Builder, args ...*Value) *Value {
	return b.Apply(o.plain, args...)
}

// Match returns the attributes of v, if it is a valid application of the operator.
func (o *Op[A]) Match(v *Value) (a A, ok bool) {
	if !o.Is(v) {
		return a, false
	}
	i, err := v.Expr.(*Apply).resolve()
	if err != nil {
		return a, false
	}
	return i.(*typedInstance[A]).attrs, true
}

// Is reports whether v applies the operator.
func (o *Operator) Is(v *Value) bool {
	e, ok := v.Expr.(*Apply)
	return ok && e.Name == o.Name
}

// Operator returns the operator that v validly applies, or nil.
func (v *Value) Operator() *Operator {
	if i := v.instance(); i != nil {
		return i.operator()
	}
	return nil
}

// Family returns the kernel family that v applies, or nil.
func (v *Value) Family() kernel.Family {
	if i := v.instance(); i != nil {
		return i.family()
	}
	return nil
}

func (v *Value) instance() instance {
	if e, ok := v.Expr.(*Apply); ok {
		if i, err := e.resolve(); err == nil {
			return i
		}
	}
	return nil
}

// Resolve finds the operator, and checks its attributes.
func (e *Apply) Resolve() (*Operator, error) {
	i, err := e.resolve()
	if err != nil {
		return nil, err
	}
	return i.operator(), nil
}

// resolve finds the operator and decodes its attributes. It caches the answer
// in e.
func (e *Apply) resolve() (instance, error) {
	if e.decoded != nil {
		return e.decoded, nil
	}
	registryMu.RLock()
	defer registryMu.RUnlock()
	op := registry[e.Name]
	if op == nil {
		return nil, fmt.Errorf("unknown operator %s%s", e.Name, spell.Hint(e.Name, maps.Keys(registry)))
	}
	i, attrs := op.newInstance()
	if err := decodeAttrs(e.Attrs, op.fields, attrs.Elem()); err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	e.decoded = i
	return i, nil
}

type typedInstance[A any] struct {
	op    *Op[A]
	attrs A
}

func (i *typedInstance[A]) operator() *Operator { return i.op.Operator }

func (i *typedInstance[A]) relate(c *Checker, args []*Value) types.Type {
	if i.op.def.Relation == nil {
		return c.typeOfLowering(i, args)
	}
	return i.op.def.Relation(c, i.attrs, args)
}

// require runs the operator's own relation, if it has one, for the sake of the
// conditions that it states.
func (i *typedInstance[A]) require(c *Checker, args []*Value) {
	if i.op.def.Relation != nil {
		i.op.def.Relation(c, i.attrs, args)
	}
}

func (i *typedInstance[A]) nextOperand(b *Builder, args []*Value) types.Type {
	if i.op.def.NextOperand == nil {
		return nil
	}
	return i.op.def.NextOperand(b, i.attrs, args)
}

func (i *typedInstance[A]) lower(b *Builder, args []*Value) *Value {
	return i.op.def.Lower(b, i.attrs, args)
}

func (i *typedInstance[A]) family() kernel.Family {
	if i.op.def.Family == nil {
		return nil
	}
	return i.op.def.Family(i.attrs)
}
