package cuda

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/selftest"
	"github.com/tenon/tenon/kernel"
)

// plain names no fast path, so forcing it turns them all off.
const plain gen.FastPath = "plain"

// A claim is a kind of code that a plan relies on: see proof.go. It is either a step of a family's plan, or a scalar
// operation in an epilogue.
type claim struct {
	family string
	path   gen.FastPath
	step   string
	op     kernel.Op
	dtypes string // Of the operands.
}

func (c claim) String() string {
	if c.step == "" {
		return fmt.Sprintf("%v(%s)", c.op, c.dtypes)
	}
	return fmt.Sprintf("%s/%s(%s)", c.family, strings.TrimPrefix(c.step, "tenon_"), c.dtypes)
}

// claimsOf returns those of a kernel's plan.
func claimsOf(k *kernel.Kernel, plan gen.Plan) (claims []claim) {
	if len(plan.Steps) == 0 {
		return nil
	}
	traits := k.Family.Traits()
	dtypes := strings.Trim(fmt.Sprintf("%v", k.Operands[:traits.Operands]), "[]")
	paths := plan.FastPaths
	if len(paths) == 0 {
		paths = []gen.FastPath{plain}
	}
	for _, path := range paths {
		for _, step := range plan.Steps {
			claims = append(claims, claim{family: traits.Name, path: path, step: step.Name, dtypes: dtypes})
		}
	}
	for _, node := range k.Epilogue {
		if node.Op.Arity() > 0 {
			last := k.Epilogue[node.Args[node.Op.Arity()-1]]
			claims = append(claims, claim{family: kernel.Map{}.Traits().Name, path: plain, op: node.Op, dtypes: last.DType.String()})
		}
	}
	return claims
}

var allCases = sync.OnceValue(selftest.Cases)

// casesFor picks the cases of the self-test that prove a claim: the first and the largest of those that make it. If none
// does, it takes those that differ only in their dtypes, and failing that, any of the family that take the same path.
func casesFor(c claim, options gen.Options) []selftest.Case {
	var exact, anyDTypes, anyStep []selftest.Case
	for _, candidate := range allCases() {
		if candidate.Kernel.Family.Traits().Name != c.family || c.step == "" && !applies(candidate.Kernel, c.op) {
			continue
		}
		plan, err := gen.New(candidate.Kernel, candidate.Call, options)
		if err != nil {
			continue
		}
		claims := claimsOf(candidate.Kernel, plan)
		samePath := func(other claim) bool { return other.path == c.path && other.family == c.family && other.op == c.op }
		switch {
		case slices.Contains(claims, c):
			exact = append(exact, candidate)
		case slices.ContainsFunc(claims, func(other claim) bool { return samePath(other) && other.step == c.step }):
			anyDTypes = append(anyDTypes, candidate)
		case slices.ContainsFunc(claims, samePath):
			anyStep = append(anyStep, candidate)
		}
	}
	for _, cases := range [][]selftest.Case{exact, anyDTypes, anyStep} {
		switch {
		case len(cases) == 0:
		case c.step == "" || len(cases) == 1: // The first case of a scalar operation has all its edges.
			return cases[:1]
		default:
			return []selftest.Case{cases[0], slices.MaxFunc(cases[1:], func(a, b selftest.Case) int { return cmp.Compare(size(a), size(b)) })}
		}
	}
	return nil
}

func applies(k *kernel.Kernel, op kernel.Op) bool {
	return slices.ContainsFunc(k.Epilogue, func(node kernel.Node) bool { return node.Op == op })
}

// size returns the elements in all of a case's operands and its result.
func size(c selftest.Case) int {
	n := c.Call.Result.Len()
	for _, operand := range c.Call.Operands {
		n += operand.Len()
	}
	return n
}
