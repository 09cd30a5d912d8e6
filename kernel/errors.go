package kernel

import "fmt"

// An IndexError reports an index in the data that lies outside its axis.
type IndexError struct {
	Index, Extent int64
}

func (e *IndexError) Error() string {
	return fmt.Sprintf("index %d is out of range for an axis of %d elements", e.Index, e.Extent)
}
