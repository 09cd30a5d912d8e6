package cu

// This file finds the libraries of the CUDA toolkit. They may have come with NVIDIA's installer, with conda, or
// with pip, and only the first of those tells the system's loader where they are.

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/native"
)

// oldestMajor is the oldest major version of CUDA that will do.
const oldestMajor = 12

// fileNames are those of one library on each system. A toolkit's have %d in place of the major version.
type fileNames struct{ unix, windows string }

func (n fileNames) on(system string) string {
	if system == "windows" {
		return n.windows
	}
	return n.unix
}

// toolkitLibrary describes a library of the toolkit. The companions are patterns for the files beside it that it needs.
//
// A driver cannot run what comes from a later major version than its own, so those are never tried. Of the rest,
// the latest comes first.
func toolkitLibrary(title, variable string, names fileNames, companions ...fileNames) native.Library {
	name := func(pattern fileNames, major int) string { return fmt.Sprintf(pattern.on(runtime.GOOS), major) }
	return native.Library{
		Title: title, Variable: variable,
		Files: func() (files []string) {
			folders := toolkitFolders(os.Getenv, pythonPrefixes())
			for _, major := range usableMajors() {
				files = append(files, name(names, major)) // The loader's own search comes first.
				for _, folder := range folders {
					files = append(files, filesIn(folder, name(names, major))...)
				}
			}
			return files
		},
		Companions: func(file string) (files []string) {
			for _, major := range usableMajors() {
				if !filepath.IsAbs(file) || !strings.HasPrefix(filepath.Base(file), name(names, major)) {
					continue
				}
				for _, companion := range companions {
					files = append(files, filesIn(filepath.Dir(file), name(companion, major))...)
				}
			}
			return files
		},
	}
}

// usableMajors returns the major versions of the toolkit that suit the driver, from the latest.
func usableMajors() (majors []int) {
	version, _ := Init() // Without a driver, nothing will be run.
	for major := max(version.Major, oldestMajor); major >= oldestMajor; major-- {
		majors = append(majors, major)
	}
	return majors
}

// libraryFolders are where an installation of the toolkit, or a conda environment, keeps libraries on any system.
var libraryFolders = []string{
	"lib64", "lib", "targets/*-linux/lib", "bin/x64", "bin", "Library/bin/x64", "Library/bin",
}

// packageFolders are where an installation of Python keeps its packages on any system, and wheelFolders are where
// NVIDIA's and PyTorch's packages keep libraries within those.
var (
	packageFolders = []string{"lib/python3*/site-packages", "lib/python3*/dist-packages", "Lib/site-packages"}
	wheelFolders   = []string{"nvidia/*/lib", "nvidia/*/bin/x86_64", "nvidia/*/bin", "torch/lib"}
)

// toolkitFolders returns the folders that may hold the toolkit's libraries. What the environment names comes before
// what is merely installed.
func toolkitFolders(getenv func(string) string, pythons []string) (folders []string) {
	addToolkit := func(root string) { folders = append(folders, filesIn(root, libraryFolders...)...) }
	addPython := func(prefix string) {
		for _, packages := range filesIn(prefix, packageFolders...) {
			folders = append(folders, filesIn(packages, wheelFolders...)...)
		}
	}
	addToolkit(getenv("CUDA_PATH"))
	addToolkit(getenv("CUDA_HOME"))
	addPython(getenv("VIRTUAL_ENV"))
	addToolkit(getenv("CONDA_PREFIX"))
	addPython(getenv("CONDA_PREFIX"))
	for _, root := range filesIn("/", "usr/local/cuda", "usr/local/cuda-*", "opt/cuda") {
		addToolkit(root)
	}
	for _, prefix := range pythons {
		addPython(prefix)
	}
	return folders
}

// pythonPrefixes returns the folders under which pip installs for the Python on the path, and for the user.
func pythonPrefixes() (prefixes []string) {
	for _, name := range []string{"python3", "python"} {
		if program, err := exec.LookPath(name); err == nil {
			folder := filepath.Dir(program) // On Windows, this may be the prefix itself.
			prefixes = append(prefixes, filepath.Dir(folder), folder)
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	return slices.Compact(append(prefixes, "/usr/local"))
}

// filesIn returns the paths within a folder that match any of the patterns. A folder that is not absolute has
// none, so that an unset variable never stands for the working directory.
func filesIn(folder string, patterns ...string) (paths []string) {
	if !filepath.IsAbs(folder) {
		return nil
	}
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(folder), pattern) // The patterns are well formed.
		for _, match := range matches {
			paths = append(paths, filepath.Join(folder, match))
		}
	}
	return paths
}
