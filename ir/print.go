package ir

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/lexicon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Print writes m as canonical, self-contained Relay text, which parses back to the same module.
// It prints the types that are written in m, never the inferred ones. If m holds something that
// text cannot say, such as a use of a value that is out of scope, Print writes all that it can
// and then reports that.
func (m *Module) Print(w io.Writer) error {
	p := printer{out: bufio.NewWriter(w), constructors: map[string]bool{}, indices: map[*tensor.Tensor]int{}}
	for _, t := range m.Types {
		p.separate()
		p.dataType(t)
	}
	for _, d := range m.Defs {
		p.separate()
		p.def(d)
	}
	p.metadata()
	return cmp.Or(p.out.Flush(), p.fault)
}

// String returns the text that [Module.Print] writes.
func (m *Module) String() string {
	var text strings.Builder
	_ = m.Print(&text) // The text of a broken module is what its reader needs to see.
	return text.String()
}

type printer struct {
	out *bufio.Writer
	// fault reports the first construct that Relay text cannot express.
	fault   error
	started bool
	depth   int

	constructors map[string]bool
	names        *namer
	uses         map[*Value]int

	constants  []*tensor.Tensor
	indices    map[*tensor.Tensor]int // Places in constants.
	unresolved bool                   // A [Meta] has been printed.
}

// indentation is as deep as lines go, which keeps the text linear in the dimOperand of the module.
var indentation = strings.Repeat("  ", 40)

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		_, _ = p.out.WriteString(text) // Flush reports the first failure.
	}
}

func (p *printer) failf(format string, args ...any) {
	if p.fault == nil {
		p.fault = fmt.Errorf(format, args...)
	}
}

func (p *printer) newline() { p.write("\n", indentation[:min(2*p.depth, len(indentation))]) }

func (p *printer) separate() {
	if p.started {
		p.write("\n")
	}
	p.started = true
}

// commas prints items with commas between them. The list already holds length
// items, so a comma comes first unless length is 0.
func commas[T any](p *printer, length int, items []T, each func(T)) {
	for i, item := range items {
		if length+i > 0 {
			p.write(", ")
		}
		each(item)
	}
}

func (p *printer) typ(t types.Type) { p.write(t.String()) }

func (p *printer) typeParams(params []*types.Param) {
	if len(params) > 0 {
		p.write("[")
		commas(p, 0, params, func(t *types.Param) { p.typ(t) })
		p.write("]")
	}
}

func (p *printer) dataType(t *DataType) {
	if t.Extern {
		p.write("extern ")
	}
	p.write("type ", t.Name)
	p.typeParams(t.Params)
	if len(t.Variants) == 0 {
		p.write("\n")
		return
	}
	p.write(" {\n")
	for _, variant := range t.Variants {
		p.constructors[variant.Name] = true
		p.write("  ", variant.Name)
		if len(variant.Fields) > 0 {
			p.write("(")
			commas(p, 0, variant.Fields, p.typ)
			p.write(")")
		}
		p.write(",\n")
	}
	p.write("}\n")
}

func (p *printer) def(d *Def) {
	p.names = newNamer()
	p.uses = map[*Value]int{}
	for v := range d.Fn.Body.Uses() {
		if v.Name == "" && !v.IsAtom() {
			p.uses[v]++
		}
	}
	p.write("def ", withSigil("@", d.Name))
	p.function(d.Fn)
	p.write("\n")
}

func (p *printer) function(f *Function) {
	defer p.names.leave(p.names.enter())
	p.typeParams(f.TypeParams)
	p.names.bindAll(f.Params)
	p.write("(")
	commas(p, 0, f.Params, p.param)
	commas(p, len(f.Params), f.Attrs, p.attr)
	p.write(") ")
	if f.Result != nil {
		p.write("-> ", f.Result.String(), " ")
	}
	p.block(f.Body)
}

func (p *printer) param(v *Value) {
	p.local(v)
	if e, _ := v.Expr.(Param); len(e.Attrs) > 0 {
		p.write(" {")
		commas(p, 0, e.Attrs, p.attr)
		p.write("}")
	}
	p.annotation(v)
}

func (p *printer) annotation(v *Value) {
	if v.Annotation != nil {
		p.write(": ", v.Annotation.String())
	}
}

func (p *printer) block(b *Block) {
	defer p.names.leave(p.names.enter())
	p.write("{")
	p.depth++
	bindings := b.Bindings
	inPlace := p.endsInPlace(b)
	if inPlace {
		bindings = bindings[:len(bindings)-1]
	}
	for _, v := range bindings {
		p.newline()
		p.binding(v)
		p.write(";")
	}
	p.newline()
	if inPlace {
		p.expr(b.Result)
	} else {
		p.operand(b.Result)
	}
	p.depth--
	p.newline()
	p.write("}")
}

// endsInPlace reports whether the last binding of b can be printed as the
// block's result, with no let. It can if it is that result, and has no name, no
// annotation and no other use.
func (p *printer) endsInPlace(b *Block) bool {
	v := b.Result
	_, alias := v.Expr.(Alias)
	return len(b.Bindings) > 0 && b.Bindings[len(b.Bindings)-1] == v &&
		v.Name == "" && v.Annotation == nil && p.uses[v] == 1 && !alias
}

