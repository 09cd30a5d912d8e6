package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/passes/internal/verify"
)

const arenaElements = 24

// A model generates a program and, beside it, runs every path of the program element by element.
type model struct {
	*rapid.T
	text    strings.Builder
	tensors []modelTensor // Those in scope.
	count   int
	paths   [][arenaElements]int // For each path to here, the allocation that last wrote each element.
	faulty  bool
}

type modelTensor struct {
	name       string
	allocation int
	rows       int
	elements   []int
	// A view is only read or only written, which keeps the rule about siblings out of the model.
	readable, writable bool
}

func (m *model) pick(low, high int) int { return rapid.IntRange(low, high).Draw(m.T, "") }

func (m *model) allocate() {
	m.count++
	t := modelTensor{name: fmt.Sprintf("%%t%d", m.count), allocation: m.count, rows: 1, readable: true, writable: true}
	length := m.pick(1, 12)
	first := m.pick(0, arenaElements-length)
	for i := range length {
		t.elements = append(t.elements, first+i)
	}
	fmt.Fprintf(&m.text, "let %s = memory.alloc_tensor(%%s, %d, [1, %d]);\n", t.name, 4*first, length)
	m.tensors = append(m.tensors, t)
}

func (m *model) view(of modelTensor) {
	rows, columns, rowStride, stride := m.pick(1, 3), m.pick(1, 3), m.pick(-4, 4), m.pick(1, 2)
	offset, writable := m.pick(0, len(of.elements)-1), m.pick(0, 1) == 0
	m.count++
	t := modelTensor{name: fmt.Sprintf("%%v%d", m.count), allocation: of.allocation, rows: rows, readable: !writable, writable: writable}
	for i := range rows * columns {
		at := offset + i/columns*rowStride + i%columns*stride
		if at < 0 || at >= len(of.elements) || writable && slices.Contains(t.elements, of.elements[at]) {
			return
		}
		t.elements = append(t.elements, of.elements[at])
	}
	fmt.Fprintf(&m.text, "let %s = memory.view(%s, %d, [%d, %d], [%d, %d]);\n", t.name, of.name, offset, rows, columns, rowStride, stride)
	m.tensors = append(m.tensors, t)
}

func (m *model) write(t modelTensor) {
	fmt.Fprintf(&m.text, "vm.invoke(@negate2, (memory.view(1f, 0, [%d, %d], [0, 0]),), (%s,));\n", t.rows, len(t.elements)/t.rows, t.name)
	for i := range m.paths {
		for _, element := range t.elements {
			m.paths[i][element] = t.allocation
		}
	}
}

// read makes a fault only now and then, so that long programs are valid too.
func (m *model) read(t modelTensor) {
	faulty := slices.ContainsFunc(m.paths, func(path [arenaElements]int) bool {
		return slices.ContainsFunc(t.elements, func(element int) bool { return path[element] != t.allocation })
	})
	if !faulty || !m.faulty && m.pick(0, 7) == 7 {
		m.faulty = m.faulty || faulty
		fmt.Fprintf(&m.text, "device.outfeed(%s);\n", t.name)
	}
}

func (m *model) block(depth int) {
	scope := len(m.tensors)
	m.allocate()
	for range m.pick(2, 30>>depth) {
		switch t, action := m.tensors[m.pick(0, len(m.tensors)-1)], m.pick(0, 9); {
		case action < 3 && t.readable:
			m.read(t)
		case action < 6 && t.writable:
			m.write(t)
		case action < 8 && t.readable && t.writable:
			m.view(t)
		case action == 8:
			m.allocate()
		case action == 9 && depth < 2 && len(m.paths) < 64:
			m.branch(depth)
		}
	}
	m.tensors = m.tensors[:scope]
	m.text.WriteString("()\n")
}

func (m *model) branch(depth int) {
	before := slices.Clone(m.paths)
	m.text.WriteString("if (%c) {\n")
	m.block(depth + 1)
	before, m.paths = m.paths, before
	m.text.WriteString("} else {\n")
	m.block(depth + 1)
	m.text.WriteString("};\n")
	m.paths = append(m.paths, before...)
}

func TestAgreesWithRunningEveryPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{T: t, paths: make([][arenaElements]int, 1)}
		fmt.Fprintf(&m.text, "def @main(%%c: bool) {\nlet %%s = memory.alloc_storage(%d, 64);\n", 4*arenaElements)
		m.block(0)
		text := m.text.String() + "}\n"
		_, err := verify.Module(typed(t, text), verify.Options{})
		require.Equal(t, m.faulty, err != nil, "%v\n%s", err, text)
	})
}
