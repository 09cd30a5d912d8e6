// Listapi prints the exported API of packages, one promise to a line, so that a change is
// incompatible just when a line disappears. Its arguments are patterns, as for "go list".
// It leaves out commands and internal packages.
//
// It also leaves out what is no promise: the value of a numeric constant, that a struct has only
// the listed fields, and where an alias's type is declared. policy.go has the choices that the
// types alone do not settle.
package main

import (
	"errors"
	"fmt"
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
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
	var public []*types.Package
	var module string
	for line := range strings.Lines(string(packages)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 4)
		if len(fields) < 4 || fields[0] == "main" || isInternal(fields[1]) {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(fields[3]) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(fields[1])
		if err != nil {
			return nil, err
		}
		public = append(public, pkg)
		module = fields[2]
	}
	return describe(public, module)
}

// A lister collects the lines of the record, one package after another.
type lister struct {
	module  string
	aliases map[string]*types.TypeName // The public name of each internal type that has one.
	pkg     *types.Package             // The package that is being listed.
	lines   []string
	errs    []error
}

func describe(packages []*types.Package, module string) ([]string, error) {
	l := &lister{module: module, aliases: map[string]*types.TypeName{}}
	for _, pkg := range packages {
		l.findAliases(pkg)
	}
	for _, pkg := range packages {
		l.listPackage(pkg)
	}
	return l.lines, errors.Join(l.errs...)
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// findAliases records the names that pkg gives to internal types. If two packages name one type,
// the later stands, so that the root's name for it is spelt as an alias of the other.
func (l *lister) findAliases(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		alias, ok := pkg.Scope().Lookup(name).(*types.TypeName)
		if !ok || !alias.Exported() || !alias.IsAlias() {
			continue
		}
		named, ok := types.Unalias(alias.Type()).(*types.Named)
		if ok && named.Obj().Pkg() != nil && isInternal(named.Obj().Pkg().Path()) {
			l.aliases[l.path(named.Obj().Pkg())+"."+named.Obj().Name()] = alias
		}
	}
}

func (l *lister) listPackage(pkg *types.Package) {
	l.pkg = pkg
	l.add("package %s", pkg.Name())
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch o := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			l.constant(o)
		case *types.Var:
			l.add("var %s %s", name, l.spell(o.Type()))
		case *types.Func:
			l.add("func %s%s", name, l.signature(o.Signature()))
		case *types.TypeName:
			l.typeName(o)
		}
	}
}

// constant lists a constant. A string keeps its value, since programs and files spell it out.
func (l *lister) constant(c *types.Const) {
	if c.Val().Kind() == constant.String {
		l.add("const %s %s = %s", c.Name(), l.spell(c.Type()), c.Val().ExactString())
		return
	}
	l.add("const %s %s", c.Name(), l.spell(c.Type()))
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
	if o.IsAlias() && l.spell(t) != name {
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
		l.add("type %s %s", head, l.demands(name, u))
	default:
		l.add("type %s %s", head, l.spell(u))
	}
	if keys[l.path(l.pkg)+"."+name] && types.Comparable(named) {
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

// demands spells what an interface asks of other packages' types. If users implement it, that is
// the whole list of its methods, since one more would break their types.
func (l *lister) demands(name string, t *types.Interface) string {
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
	qualified := l.path(l.pkg) + "." + name
	byUsers, listed := implementedByUsers[qualified]
	if !listed {
		l.errs = append(l.errs, fmt.Errorf("say in policy.go whether users implement %s", qualified))
	}
	if !byUsers {
		return "interface, which only Tenon implements"
	}
	return "interface{" + strings.Join(names, "; ") + "}, which users implement"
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

// internalName matches the name of a type in an internal package.
var internalName = regexp.MustCompile(`(?:[\w/]+/)?internal/[\w/]+\.\w+`)

// spell writes a type as the package that is being listed would, with public names for internal types.
func (l *lister) spell(t types.Type) string {
	return internalName.ReplaceAllStringFunc(types.TypeString(anonymous(t), l.qualifier), func(name string) string {
		alias := l.aliases[name]
		switch {
		case alias == nil:
			l.errs = append(l.errs, fmt.Errorf("the API of %s mentions %s, which users cannot name", l.pkg.Path(), name))
			return name
		case alias.Pkg() == l.pkg:
			return alias.Name()
		}
		return l.path(alias.Pkg()) + "." + alias.Name()
	})
}

func (l *lister) qualifier(p *types.Package) string {
	if p == l.pkg {
		return ""
	}
	return l.path(p)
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
