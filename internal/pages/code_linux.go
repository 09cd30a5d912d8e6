package pages

import (
	"debug/elf"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readOnlySegments returns the parts of the program's file that are mapped and never written, not even by the loader.
func readOnlySegments() (segments [][]byte) {
	// These keys of the auxiliary vector give the address and the number of the program's headers.
	const atPHDR, atPHNUM = 3, 5
	vector, _ := unix.Auxv() // Without one, there are no headers.
	values := map[uintptr]uintptr{}
	for _, pair := range vector {
		values[pair[0]] = pair[1]
	}
	address := values[atPHDR]
	table := *(*unsafe.Pointer)(unsafe.Pointer(&address))
	var tableAt uint64 // Where the file puts the table, whose own header comes before those of the segments.
	for _, header := range unsafe.Slice((*elf.Prog64)(table), values[atPHNUM]) {
		kind, writable := elf.ProgType(header.Type), elf.ProgFlag(header.Flags)&elf.PF_W != 0
		switch {
		case kind == elf.PT_PHDR:
			tableAt = header.Vaddr
		case kind == elf.PT_LOAD && !writable && tableAt != 0:
			segments = append(segments, unsafe.Slice((*byte)(unsafe.Add(table, header.Vaddr-tableAt)), header.Filesz))
		}
	}
	return segments
}
