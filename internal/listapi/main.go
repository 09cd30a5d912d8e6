// Listapi prints the exported API of packages, one promise to a line, so that a change is
// incompatible just when a line disappears. Its arguments are patterns, as for "go list".
// It leaves out commands and internal packages.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	lines, err := list(os.Args[1:]...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(lines, "\n"))
}

func list(patterns ...string) ([]string, error) {
	const format = "{{.Name}} {{.ImportPath}} {{with .Module}}{{.Path}}{{end}} {{.Export}}"
	command := exec.Command("go", append([]string{"list", "-export", "-f", format}, patterns...)...)
	command.Stderr = os.Stderr
	packages, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var lines []string
	for line := range strings.Lines(string(packages)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		if len(fields) < 4 || fields[0] == "main" || slices.Contains(strings.Split(fields[1], "/"), "internal") {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(fields[3]) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(fields[1])
		if err != nil {
			return nil, err
		}
		lines = append(lines, describe(pkg, fields[2])...)
	}
	return lines, nil
}

// A lister collects the lines of one package.
type lister struct {
	pkg    *types.Package
	module string
	lines  []string
}

func describe(pkg *types.Package, module string) []string {
	l := &lister{pkg: pkg, module: module}
	l.add("package %s", pkg.Name())
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch o := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			l.add("const %s %s = %s", name, l.spell(o.Type()), o.Val().ExactString())
		case *types.Var:
			l.add("var %s %s", name, l.spell(o.Type()))
		case *types.Func:
			l.add("func %s%s", name, l.signature(o.Signature()))
		case *types.TypeName:
			l.typeName(o)
		}
	}
	return l.lines
}

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, l.path(l.pkg)+": "+fmt.Sprintf(format, args...))
}

// path returns the path of p, within the module if it is there.
func (l *lister) path(p *types.Package) string {
	if p.Path() == l.module {
		return p.Name()
	}
	return strings.TrimPrefix(p.Path(), l.module+"/")
}

func (l *lister) typeName(o *types.TypeName) {
	name, t := o.Name(), types.Unalias(o.Type())
	if o.IsAlias() {
		l.add("type %s = %s", name, l.spell(t))
	}
	named, ok := t.(*types.Named)
	if !ok {
		return
	}
	head := name + l.parameters(named.TypeParams())
	switch u := named.Underlying().(type) {
	case *types.Struct:
		l.add("type %s struct", head)
		for field := range u.Fields() {
			if field.Exported() {
				l.add("field %s.%s %s", name, field.Name(), l.spell(field.Type()))
			}
		}
	case *types.Interface:
		l.add("type %s %s", head, l.demands(u))
	default:
		l.add("type %s %s", head, l.spell(u))
	}
	if types.Comparable(named) && !types.IsInterface(named) {
		l.add("comparable %s", name)
	}
	for _, method := range methods(named) {
		l.add("method %s.%s%s", name, method.Name(), l.signature(method.Signature()))
	}
	for _, method := range methods(types.NewPointer(named)) {
		if !slices.Contains(methods(named), method) {
			l.add("method (*%s).%s%s", name, method.Name(), l.signature(method.Signature()))
		}
	}
}

// demands spells all that an interface asks of other packages' types, since asking more breaks them.
func (l *lister) demands(t *types.Interface) string {
	if !t.IsMethodSet() {
		return l.spell(t)
	}
	var names []string
	for method := range t.Methods() {
		if !method.Exported() {
			return "sealed interface"
		}
		names = append(names, method.Name())
	}
	return "interface{" + strings.Join(names, "; ") + "}"
}

func methods(t types.Type) (exported []*types.Func) {
	for selection := range types.NewMethodSet(t).Methods() {
		if method, ok := selection.Obj().(*types.Func); ok && method.Exported() {
			exported = append(exported, method)
		}
	}
	return exported
}

func (l *lister) signature(s *types.Signature) string {
	return l.parameters(s.TypeParams()) + strings.TrimPrefix(l.spell(s), "func")
}

func (l *lister) parameters(list *types.TypeParamList) string {
	var parameters []string
	for p := range list.TypeParams() {
		parameters = append(parameters, l.spell(p)+" "+l.spell(p.Constraint()))
	}
	if parameters == nil {
		return ""
	}
	return "[" + strings.Join(parameters, ", ") + "]"
}

func (l *lister) spell(t types.Type) string {
	return types.TypeString(anonymous(t), func(p *types.Package) string {
		if p == l.pkg {
			return ""
		}
		return l.path(p)
	})
}

// anonymous drops the names of a function's parameters and results, which promise nothing.
func anonymous(t types.Type) types.Type {
	s, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", anonymous(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
}
