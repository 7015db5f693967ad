// Package cache keeps the results of tasks across jobs, by what they were made
// from. An entry is a folder that appears by one rename, so runs share the cache
// without locks. Everything read from it is checked; a damaged entry is a miss.
package cache

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tfengine/tfengine/engine/history"
	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

const (
	versionFolder = "v1"
	entryFile     = "entry.json"
)

// Recipe is what a result was made from. Names serve only to explain a miss.
type Recipe struct {
	Name   string         `json:"name"`
	Facets taskkey.Facets `json:"facets"`
	Inputs []Input        `json:"inputs"`
}

// Input is one input, by its content.
type Input struct {
	Name    string    `json:"name"`
	Content blob.Hash `json:"content"`
}

func (r *Recipe) key() blob.Hash {
	digest := taskkey.Digest{}.Facets(r.Facets)
	for _, input := range r.Inputs {
		digest = digest.Hash(input.Content)
	}
	return digest.Sum()
}

type entry struct {
	Recipe
	Result   []byte    `json:"result"`
	Checksum blob.Hash `json:"checksum"`
}

func (e *entry) checksum() blob.Hash {
	return append(taskkey.Digest{}.Hash(e.key()), e.Result...).Sum()
}

// Cache is safe for concurrent use.
type Cache struct {
	dir     string
	recipes func() []Recipe
}

// At returns the cache in dir, which is made when first written.
func At(dir string) *Cache {
	c := &Cache{dir: filepath.Join(dir, versionFolder)}
	c.recipes = c.lazyRecipes()
	return c
}

// Clear removes every entry.
func (c *Cache) Clear() error { return files.RemoveAll(c.dir) }

func (c *Cache) folder(recipe *Recipe) string { return filepath.Join(c.dir, recipe.key().String()) }

// Put stores a result whose blobs are in from, in place of any earlier one.
func (c *Cache) Put(recipe *Recipe, result *wire.Result, from *blob.Store) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(c.dir, ".draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	for _, id := range result.Blobs() {
		section, err := from.Get(id)
		if err != nil {
			return err
		}
		if _, err := blob.At(draft).Link(section.Path, id.Owner); err != nil {
			return err
		}
	}
	e := entry{Recipe: *recipe, Result: history.AppendResult(nil, result)}
	e.Checksum = e.checksum()
	encoded, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, entryFile), encoded, 0o600); err != nil {
		return err
	}
	os.RemoveAll(c.folder(recipe))
	if err := os.Rename(draft, c.folder(recipe)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another run has just stored the same task
}

// Get returns a stored result, or nil, and gives its blobs to owner in the store to.
func (c *Cache) Get(recipe *Recipe, to *blob.Store, owner uint64) *wire.Result {
	folder := c.folder(recipe)
	e := readEntry(folder)
	if e == nil || e.key() != recipe.key() {
		return nil
	}
	result, err := history.ReadResult(e.Result)
	if err != nil {
		return nil
	}
	sound := true
	for i := range result.Outputs {
		result.Outputs[i].Leaves(func(leaf *wire.Source) {
			if leaf.Kind == wire.Blob && sound {
				id, err := to.Link(filepath.Join(folder, leaf.ID.String()), owner)
				sound, leaf.ID = err == nil && id.Hash == leaf.ID.Hash, id
			}
		})
	}
	if !sound {
		return nil
	}
	return result
}

func readEntry(folder string) *entry {
	var e entry
	encoded, err := os.ReadFile(filepath.Join(folder, entryFile))
	if err != nil || json.Unmarshal(encoded, &e) != nil || e.Checksum != e.checksum() {
		return nil
	}
	return &e
}
