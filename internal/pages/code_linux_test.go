package pages

import (
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

func TestOnlyCodeAndConstantsAreEvicted(t *testing.T) {
	evicted := func(address uintptr) bool {
		return slices.ContainsFunc(readOnlySegments(), func(segment []byte) bool {
			return address-uintptr(unsafe.Pointer(&segment[0])) < uintptr(len(segment))
		})
	}
	assert.True(t, evicted(reflect.ValueOf(EvictCode).Pointer()))
	assert.False(t, evicted(uintptr(unsafe.Pointer(&ownProcess))))

	OwnProcess()
	EvictCode()
	assert.True(t, ownProcess, "variables keep their values, and code still runs")
}
