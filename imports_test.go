package tenon_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/tenon/tenon"

// layers lists the module's folders from the top down. A package may import those of its own line,
// and of the lines below. A folder stands for all that is in it, unless that has a line of its own.
var layers = [][]string{
	{"cmd", "examples", "bench", "internal/testing", "internal/tools"},
	{"cli"},
	{"internal/planview", "text", "vision"},
	{"."},
	{"internal/variants"},
	{"internal/admission", "internal/random", "internal/resident"},
	{"onnx"},
	{"prelude"},
	{"parser"},
	{"passes"},
	{"vm"},
	{"collective", "internal/armsym"},
	{"backend", "internal/selftest"},
	{"internal/codec", "internal/fused", "internal/states", "internal/groupsize", "internal/metadata"},
	{"ops/comm"},
	{"ops/memory"},
	{"ops"},
	{"internal/devicename"},
	{"ir"},
	{"kernel", "internal/backing", "internal/precision"},
	{"types"},
	{"tensor"},
	{"packing", "tokenizer"},
	{"internal"}, // Small helpers, which know nothing of tensors or programs.
}

// layerOf returns the line of the longest folder that holds a package, or -1 if there is none.
func layerOf(pkg string) int {
	for folder := pkg; ; folder = path.Dir(folder) {
		for line, folders := range layers {
			if slices.Contains(folders, folder) {
				return line
			}
		}
		if path.Dir(folder) == "." {
			return -1
		}
	}
}

// importsOf returns the packages of this module that a file imports.
func importsOf(t *testing.T, file string) []string {
	t.Helper()
	syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
	require.NoError(t, err)
	var imports []string
	for _, spec := range syntax.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		require.NoError(t, err)
		if rest, ours := strings.CutPrefix(imported+"/", modulePath+"/"); ours {
			imports = append(imports, path.Clean(rest))
		}
	}
	return imports
}

// The test reads every file but the tests, whatever its build constraints.
func TestImportsPointDown(t *testing.T) {
	checked := 0
	err := fs.WalkDir(os.DirFS("."), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || file == "build"):
			return fs.SkipDir
		case !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		for _, imported := range importsOf(t, file) {
			line := layerOf(path.Dir(file))
			require.NotEqual(t, -1, line, "%s is in no layer", file)
			assert.LessOrEqual(t, line, layerOf(imported), "%s imports %s, which is not below it", file, imported)
			checked++
		}
		return nil
	})
	require.NoError(t, err)
	assert.Positive(t, checked)
}
