package cu

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLibrariesAreSoughtWherePeopleHaveThem(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a [folder]")
	want := []string{
		"toolkit/lib64", "toolkit/bin/x64", "toolkit/bin",
		"venv/lib/python3.12/site-packages/nvidia/cu13/lib", "venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib",
		"conda/targets/x86_64-linux/lib", "conda/Library/bin",
		"windows/Lib/site-packages/nvidia/cu13/bin/x86_64", "windows/Lib/site-packages/nvidia/cu13/bin", "windows/Lib/site-packages/torch/lib",
	}
	for i := range want {
		want[i] = filepath.Join(root, want[i])
		require.NoError(t, os.MkdirAll(want[i], 0o700))
	}
	t.Chdir(root)
	environment := map[string]string{
		"CUDA_PATH": filepath.Join(root, "toolkit"), "VIRTUAL_ENV": filepath.Join(root, "venv"), "CONDA_PREFIX": filepath.Join(root, "conda"),
		"CUDA_HOME": "toolkit", // It is relative, so it is ignored.
	}
	got := toolkitFolders(func(name string) string { return environment[name] }, []string{filepath.Join(root, "windows")})
	installed := func(folder string) bool { return filepath.IsAbs(folder) && !strings.HasPrefix(folder, root) }
	assert.Equal(t, want, slices.DeleteFunc(got, installed))
}

func TestTheTargetSuitsTheCardAndTheDriver(t *testing.T) {
	old := Compiler{Version{12, 4}, []int{50, 75, 80, 86, 89, 90}}
	recent := Compiler{Version{13, 0}, []int{75, 80, 90, 100, 120}}
	for _, c := range []struct {
		Compiler
		card   int
		driver Version
		want   string
	}{
		{old, 86, Version{12, 0}, "sm_86"},
		{old, 90, Version{13, 1}, "sm_90"},
		{recent, 121, Version{13, 0}, "sm_120"},
		{old, 120, Version{12, 8}, "compute_90"},
		{old, 120, Version{12, 4}, "compute_90"},
		{old, 120, Version{12, 2}, "its PTX is too new"},
		{recent, 90, Version{12, 8}, "install NVRTC 12.8"},
		{old, 70, Version{12, 4}, "is 7.0, and 7.5 or later is needed"},
		{Compiler{Version{14, 0}, []int{80}}, 75, Version{14, 0}, "no longer knows"},
	} {
		target, err := c.TargetFor(c.card, c.driver)
		if err == nil {
			assert.Equal(t, c.want, target.String())
		} else {
			assert.ErrorContains(t, err, c.want)
		}
	}
}
