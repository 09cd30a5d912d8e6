package tensor

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A shardIndex describes a checkpoint that is cut into several safetensors files, its shards.
type shardIndex struct {
	// ShardOf gives, for the name of each tensor, the path of its shard from the index's folder.
	ShardOf map[string]string `json:"weight_map"`
}

// readShards returns the tensors of all the shards that the index at path names.
func readShards(path string) (map[string]*Tensor, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	index, err := parseShardIndex(text)
	if err != nil {
		return nil, fmt.Errorf("%s: not an index of safetensors shards: %w", path, err)
	}
	tensors, err := index.read(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tensors, nil
}

func parseShardIndex(text []byte) (*shardIndex, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	var index shardIndex
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, err
	}
	if len(index.ShardOf) == 0 {
		return nil, errors.New(`it has no "weight_map" that names a tensor`)
	}
	return &index, nil
}

func (index *shardIndex) read(folder string) (map[string]*Tensor, error) {
	tensors := map[string]*Tensor{}
	foundIn := map[string]string{}
	for _, shard := range slices.Compact(slices.Sorted(maps.Values(index.ShardOf))) {
		held, err := readShard(folder, shard)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(held)) {
			if tensors[name] != nil {
				return nil, fmt.Errorf("tensor %q is in both %s and %s", name, foundIn[name], shard)
			}
			tensors[name] = held[name]
			foundIn[name] = shard
		}
	}
	for _, name := range slices.Sorted(maps.Keys(index.ShardOf)) {
		if shard := index.ShardOf[name]; foundIn[name] != shard {
			return nil, fmt.Errorf("tensor %q is not in its shard, %s", name, shard)
		}
	}
	return tensors, nil
}

// readShard refuses a path that climbs out of the folder. It follows a symbolic link, since every
// file in Hugging Face's cache is one.
func readShard(folder, shard string) (map[string]*Tensor, error) {
	if !filepath.IsLocal(shard) {
		return nil, fmt.Errorf("the shard %q is not within the index's folder", shard)
	}
	if !strings.EqualFold(filepath.Ext(shard), ".safetensors") {
		return nil, fmt.Errorf("the shard %q is not a .safetensors file", shard)
	}
	return ReadFile(filepath.Join(folder, shard))
}
