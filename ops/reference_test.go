package ops_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	_ "github.com/tenon/tenon/ops/memory"
)

var update = flag.Bool("update", false, "rewrite docs/operators.md")

const referencePath = "../docs/operators.md"

const preamble = `# Operators

<!-- Generated from the registry by "go generate ./ops". Do not edit. -->

An attribute is shown with its default, or in bold if it has none. A dtype of ` + "`\"\"`" + ` is unset: the operator
then uses its operand's, or asks for one. An operand marked ? may be left out. A negative axis counts from the
end, and an extent may be symbolic.

A tensor has at most 32 axes. One operator makes at most 16,384 parts: the sections of a split, or the product of
the strides of a transposed convolution.
`

type section struct{ title, introduction string }

var (
	scalars = section{"Scalar operators",
		"These primitives apply to each element. Their operands broadcast as in NumPy, and have one dtype."}
	tensors = section{"Tensor operators", "Each decomposes into primitives, and has the type of its decomposition."}
	network = section{"Networks and images",
		"A layout names each axis by a letter, as layout_transform does, and out_layout defaults to the " +
			"data's. With ceil_mode, a pool rounds the number of its windows up, and keeps even one that starts after the data. " +
			"The mean of a window outside the data is 0, and its maximum is the lowest finite value."}
	dynamic = section{"Shapes from data", "These take sizes as operands, and ignore the attributes that stand for them. " +
		"An operand that is not known when the program is compiled starts a new region of memory."}
	primitives = section{"Other primitives",
		"Views, shapes, placement, and the families of package kernel, which defines their meaning."}
	groups = section{"Collectives", "Every rank of a group takes part in these: see [collectives.md](collectives.md). " +
		"`ranks=0` stands for the size of the group that the program is compiled for."}
	dialects = section{"Memory and execution", "The lowering passes write these, and a program may be written in them by hand."}
)

// operators returns those of the product.
func operators() []*ir.Operator {
	return slices.DeleteFunc(ir.Operators(), func(op *ir.Operator) bool { return strings.HasPrefix(op.Name, "test.") })
}

func sectionOf(op *ir.Operator) section {
	switch prefix, _, dotted := strings.Cut(op.Name, "."); {
	case op.Scalar != 0:
		return scalars
	case prefix == "nn" || prefix == "image":
		return network
	case prefix == "collective":
		return groups
	case prefix == "dyn":
		return dynamic
	case !dotted && !op.Primitive:
		return tensors
	case !dotted || slices.Contains([]string{"kernel", "shape", "tensor", "view"}, prefix):
		return primitives
	}
	return dialects
}

func reference() string {
	var page strings.Builder
	page.WriteString(preamble)
	for _, s := range []section{scalars, tensors, network, dynamic, groups, primitives, dialects} {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Operator | Attributes | Result |\n|---|---|---|\n", s.title, s.introduction)
		for _, op := range operators() {
			if sectionOf(op) == s {
				page.WriteString(row(op))
			}
		}
	}
	return page.String()
}

var markdown = strings.NewReplacer("*", `\*`, "|", `\|`, "<", `\<`)

func row(op *ir.Operator) string {
	attrs := make([]string, len(op.Attrs))
	for i, a := range op.Attrs {
		if attrs[i] = "**`" + a.Name + "`**"; a.Value != nil {
			attrs[i] = "`" + a.String() + "`"
		}
	}
	return fmt.Sprintf("| `%s(%s)` | %s | %s |\n",
		op.Name, strings.Join(op.Operands, ", "), strings.Join(attrs, " "), markdown.Replace(op.Doc))
}

func TestReferenceIsCurrent(t *testing.T) {
	for _, op := range operators() {
		require.NotEmpty(t, op.Doc, op.Name)
	}
	if *update {
		require.NoError(t, os.WriteFile(referencePath, []byte(reference()), 0o644))
	}
	page, err := os.ReadFile(referencePath)
	require.NoError(t, err)
	require.Empty(t, cmp.Diff(reference(), strings.ReplaceAll(string(page), "\r\n", "\n")), `run "go generate ./ops"`)
}
