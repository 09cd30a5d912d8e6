package lru_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/internal/lru"
)

func TestTheLeastRecentlyUsedEntryIsEvicted(t *testing.T) {
	var list lru.List[int]
	for entry := range 3 {
		_, wasFull := list.Add(entry, 3)
		assert.False(t, wasFull)
	}
	_, found := list.Find(func(entry int) bool { return entry == 0 })
	assert.True(t, found)
	_, found = list.Find(func(entry int) bool { return entry == 7 })
	assert.False(t, found)

	evicted, wasFull := list.Add(3, 3)
	assert.True(t, wasFull)
	assert.Equal(t, 1, evicted)
	assert.Equal(t, lru.List[int]{3, 0, 2}, list)
}
