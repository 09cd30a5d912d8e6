package neon

import "fmt"

// A form is a vector instruction without its registers, which are in the order Rd, Rn and Rm.
type form struct {
	opcode, syntax string
	encoding       uint32
}

const (
	twoWords   = "v%v.4s, v%v.4s"
	threeWords = "v%v.4s, v%v.4s, v%v.4s"
	threeBytes = "v%v.16b, v%v.16b, v%v.16b"
	threePairs = "v%v.2d, v%v.2d, v%v.2d"
	byLane     = "v%v.4s, v%v.4s, v%v.s[0]"
	widening   = "v%v.4s, v%v.4h"
	narrowing  = "v%v.4h, v%v.4s"
)

// plain has the instructions that are one instruction here too, on the same operands.
var plain = map[string]form{
	"VADDPS":     {"fadd", threeWords, 0x4e20d400},
	"VSUBPS":     {"fsub", threeWords, 0x4ea0d400},
	"VMULPS":     {"fmul", threeWords, 0x6e20dc00},
	"VDIVPS":     {"fdiv", threeWords, 0x6e20fc00},
	"VMAXPS":     {"fmax", threeWords, 0x4e20f400},
	"VMINPS":     {"fmin", threeWords, 0x4ea0f400},
	"VSQRTPS":    {"fsqrt", twoWords, 0x6ea1f800},
	"VCVTDQ2PS":  {"scvtf", twoWords, 0x4e21d800},
	"VPADDD":     {"add", threeWords, 0x4ea08400},
	"VPSUBD":     {"sub", threeWords, 0x6ea08400},
	"VPMULLD":    {"mul", threeWords, 0x4ea09c00},
	"VPMINSD":    {"smin", threeWords, 0x4ea06c00},
	"VPMAXSD":    {"smax", threeWords, 0x4ea06400},
	"VCVTTPS2DQ": {"fcvtzs", twoWords, 0x4ea1b800},
	"VANDPS":     and,
	"VORPS":      {"orr", threeBytes, 0x4ea01c00},
	"VXORPS":     {"eor", threeBytes, 0x6e201c00},
	"VUNPCKLPS":  {"zip1", threeWords, 0x4e803800},
	"VUNPCKHPS":  {"zip2", threeWords, 0x4e807800},
	"VUNPCKLPD":  {"zip1", threePairs, 0x4ec03800},
	"VUNPCKHPD":  {"zip2", threePairs, 0x4ec07800},
}

// widenings read half a vector.
var widenings = map[string]form{
	"VCVTPH2PS": {"fcvtl", widening, 0x0e217800},
	"VPMOVZXWD": {"uxtl", widening, 0x2f10a400},
}

// roundings are in the order of x86's modes: to even, down, up and toward zero.
var roundings = [4]form{
	{"frintn", twoWords, 0x4e218800},
	{"frintm", twoWords, 0x4e219800},
	{"frintp", twoWords, 0x4ea18800},
	{"frintz", twoWords, 0x4ea19800},
}

var (
	zero           = form{"movi", "v%v.2d, #0x0", 0x6f00e400}
	longestShift   = form{"movi", "v%v.4s, #0x1f", 0x4f0007e0}
	leastUnsigned  = form{"umin", threeWords, 0x6ea06c00}
	negateIntegers = form{"neg", twoWords, 0x6ea0b800}
	shiftSigned    = form{"sshl", threeWords, 0x4ea04400}
	duplicate      = form{"dup", "v%v.4s, v%v.s[0]", 0x4e040400}
	negate         = form{"fneg", twoWords, 0x6ea0f800}
	and            = form{"and", threeBytes, 0x4e201c00}
	not            = form{"mvn", "v%v.16b, v%v.16b", 0x6e205800}
	insertWhere    = form{"bit", threeBytes, 0x6ea01c00}
	equal          = form{"fcmeq", threeWords, 0x4e20e400}
	greater        = form{"fcmgt", threeWords, 0x6ea0e400}
	greaterEqual   = form{"fcmge", threeWords, 0x6e20e400}
	swapHalves     = form{"ext", threeBytes + ", #8", 0x6e004000}
	swapNeighbours = form{"rev64", twoWords, 0x4ea00800}
	narrowFloats   = form{"fcvtn", narrowing, 0x0e216800}
	narrowIntegers = form{"xtn", narrowing, 0x0e612800}
)

// An accumulation takes a product into its destination. One factor may be a single lane.
type accumulation struct{ vectors, byLane form }

var (
	addProduct      = accumulation{form{"fmla", threeWords, 0x4e20cc00}, form{"fmla", byLane, 0x4f801000}}
	subtractProduct = accumulation{form{"fmls", threeWords, 0x4ea0cc00}, form{"fmls", byLane, 0x4f805000}}
)

// shifts give the instruction for each distance.
var shifts = map[string]func(n int) form{
	"VPSLLD": func(n int) form { return shift("shl", n, 0x4f005400, 32+n) },
	"VPSRLD": func(n int) form { return shift("ushr", n, 0x6f000400, 64-n) },
	"VPSRAD": func(n int) form { return shift("sshr", n, 0x4f000400, 64-n) },
}

func shift(opcode string, n int, encoding uint32, field int) form {
	return form{opcode, fmt.Sprintf("%s, #%d", twoWords, n), encoding | uint32(field)<<16}
}
