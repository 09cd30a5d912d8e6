package neon

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/arch/arm64/arm64asm"
)

const vectorBytes = 16

// A register is a virtual one. Among the operands of an instruction, it is read.
type register struct {
	vector bool
	number int
}

// These mark the operand that an instruction writes, or reads and then writes.
type (
	written register
	updated register
)

// stackPointer is the one register that is not allocated.
var stackPointer = register{number: -1}

// An instruction is one line of arm64 assembly: a label, a jump, or an operation on registers.
type instruction struct {
	label, target string
	opcode        string
	// syntax formats the operands, with each register as its number. An instruction that has an
	// encoding is in Arm's own syntax, and any other in Go's.
	syntax   string
	operands []any
	encoding uint32 // Has zeros for the registers.
	flags    bool   // A jump depends on it.
}

// registers returns the registers that in reads, and the one that it writes, if any.
func (in *instruction) registers() (reads, writes []register) {
	for _, operand := range in.operands {
		switch r := operand.(type) {
		case register:
			if r != stackPointer {
				reads = append(reads, r)
			}
		case written:
			writes = append(writes, register(r))
		case updated:
			reads, writes = append(reads, register(r)), append(writes, register(r))
		}
	}
	return reads, writes
}

// isCopy reports whether in only copies one register to another.
func (in *instruction) isCopy() bool {
	return in.opcode == "VMOV" || in.opcode == "MOVD" && in.syntax == copyWord
}

const (
	copyVector = "V%v.B16, V%v.B16"
	copyWord   = "R%v, R%v"
)

// format returns in as a line of Go assembly, given the number of each register.
//
// Go's assembler lacks most vector arithmetic, so that is written as a word with its meaning in a
// comment. A disassembler must read the same meaning in the word.
func (in *instruction) format(numbers map[register]int) (string, error) {
	switch {
	case in.label != "":
		return "\n" + in.label + ":", nil
	case in.target != "":
		return "\t" + in.opcode + " " + in.target, nil
	case in.syntax == "":
		return "\t" + in.opcode, nil
	}
	operands := make([]any, len(in.operands))
	for i, operand := range in.operands {
		operands[i] = resolve(operand, numbers)
	}
	text := in.opcode + " " + fmt.Sprintf(in.syntax, operands...)
	if in.encoding == 0 {
		return "\t" + text, nil
	}
	word := in.encoding
	for i, number := range operands {
		word |= uint32(number.(int)) << []int{0, 5, 16}[i]
	}
	if in.syntax != dotBytes {
		decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, word))
		if err != nil {
			return "", fmt.Errorf("%#08x was meant as %q: %w", word, text, err)
		}
		if meaning := arm64asm.GNUSyntax(decoded); meaning != text {
			return "", fmt.Errorf("%#08x was meant as %q, but is %q", word, text, meaning)
		}
	}
	return fmt.Sprintf("\tWORD $%#08x // %s", word, text), nil
}

func resolve(operand any, numbers map[register]int) any {
	switch r := operand.(type) {
	case register:
		if r == stackPointer {
			return "SP"
		}
		return numbers[r]
	case written:
		return numbers[register(r)]
	case updated:
		return numbers[register(r)]
	}
	return operand
}
