package parser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/ndarray"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/syntax"
	"github.com/tenon/tenon/tensor"
)

// metadata is the section that ends a text: a graph of TVM's objects, and their tensors.
type metadata struct {
	Root   int        `json:"root"`
	Nodes  []metaNode `json:"nodes"`
	Arrays [][]byte   `json:"b64ndarrays"`

	tables  map[string][]int       // The nodes that meta[key][i] names.
	tensors map[int]*tensor.Tensor // Those of Arrays that have been read.
	budget  int                    // How many more nodes may be expanded.
}

// A metaNode is one object. Node 0 is null.
type metaNode struct {
	TypeKey string            `json:"type_key"`
	Keys    []string          `json:"keys"`
	Data    []int             `json:"data"`
	Attrs   map[string]string `json:"attrs"`
	Text    string            `json:"repr_str"`
	Bytes   []byte            `json:"repr_b64"`
}

// readMetadata reads the JSON that follows the marker at the given place.
func readMetadata(at ir.Span, text []byte) (*metadata, error) {
	// Nodes are shared, so a small section could describe a vast literal. The
	// budget bounds the work by the size of the text, and is far more than real
	// files need.
	m := &metadata{tables: map[string][]int{}, tensors: map[int]*tensor.Tensor{}, budget: 1<<20 + len(at.Source.Text)}
	err := json.Unmarshal(text, m)
	if bad := (*json.SyntaxError)(nil); errors.As(err, &bad) {
		line := int(at.Line) + bytes.Count(text[:bad.Offset], []byte("\n"))
		return nil, at.Errorf("the metadata is not JSON: on line %d, %w", line, err)
	}
	if err == nil {
		err = m.index()
	}
	if err != nil {
		return nil, at.Errorf("bad metadata: %w", err)
	}
	return m, nil
}

func (m *metadata) index() error {
	root, err := m.node(m.Root)
	if err != nil {
		return err
	}
	keys, arrays, err := m.entries(root)
	if err != nil {
		return err
	}
	for i, key := range keys {
		array, err := m.node(arrays[i])
		if err != nil {
			return err
		}
		m.tables[key] = array.Data
	}
	return nil
}

func (m *metadata) node(index int) (metaNode, error) {
	if index < 0 || index >= len(m.Nodes) {
		return metaNode{}, fmt.Errorf("there is no node %d", index)
	}
	return m.Nodes[index], nil
}

// entries returns the keys of a map, which must be strings, and the node that each leads to.
func (m *metadata) entries(n metaNode) (keys []string, values []int, err error) {
	if len(n.Keys) == len(n.Data) {
		return n.Keys, n.Data, nil
	}
	if len(n.Keys) > 0 || len(n.Data)%2 != 0 {
		return nil, nil, errors.New("a map's keys and values do not pair up")
	}
	for i := 0; i < len(n.Data); i += 2 {
		key, err := m.node(n.Data[i])
		if err != nil {
			return nil, nil, err
		}
		keys, values = append(keys, key.text()), append(values, n.Data[i+1])
	}
	return keys, values, nil
}

// text returns the contents of a string.
func (n metaNode) text() string {
	const lengthBytes = 8
	return n.Text + string(n.Bytes[min(len(n.Bytes), lengthBytes):])
}

// tensor returns the data of a constant. Every reference to it gets the same one.
func (m *metadata) tensor(constant metaNode) (*tensor.Tensor, error) {
	index, err := strconv.Atoi(constant.Attrs["data"])
	if err != nil || index < 0 || index >= len(m.Arrays) {
		return nil, fmt.Errorf("there is no tensor %q in b64ndarrays", constant.Attrs["data"])
	}
	if t, ok := m.tensors[index]; ok {
		return t, nil
	}
	array, _, err := ndarray.Cut(m.Arrays[index])
	if err != nil {
		return nil, err
	}
	dtype, err := tensor.ParseDType(array.DType)
	if err != nil {
		return nil, err
	}
	// The header is a whole number of words, so the elements are aligned where they lie.
	t, err := tensor.FromBytes(dtype, array.Data, array.Shape...)
	if err != nil {
		return nil, err
	}
	if dtype == tensor.Bool {
		for i, b := range array.Data {
			array.Data[i] = min(b, 1)
		}
	}
	m.tensors[index] = t
	return t, nil
}

// lookUp returns the node that a reference names.
func (m *metadata) lookUp(ref ir.Meta) (int, error) {
	table := m.tables[ref.Key]
	if ref.Index >= len(table) {
		return 0, fmt.Errorf("the index is out of range: the metadata holds %d of that kind", len(table))
	}
	return table[ref.Index], nil
}

// metaLiteral returns what a reference such as meta[relay.Constant][0] stands
// for. If there is no metadata, or after an error, it returns the reference
// itself.
func (r *reader) metaLiteral(token syntax.Node) ir.Literal {
	text := r.text(token)
	key, digits, _ := strings.Cut(text[len("meta["):len(text)-1], "][")
	index, err := strconv.ParseInt(digits, 10, 32)
	ref := ir.Meta{Key: key, Index: int(index)}
	if err != nil {
		r.errorf(token, "%.60s: the index is out of range", text)
	}
	if err != nil || r.metadata == nil {
		return ref
	}
	l, err := r.metadata.resolve(ref)
	if err != nil {
		r.errorf(token, "%s: %w", text, err)
		return ref
	}
	return l
}

func (r *reader) metaOperand(token syntax.Node) *ir.Value {
	switch l := r.metaLiteral(token).(type) {
	case ir.Const:
		return r.atom(token, l)
	case ir.Meta:
		return r.atom(token, l)
	}
	return r.invalid(token, "%s is not a constant, so it cannot be an operand", r.text(token))
}

// metaRecord returns the attributes of a call, if its last argument is a reference to them.
func (r *reader) metaRecord(last syntax.Node) (ir.Record, bool) {
	if last.Kind != syntax.Meta || r.metadata == nil || !strings.Contains(r.text(last), "Attrs][") {
		return ir.Record{}, false
	}
	record, _ := r.metaLiteral(last).(ir.Record)
	return record, true
}
