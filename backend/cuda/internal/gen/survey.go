package gen

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A Method is a way to compute a product. The zero Method leaves the choice to the cost model.
type Method struct {
	// Tiling counts if its Parts is not 0, and only for floats that are summed in float32.
	Tiling Tiling
	// Algorithm, unless it is 0, asks for cuBLASLt, and counts from 1 through the algorithms that it proposes.
	Algorithm int
}

func (m Method) String() string {
	if m.Algorithm > 0 {
		return fmt.Sprint(LibraryProduct, " ", m.Algorithm)
	}
	return m.Tiling.String()
}

// libraryAlgorithms is the number of the library's proposals that are candidates.
const libraryAlgorithms = 3

// A Survey lists the ways to compute one call.
type Survey struct {
	// Problem is the same for calls that are best computed alike. Their rows are rounded up to a power of
	// two, so that what is measured at one length of a sequence serves the lengths around it.
	Problem string
	// Methods begins with the library's, and goes on from the tiling that is expected to be fastest.
	// It is empty if there is nothing to choose.
	Methods []Method
}

// NewSurvey surveys a call that has been checked and broadcast.
func NewSurvey(k *kernel.Kernel, c kernel.Call, o Options) Survey {
	var survey Survey
	switch k.Family.(type) {
	case kernel.MatMul, kernel.Conv:
		if check(k) == nil && c.Result.Len() > 0 && computed(k.Value) == tensor.Float32 {
			implementations.Bind(&planner{Options: o, kernel: k, call: c, survey: &survey}, k)
		}
	}
	return survey
}

// surveyProduct fills in the planner's survey, in place of its plan.
func (p *planner) surveyProduct(m product, size productSize) {
	rows := 1 << bits.Len(uint(size.m-1))
	p.survey.Problem = fmt.Sprintf("%v %dx%dx%dx%d", p.kernel, size.batches, rows, size.n, size.k)
	if m.transposed() {
		p.survey.Problem += " transposed"
	}

	if _, ok := p.planLibrary(m, size); ok && size.isLarge() && p.allows(LibraryProduct, true) && p.Library() != 0 {
		for i := range libraryAlgorithms {
			p.survey.Methods = append(p.survey.Methods, Method{Algorithm: 1 + i})
		}
	}

	candidates := Tilings
	if p.hasTensorCores() && p.allows(p.mmaPath(), size.fillsFragments()) {
		candidates = MMATilings(p.kernel.Operands[0])
		// The plain kernels can win only where tensor cores would be mostly idle.
		if size.m < 16 {
			candidates = slices.Concat(candidates, Tilings)
		}
	}
	costs := map[Tiling]float64{}
	var tilings []Tiling
	for t, cost := range size.cuts(candidates, p.Processors, p.mostParts()) {
		if t.Parts == max(ceilDiv(size.k, t.part(size.k)), 1) { // Otherwise it is the same as one with fewer parts.
			costs[t] = cost
			tilings = append(tilings, t)
		}
	}
	slices.SortStableFunc(tilings, func(a, b Tiling) int { return cmp.Compare(costs[a], costs[b]) })
	for _, t := range tilings {
		p.survey.Methods = append(p.survey.Methods, Method{Tiling: t})
	}
}
