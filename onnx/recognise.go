package onnx

import "google.golang.org/protobuf/encoding/protowire"

// The numbers of the fields of a ModelProto that [IsModel] looks for.
const (
	irVersionField = 1
	graphField     = 7
)

// IsModel tells an ONNX file from text, for a file whose name does not say which it is.
//
// Writers nearly always put the version of the format first, and no text begins as that field does.
// Such a file counts as a model even if it is cut short, so that [Parse] can say so. Protobuf lets
// fields come in any order, so any other file is a model if it is a whole message that has a graph.
func IsModel(data []byte) bool {
	number, kind, _ := protowire.ConsumeTag(data)
	if number == irVersionField && kind == protowire.VarintType {
		return true
	}
	hasGraph := false
	for len(data) > 0 {
		number, kind, _ := protowire.ConsumeTag(data)
		if kind != protowire.VarintType && kind != protowire.BytesType {
			return false // A model has no other kind of field.
		}
		_, _, length := protowire.ConsumeField(data)
		if length < 0 {
			return false
		}
		hasGraph = hasGraph || number == graphField && kind == protowire.BytesType
		data = data[length:]
	}
	return hasGraph
}
