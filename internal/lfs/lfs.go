// Package lfs recognises the pointer files of Git Large File Storage. A repository that is cloned
// without Git LFS has one of these, a few lines of text, in place of each large file.
package lfs

import (
	"bytes"
	"errors"
)

// MaxSize bounds the size of a pointer file, as the specification of Git LFS does.
const MaxSize = 1024

// ErrPointer says what a pointer file is, and how to get the real one.
var ErrPointer = errors.New("the file is a Git LFS pointer, not the data that it stands for: fetch that with `git lfs pull`")

// IsPointer reports whether a file with these contents is a pointer file.
func IsPointer(contents []byte) bool {
	const byteOrderMark = "\ufeff"
	text := bytes.TrimPrefix(contents, []byte(byteOrderMark))
	return len(contents) <= MaxSize && bytes.HasPrefix(text, []byte("version https://git-lfs.github.com/spec/"))
}
