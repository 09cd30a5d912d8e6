package simd

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/kernel"
)

func TestEveryLevelKeepsToWhatDriversAssume(t *testing.T) {
	for _, level := range Levels() {
		for _, l := range level.Variants() {
			for _, f := range []Format{Floats, Pairs, Quads} {
				require.NotNil(t, l.Microkernel(f), "%s has no %v", l.Name, f)
			}
			for _, m := range l.microkernels {
				require.True(t, 1 <= m.TileRows && m.TileRows <= MaxTileRows, "%s %v", l.Name, m.Format)
				for rows := 1; rows <= 2*m.TileRows; rows++ {
					strip := m.Strip(rows)
					assert.Zero(t, MaxStrip%strip, "%s %v", l.Name, m.Format)
					assert.Zero(t, strip%kernel.PanelWidth, "%s %v", l.Name, m.Format)
				}
			}
			grouped := slices.DeleteFunc(slices.Collect(maps.Keys(l.Depthwise)), func(k DepthwiseKind) bool { return !k.Grouped })
			if len(grouped) > 0 {
				assert.ElementsMatch(t, GroupedKinds, grouped, l.Name)
			}
		}
	}
}

func TestALevelRegistersItself(t *testing.T) {
	saved := slices.Clone(registered)
	t.Cleanup(func() { registered = saved })
	tall := &Microkernel{Format: Quads, TileRows: 32}
	registerLevel("absent", 2000, func() []*Level { return nil })
	registerLevel("tall", 1000, func() []*Level { return []*Level{portableVariants()[0].With(tall)} })

	best, err := Choose("")
	require.NoError(t, err)
	assert.Equal(t, "tall", best.Name)
	assert.Same(t, tall, best.Microkernel(Quads))
	assert.NotNil(t, best.Microkernel(Floats))
	_, err = Choose("absent")
	assert.ErrorContains(t, err, "tall")
}
