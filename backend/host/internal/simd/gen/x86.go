package main

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// upperRegister matches the vector registers that only AVX-512 has. The allocator takes them
// when it runs out of the others.
var upperRegister = regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`)

func (l isa) compileX86(file *ir.File) ([]byte, error) {
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	file.Includes = append(file.Includes, "go_asm.h") // For the offsets of the arguments.
	code, err := printer.NewGoAsm(printer.Config{}).Print(file)
	if err != nil {
		return nil, err
	}
	if at := upperRegister.FindIndex(code); at != nil && l.registers == 16 {
		function, _, _ := bytes.Cut(code[bytes.LastIndex(code[:at[0]], []byte("TEXT")):], []byte("("))
		return nil, fmt.Errorf("%s needs more than %d vector registers", function, l.registers)
	}
	_, code, _ = bytes.Cut(code, []byte("\n\n")) // Drop avo's own header.
	return encodeTiles(code), nil
}
