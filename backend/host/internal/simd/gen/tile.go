package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Neither avo nor Go's assembler knows the instructions of AMX. So the methods in this file write
// each by its name, which lets avo allocate the general registers in it, and [encodeTiles] then
// replaces the name by the bytes.

// A tmm is the number of one of the eight tile registers. The author of a loop allocates them.
type tmm = operand.U8

// tileOp writes an instruction. One operand may be in memory, at a base register and a displacement.
// For the rows of a tile, its index register holds their stride.
func (g *gen) tileOp(name string, operands ...operand.Op) {
	inputs := slices.DeleteFunc(slices.Clone(operands), func(o operand.Op) bool { return !operand.IsMem(o) })
	g.Instruction(&ir.Instruction{Opcode: name, Operands: operands, Inputs: inputs})
}

func (g *gen) loadTile(dst tmm, base, stride reg.Register, offset int) {
	g.tileOp("TILELOADD", at(base, offset).Idx(stride, 1), dst)
}

func (g *gen) storeTile(base, stride reg.Register, offset int, src tmm) {
	g.tileOp("TILESTORED", src, at(base, offset).Idx(stride, 1))
}

// multiplyTiles adds a * b to the sums, by the named instruction.
func (g *gen) multiplyTiles(name string, sums, a, b tmm) { g.tileOp(name, b, a, sums) }

// configureTiles gives the tile registers the shapes in a simd.tileConfig, unless they have them:
// to look costs a tenth of what it does to load.
//
// Every loop that uses tiles starts with this, and keeps nothing in them when it returns. Go never
// moves a goroutine to another thread while it runs assembly, so no caller has to lock its thread.
func (g *gen) configureTiles(config operand.Mem) {
	wanted, held := g.GP64(), g.GP64()
	g.LEAQ(config, wanted)
	g.LEAQ(g.AllocLocal(cacheLine), held)
	g.tileOp("STTILECFG", at(held, 0))
	differences := g.K()
	g.VPCMPD(operand.U8(notEqual), at(held, 0), g.copies(1, vec{at(wanted, 0)})[0], differences)
	g.KORTESTW(differences, differences)
	g.unless(g.JZ, func() { g.tileOp("LDTILECFG", at(wanted, 0)) })
}

// map0F38 is the number of that map of opcodes in a VEX prefix.
const map0F38 = 2

// The values of a VEX prefix's field pp.
const (
	noPrefix = iota
	prefix66
	prefixF3
	prefixF2
)

// tileOpcodes has the prefix and the opcode of each instruction, in the map 0F38.
var tileOpcodes = map[string][2]int{
	"LDTILECFG":   {noPrefix, 0x49},
	"STTILECFG":   {prefix66, 0x49},
	"TILERELEASE": {noPrefix, 0x49},
	"TILEZERO":    {prefixF2, 0x49},
	"TILELOADD":   {prefixF2, 0x4b},
	"TILELOADDT1": {prefix66, 0x4b},
	"TILESTORED":  {prefixF3, 0x4b},
	"TDPBF16PS":   {prefixF3, 0x5c},
	"TDPBSSD":     {prefixF2, 0x5e},
	"TDPBSUD":     {prefixF3, 0x5e},
	"TDPBUSD":     {prefix66, 0x5e},
	"TDPBUUD":     {noPrefix, 0x5e},
}

var (
	tileLine    = regexp.MustCompile(`(?m)^\t(\w*TILE\w+|TDP\w+) *(.*)$`)
	tileOperand = regexp.MustCompile(`\$0x0(\d)`)
	tileAddress = regexp.MustCompile(`(-?\d*)\((\w+)\)(?:\((\w+)\*1\))?`)
	// generalRegisters lists them by their numbers.
	generalRegisters = strings.Fields("AX CX DX BX SP BP SI DI R8 R9 R10 R11 R12 R13 R14 R15")
)

// encodeTiles replaces each instruction of AMX in some assembly by its bytes.
func encodeTiles(code []byte) []byte {
	return tileLine.ReplaceAllFunc(code, func(line []byte) []byte {
		parts := tileLine.FindStringSubmatch(string(line))
		var bytes []string
		for _, b := range encodeTileOp(parts[1], parts[2]) {
			bytes = append(bytes, fmt.Sprintf("BYTE $0x%02x", b&0xff))
		}
		return []byte("\t" + strings.Join(bytes, "; ") + " // " + strings.TrimSpace(parts[1]+" "+parts[2]))
	})
}

func encodeTileOp(name, operands string) []int {
	opcode, known := tileOpcodes[name]
	if !known {
		panic("unknown instruction " + name)
	}
	var tiles []int // From the destination back, which is the order of the fields reg, r/m and vvvv.
	for _, match := range slices.Backward(tileOperand.FindAllStringSubmatch(operands, -1)) {
		tiles = append(tiles, int(match[1][0]-'0'))
	}
	tiles = append(tiles, 0, 0, 0)
	vex := func(index, base int) []int {
		return []int{0xc4, ^(index>>3<<6|base>>3<<5)&0xe0 | map0F38, ^tiles[2]&15<<3 | opcode[0], opcode[1]}
	}
	address := tileAddress.FindStringSubmatch(operands)
	if address == nil {
		return append(vex(0, 0), 0xc0|tiles[0]<<3|tiles[1])
	}
	const withSIBAndDisp32, noIndex = 0x84, 4
	offset, _ := strconv.Atoi(address[1])
	base := slices.Index(generalRegisters, address[2])
	index := noIndex
	if address[3] != "" {
		index = slices.Index(generalRegisters, address[3])
	}
	return append(vex(index, base), withSIBAndDisp32|tiles[0]<<3, index&7<<3|base&7, offset, offset>>8, offset>>16, offset>>24)
}
