package gen

import (
	"embed"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/tenon/tenon/tensor"
)

//go:embed cu/*.cu
var bodies embed.FS

// narrowLimit bounds the numbers of a kernel with 32-bit indices. It leaves room to add two.
const narrowLimit = 1 << 30

// A source is one step while it is being written.
type source struct {
	planner  *planner
	step     Step
	fields   strings.Builder // The pointers in the struct of parameters.
	scalars  []scalar
	divisors map[divisorKey]string
	head     strings.Builder
	wide     bool
}

// A scalar is a parameter that is an index, or a number that indices are divided by.
type scalar struct {
	name    string
	value   int
	divides bool
}

func (p *planner) begin(name string, threads int) *source {
	s := &source{planner: p, step: Step{Name: name, Threads: threads}, wide: p.Wide, divisors: map[divisorKey]string{}}
	s.printf("#define NAME tenon_%s", name)
	s.constant("THREADS", threads)
	return s
}

func (s *source) printf(format string, args ...any) {
	fmt.Fprintf(&s.head, format+"\n", args...)
}

// reach notes that an index may grow as large as n.
func (s *source) reach(n int) { s.wide = s.wide || max(n, -n) >= narrowLimit }

// constant writes a number into the text. It must come from a bounded set.
func (s *source) constant(name string, value int) {
	s.reach(value)
	s.printf("constexpr auto %s = %d;", name, value)
}

func (s *source) flag(name string, value bool) { s.printf("constexpr bool %s = %t;", name, value) }

// param passes a number at launch, and returns the expression for it.
func (s *source) param(name string, value int) string {
	s.reach(value)
	s.scalars = append(s.scalars, scalar{name: name, value: value})
	return "p." + name
}

// divisor is like param, for a number that indices are divided by.
func (s *source) divisor(name string, value int) string {
	s.reach(value)
	s.scalars = append(s.scalars, scalar{name: name, value: max(value, 1), divides: true})
	return "p." + name
}

func (s *source) pointer(name string, d tensor.DType, to Pointer) {
	fmt.Fprintf(&s.fields, "  %v* %s;\n", d, name)
	s.step.Pointers = append(s.step.Pointers, to)
}

// end completes the source with the named bodies, and adds the step to the plan.
func (s *source) end(blocks int, names ...string) {
	s.reach(blocks * s.step.Threads)
	width := 32
	if s.wide {
		width = 64
	}
	var text strings.Builder
	text.WriteString(body("prelude") + body("scalar"))
	fmt.Fprintf(&text, "typedef int%d idx;\ntypedef uint%[1]d uidx;\n\nstruct Params {\n%s", width, &s.fields)
	for _, p := range s.scalars {
		if p.divides {
			fmt.Fprintf(&text, "  Divisor%d %s;\n", width, p.name)
		} else {
			fmt.Fprintf(&text, "  idx %s;\n", p.name)
		}
		s.step.Scalars = p.append(s.step.Scalars, s.wide)
	}
	text.WriteString("};\n\n" + s.head.String() + "\n")
	for _, name := range names {
		text.WriteString(body(name))
	}
	s.step.Name = "tenon_" + s.step.Name
	s.step.Source = text.String()
	s.step.Blocks = blocks
	s.planner.plan.Steps = append(s.planner.plan.Steps, s.step)
}

// append encodes p as the prelude lays it out.
func (p scalar) append(b []byte, wide bool) []byte {
	if wide {
		return binary.LittleEndian.AppendUint64(b, uint64(p.value))
	}
	b = binary.LittleEndian.AppendUint32(b, uint32(p.value))
	if !p.divides {
		return b
	}
	n := uint64(p.value)
	shift := bits.Len64(n - 1)
	b = binary.LittleEndian.AppendUint32(b, uint32((1<<shift-n)<<32/n+1))
	return binary.LittleEndian.AppendUint32(b, uint32(shift))
}

func body(name string) string {
	text, err := bodies.ReadFile("cu/" + name + ".cu")
	if err != nil {
		panic(err) // The names are constants of this package.
	}
	return string(text) + "\n"
}
