package parser

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
)

// In TVM's JSON, a field of a record of attributes is either plain or a reference. A plain field is
// a C++ int, double or bool, and holds its value. A reference holds the index of another node. Both
// are written as decimal numbers, so only TVM's declaration of the record can tell them apart. The
// two tables below follow the declarations in include/tvm/relay/attrs of TVM 0.19, for every
// operator that Tenon has.

// plainFields are plain in every record that has them.
var plainFields = strings.Fields(`a_max a_min align_corners allowzero alpha beta bias block_size
	ceil_mode center constrain_body constrain_result count_include_pad cubic_alpha cubic_exclude depth
	device_id device_type eps epsilon exclude extrapolation_value groups is_ascend keepdims lhs_begin
	num_groups num_newaxis rate return_counts rhs_begin scale scale_h scale_w select_last_index sorted
	transpose_a transpose_b unbiased upper`)

// plainInRecords lists, for a field that is a reference in other records, those in which it is plain.
var plainInRecords = map[string][]string{
	"axis": strings.Fields(`ArgsortAttrs BatchNormAttrs BiasAddAttrs ConcatenateAttrs ExpandDimsAttrs GroupNormAttrs
		InstanceNormAttrs LayerNormAttrs LRNAttrs OneHotAttrs PReluAttrs SoftmaxAttrs SplitAttrs TopkAttrs`),
	"size": {"LRNAttrs"},
}

func isPlain(typeKey, field string) bool {
	record := strings.TrimPrefix(typeKey, "relay.attrs.")
	return slices.Contains(plainFields, field) || slices.Contains(plainInRecords[field], record)
}

// attrsRecord converts the attributes of an operator.
func (m *metadata) attrsRecord(n metaNode, depth int) (ir.Literal, error) {
	record := ir.Record{Name: n.TypeKey}
	for _, name := range slices.Sorted(maps.Keys(n.Attrs)) {
		value := plainField(n.Attrs[name])
		if _, integer := value.(ir.Dim); integer && !isPlain(n.TypeKey, name) {
			var err error
			if value, err = m.reference(n.Attrs[name], depth); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		record.Fields = append(record.Fields, ir.Attr{Name: name, Value: value})
	}
	return record, nil
}
