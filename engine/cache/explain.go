package cache

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfengine/tfengine/engine/taskkey"
)

// lazyRecipes reads the entries once, so that a run's own do not explain its misses.
func (c *Cache) lazyRecipes() func() []Recipe {
	return sync.OnceValue(func() (recipes []Recipe) {
		folders, _ := os.ReadDir(c.dir) // no folder, no entries
		for _, folder := range folders {
			if e := readEntry(filepath.Join(c.dir, folder.Name())); e != nil {
				recipes = append(recipes, e.Recipe)
			}
		}
		return recipes
	})
}

// Explain says why Get found nothing, from the nearest entry with the same name or code.
func (c *Cache) Explain(recipe *Recipe) string {
	if _, err := os.Stat(c.folder(recipe)); err == nil {
		return "its stored result is damaged"
	}
	var nearest []string
	for _, stored := range c.recipes() {
		if stored.Name != recipe.Name && stored.Facets != recipe.Facets {
			continue
		}
		if changes := recipe.changesFrom(&stored); nearest == nil || len(changes) < len(nearest) {
			nearest = changes
		}
	}
	if nearest == nil {
		return "the cache has no result of a task like it"
	}
	return "changed since the nearest stored result: " + strings.Join(nearest, "; ")
}

func (r *Recipe) changesFrom(stored *Recipe) (changes []string) {
	for i, name := range taskkey.FacetNames {
		if r.Facets[i] != stored.Facets[i] {
			changes = append(changes, name)
		}
	}
	if len(r.Inputs) != len(stored.Inputs) {
		return append(changes, "the number of inputs")
	}
	for i, input := range r.Inputs {
		if input.Content == stored.Inputs[i].Content {
			continue
		}
		changes = append(changes, "the content of "+input.Name)
		// Another sample's entry is further off than this sample's older one.
		if !slices.ContainsFunc(stored.Inputs, func(other Input) bool { return other.Name == input.Name }) {
			changes = append(changes, "which stands in place of "+stored.Inputs[i].Name)
		}
	}
	return changes
}