// binding prints one binding. A nameless value that is used becomes "let %0 =
// ...". Relay's graph binding, "%0 = ...", would not do, because it is
// evaluated where it is first needed and not where it is written.
func (p *printer) binding(v *Value) {
	if v.Name == "" && v.Annotation == nil && p.uses[v] == 0 {
		p.expr(v)
		return
	}
	name := p.names.choose(v)
	p.write("let ", name)
	p.annotation(v)
	p.write(" = ")
	if _, recursive := v.Expr.(*Function); recursive {
		p.names.bind(v, name)
		p.expr(v)
	} else {
		p.expr(v)
		p.names.bind(v, name)
	}
}

func (p *printer) expr(v *Value) {
	switch e := v.Expr.(type) {
	case Alias:
		p.operand(v.Args[0])
	case *Apply:
		p.apply(e, v.Args)
	case Call:
		p.operand(v.Args[0])
		p.arguments(v.Args[1:], e.Attrs, p.operand)
	case Project:
		p.project(v.Args[0], "."+strconv.Itoa(e.Index))
	case NewRef:
		p.write("ref")
		p.arguments(v.Args, nil, p.operand)
	case ReadRef:
		p.write("ref_read")
		p.arguments(v.Args, nil, p.operand)
	case WriteRef:
		p.write("ref_write")
		p.arguments(v.Args, nil, p.operand)
	case *If:
		p.write("if (")
		p.operand(v.Args[0])
		p.write(") ")
		p.block(e.Then)
		p.write(" else ")
		p.block(e.Else)
	case *Match:
		p.match(e, v.Args[0])
	case *Loop:
		p.write("for (", e.Index.String(), " < ", e.Count.String(), ") ")
		p.block(e.Body)
	case *Function:
		p.write("fn ")
		p.function(e)
	default:
		p.failf("a block binds a %T, which is no binding", e)
		p.operand(v)
	}
}

func (p *printer) apply(e *Apply, args []*Value) {
	if p.constructors[e.Name] || lexicon.IsConstructor(e.Name) {
		p.write(strconv.Quote(e.Name))
	} else {
		p.write(word(e.Name))
	}
	if lexicon.TakesDims(e.Name) {
		p.arguments(args, e.Attrs, p.dimOperand)
	} else {
		p.arguments(args, e.Attrs, p.operand)
	}
}

func (p *printer) arguments(args []*Value, attrs Attrs, each func(*Value)) {
	p.write("(")
	commas(p, 0, args, each)
	commas(p, len(args), attrs, p.attr)
	p.write(")")
}

func (p *printer) project(tuple *Value, field string) {
	_, isTuple := tuple.Expr.(Tuple)
	if tuple.IsAtom() && !isTuple || p.names.taken[p.names.of[tuple]+field] {
		// Without parentheses, the field would read as a part of the number or
		// the name before it.
		p.write("(")
		p.operand(tuple)
		p.write(")")
	} else {
		p.operand(tuple)
	}
	p.write(field)
}

func (p *printer) match(e *Match, subject *Value) {
	p.write("match")
	if e.Partial {
		p.write("?")
	}
	p.write(" (")
	p.operand(subject)
	p.write(") {")
	p.depth++
	for _, arm := range e.Arms {
		scope := p.names.enter()
		p.names.bindAll(arm.Pattern.Vars())
		p.newline()
		p.pattern(arm.Pattern)
		p.write(" => ")
		p.block(arm.Body)
		p.write(",")
		p.names.leave(scope)
	}
	p.depth--
	p.newline()
	p.write("}")
}

func (p *printer) pattern(pattern *Pattern) {
	switch {
	case pattern.Var != nil:
		p.param(pattern.Var)
	case pattern.Tuple || len(pattern.Fields) > 0:
		p.write(pattern.Constructor, "(")
		commas(p, 0, pattern.Fields, p.pattern)
		if pattern.Tuple && len(pattern.Fields) == 1 {
			p.write(",")
		}
		p.write(")")
	default:
		p.write(cmp.Or(pattern.Constructor, "_"))
	}
}

func (p *printer) local(v *Value) {
	name, ok := p.names.of[v]
	if !ok {
		name = withSigil("%", v.Name+" (out of scope)")
		p.failf("%s is used", name)
	}
	p.write(name)
}

func (p *printer) operand(v *Value) {
	switch e := v.Expr.(type) {
	case Const:
		p.constant(e.Tensor, "")
	case Global:
		p.literal(e)
	case Meta:
		p.literal(e)
	case Constructor:
		p.write(e.Name)
	case Tuple:
		p.write("(")
		commas(p, 0, v.Args, p.operand)
		if len(v.Args) == 1 {
			p.write(",")
		}
		p.write(")")
	case Dim, List:
		p.failf("only memory.* takes a dimension or a list as an operand")
		p.dimOperand(v)
	default:
		p.local(v)
	}
}

// dimOperand prints an operand in a place where a bare integer is a dimension.
func (p *printer) dimOperand(v *Value) {
	switch e := v.Expr.(type) {
	case Const:
		p.literal(e)
	case Dim:
		p.literal(e)
	case List:
		p.write("[")
		commas(p, 0, v.Args, p.dimOperand)
		p.write("]")
	default:
		p.operand(v)
	}
}
