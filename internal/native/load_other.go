//go:build !((linux || darwin || windows) && (amd64 || arm64) && !android && !ios)

package native

import (
	"errors"
	"runtime"
)

var errNoLoader = errors.New("this program cannot load libraries on " + runtime.GOOS + "/" + runtime.GOARCH)

func open(string, bool) (uintptr, error) { return 0, errNoLoader }

func lookUp(uintptr, string) (uintptr, error) { return 0, errNoLoader }

func invoke(uintptr, []uintptr) uintptr { panic(errNoLoader) } // Nothing was loaded to call.
