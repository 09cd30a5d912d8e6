package neon

import "fmt"

// A form is a vector instruction without its registers, which are in the order Rd, Rn and Rm.
type form struct {
	opcode, syntax string
	encoding       uint32
}

const (
	twoWords      = "v%v.4s, v%v.4s"
	threeWords    = "v%v.4s, v%v.4s, v%v.4s"
	threeBytes    = "v%v.16b, v%v.16b, v%v.16b"
	threeHalves   = "v%v.8h, v%v.8h, v%v.8h"
	threePairs    = "v%v.2d, v%v.2d, v%v.2d"
	byLane        = "v%v.4s, v%v.4s, v%v.s[0]"
	widening      = "v%v.4s, v%v.4h"
	wideningBytes = "v%v.8h, v%v.8b"
	dotBytes      = "v%v.4s, v%v.16b, v%v.16b"
	twoHalves     = "v%v.8h, v%v.8h"
	narrowing     = "v%v.4h, v%v.4s"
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
	"VPADDW":     {"add", threeHalves, 0x4e608400},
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

// A resizing goes between a vector and narrower elements in memory, in one step or two.
type resizing struct {
	move  string // The load or the store.
	steps []form
}

var (
	widenUnsigned = form{"uxtl", widening, 0x2f10a400}
	widenings     = map[string]resizing{
		"VCVTPH2PS": {"FMOVD", []form{{"fcvtl", widening, 0x0e217800}}},
		"VPMOVZXWD": {"FMOVD", []form{widenUnsigned}},
		"VPMOVZXBD": {"FMOVS", []form{{"uxtl", wideningBytes, 0x2f08a400}, widenUnsigned}},
		"VPMOVSXBD": {"FMOVS", []form{{"sxtl", wideningBytes, 0x0f08a400}, {"sxtl", widening, 0x0f10a400}}},
	}
	narrowings = map[string]resizing{
		"VPMOVDW": {"FMOVD", []form{narrowIntegers}},
		"VPMOVDB": {"FMOVS", []form{narrowIntegers, {"xtn", "v%v.8b, v%v.8h", 0x0e212800}}},
	}
)

// These multiply and add the parts of words.
var (
	multiplyLow       = form{"smull", "v%v.4s, v%v.4h, v%v.4h", 0x0e60c000}
	multiplyHigh      = form{"smull2", "v%v.4s, v%v.8h, v%v.8h", 0x4e60c000}
	addPairs          = form{"addp", threeWords, 0x4ea0bc00}
	multiplyLowBytes  = form{"smull", "v%v.8h, v%v.8b, v%v.8b", 0x0e20c000}
	multiplyHighBytes = form{"smull2", "v%v.8h, v%v.16b, v%v.16b", 0x4e20c000}
	addPairsOfHalves  = form{"addp", threeHalves, 0x4e60bc00}
	addBytes          = form{"saddlp", "v%v.8h, v%v.16b", 0x4e202800}
	addHalves         = form{"saddlp", "v%v.4s, v%v.8h", 0x4e602800}
)

// dots add four products of bytes to each word. They are extensions, and newer than the disassembler.
var dots = map[string]form{
	"VPDPBSSD": {"sdot", dotBytes, 0x4e809400},
	"VPDPBUSD": {"usdot", dotBytes, 0x4e809c00},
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
	"VPSLLD": func(n int) form { return shift("shl", twoWords, n, 0x4f005400, 32+n) },
	"VPSRLD": func(n int) form { return shift("ushr", twoWords, n, 0x6f000400, 64-n) },
	"VPSRAD": func(n int) form { return shift("sshr", twoWords, n, 0x4f000400, 64-n) },
	"VPSLLW": func(n int) form { return shift("shl", twoHalves, n, 0x4f005400, 16+n) },
	"VPSRLW": func(n int) form { return shift("ushr", twoHalves, n, 0x6f000400, 32-n) },
	"VPSRAW": func(n int) form { return shift("sshr", twoHalves, n, 0x4f000400, 32-n) },
}

func shift(opcode, registers string, n int, encoding uint32, field int) form {
	return form{opcode, fmt.Sprintf("%s, #%d", registers, n), encoding | uint32(field)<<16}
}
