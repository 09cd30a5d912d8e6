// Package neon translates loops that are written in AVX instructions, on vectors of four lanes and
// virtual registers, into arm64 assembly. One description of a loop thus serves both architectures.
//
// An instruction means the same on both, with these exceptions:
//
//   - VMAXPS and VMINPS give NaN if either operand is NaN, and put -0 below 0.
//   - VCVTTPS2DQ gives the nearest int32 to a number that is out of range, and 0 for NaN.
//   - The unsigned bytes of VPMADDUBSW must be below 128.
//   - The mask of VMASKMOVPS must hold for the first lanes, and for at least one.
//   - The mask of VBLENDVPS must fill each lane with ones or with zeros, as a comparison does.
//
// An instruction that has no translation is an error.
package neon

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/ir"
)

// Translate returns the file's functions and read-only data as Go assembly for arm64.
func Translate(file *ir.File) ([]byte, error) {
	var out strings.Builder
	out.WriteString("#include \"textflag.h\"\n#include \"go_asm.h\"\n" + maskedMoves)
	constants := writeConstants(&out, file)
	for _, f := range file.Functions() {
		if err := writeFunction(&out, f, constants); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return []byte(out.String()), nil
}

// writeConstants joins the file's data in one symbol, so that one register reaches all of it.
// It returns the offset of each part.
func writeConstants(out *strings.Builder, file *ir.File) map[string]int {
	offsets, size := map[string]int{}, 0
	for _, section := range file.Sections {
		if global, ok := section.(*ir.Global); ok {
			offsets[global.Symbol.Name] = size
			fmt.Fprintf(out, "\n// %s\n", global.Symbol.Name)
			for _, d := range global.Data {
				fmt.Fprintf(out, "DATA constants<>+%d(SB)/%d, %s\n", size+d.Offset, d.Value.Bytes(), d.Value.Asm())
			}
			size += (global.Size + vectorBytes - 1) &^ (vectorBytes - 1)
		}
	}
	fmt.Fprintf(out, "\nGLOBL constants<>(SB), RODATA|NOPTR, $%d\n", size)
	return offsets
}

func writeFunction(out *strings.Builder, f *ir.Function, constants map[string]int) error {
	code, err := translate(f, constants)
	if err != nil {
		return err
	}
	code, names, err := allocate(code)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nTEXT ·%s(SB), $%d-%d\n", f.Name, f.FrameBytes(), f.ArgumentBytes())
	for _, in := range code {
		line, err := in.format(names)
		if err != nil {
			return err
		}
		out.WriteString(line + "\n")
	}
	return nil
}
