package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hidden is an importer that has only one internal package.
type hidden struct{ pkg *types.Package }

func (h hidden) Import(string) (*types.Package, error) { return h.pkg, nil }

func check(t *testing.T, path, source string, importer types.Importer) *types.Package {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	require.NoError(t, err)
	pkg, err := (&types.Config{Importer: importer}).Check(path, files, []*ast.File{file}, nil)
	require.NoError(t, err)
	return pkg
}

// record lists package kernel, whose declarations may use the type Plan of an internal package.
func record(t *testing.T, declarations string) ([]string, error) {
	t.Helper()
	plan := check(t, "m/internal/plan", "package plan; type Plan struct{ Steps []Plan }", nil)
	source := `package kernel; import "m/internal/plan"; var _ plan.Plan;` + declarations
	return describe([]*types.Package{check(t, "m/kernel", source, hidden{plan})}, "m")
}

func TestTheRecordHoldsOnlyPromises(t *testing.T) {
	lines, err := record(t, `
		type Checker interface{ Fail() }
		type Family interface{ Traits() }
		type Op int
		const (Add Op = 7; Name = "add")
		type Plan = plan.Plan
		type Tile struct{ Rows int }`)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"kernel: package kernel",
		"kernel: const Add Op",
		"kernel: type Checker interface, which only Tenon implements",
		"kernel: method Checker.Fail()",
		"kernel: type Family interface{Traits}, which users implement",
		"kernel: method Family.Traits()",
		`kernel: const Name untyped string = "add"`,
		"kernel: type Op int",
		"kernel: type Plan struct",
		"kernel: field Plan.Steps []Plan",
		"kernel: type Tile struct",
		"kernel: field Tile.Rows int",
	}, lines)
}

func TestWhatCannotBePromisedIsAnError(t *testing.T) {
	_, err := record(t, "type Novel interface{ Do() }; func Make() plan.Plan { return plan.Plan{} }")
	require.ErrorContains(t, err, "whether users implement kernel.Novel")
	require.ErrorContains(t, err, "mentions internal/plan.Plan, which users cannot name")
}
