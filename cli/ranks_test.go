package cli

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/backend"
)

// threeGPUs is a driver that can only be counted.
type threeGPUs struct{ backend.Driver }

func (threeGPUs) Count() (int, error) { return 3, nil }

var registerThreeGPUs = sync.OnceFunc(func() { backend.Register("three", threeGPUs{}) })

func TestARankTakesTheGPUOfItsLocalRank(t *testing.T) {
	registerThreeGPUs()
	t.Setenv("OMPI_COMM_WORLD_SIZE", "8")
	t.Setenv("OMPI_COMM_WORLD_RANK", "5")
	t.Setenv("OMPI_COMM_WORLD_LOCAL_RANK", "1")

	assert.Equal(t, "three:1", (&programFlags{runtimeFlags: runtimeFlags{device: "three"}}).share(5, 1).device)
	assert.Equal(t, "three:0", (&programFlags{runtimeFlags: runtimeFlags{device: "three:0"}}).share(5, 1).device, "a device that is named")
	assert.Equal(t, "three:2", (&programFlags{runtimeFlags: runtimeFlags{device: "three"}}).share(5, 8).device, "all the ranks in this process")
}
