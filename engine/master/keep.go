package master

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tfengine/tfengine/engine/cache"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/taskkey"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// eachMember overlaps the fetches and syncs of a few members at a time.
func eachMember(group *wire.Source, do func(member *wire.Source) error) error {
	var work errgroup.Group
	work.SetLimit(4)
	for i := range group.Members {
		work.Go(func() error { return do(&group.Members[i]) })
	}
	return work.Wait()
}

// save brings outputs to the master's disk, and into the cache if asked.
func (m *Master) save(save supervisor.Save) error {
	if err := m.keep(&wire.Source{Kind: wire.Bundle, Members: save.Outputs}); err != nil || save.Cache == nil {
		return err
	}
	recipe, err := m.recipe(save.Cache)
	if err == nil {
		err = m.cache.Put(recipe, save.Result, m.depot.Blobs)
	}
	if err != nil {
		m.config.Warn(fmt.Sprintf("the result of %s is not cached: %v", save.Cache.Task.Name, err))
	}
	return nil
}

func (m *Master) keep(source *wire.Source) error {
	if source.Kind != wire.Blob {
		return eachMember(source, m.keep)
	}
	section, err := m.depot.Keep(m.ctx, source)
	if err != nil {
		return err
	}
	return errors.Join(files.Sync(section.Path), files.Sync(m.depot.Blobs.Dir()))
}

func (m *Master) lookUp(lookup supervisor.Lookup) *wire.Result {
	recipe, err := m.recipe(&lookup.CacheKey)
	if err != nil || slices.Contains(m.config.Redo, recipe.Name) {
		return nil // the task itself reports an input that cannot be read
	}
	result := m.cache.Get(recipe, m.depot.Blobs, lookup.Owner)
	if result == nil && m.config.Explain {
		m.config.Warn(fmt.Sprintf("%s is not reused: %s", recipe.Name, m.cache.Explain(recipe)))
	}
	return result
}

func (m *Master) recipe(key *supervisor.CacheKey) (recipe *cache.Recipe, err error) {
	recipe = &cache.Recipe{Name: key.Task.Name, Facets: taskkey.Of(key.Task)}
	for _, input := range key.Inputs {
		content := taskkey.Content(input, func(leaf *wire.Source) blob.Hash {
			hash, leafErr := m.contentOf(leaf)
			err = errors.Join(err, leafErr)
			return hash
		})
		recipe.Inputs = append(recipe.Inputs, cache.Input{Name: input.Name, Content: content})
	}
	return recipe, err
}

// contentOf reads each version of a user's file once. An object in S3 goes by its ETag.
func (m *Master) contentOf(leaf *wire.Source) (blob.Hash, error) {
	if leaf.Kind != wire.File || leaf.Place != nil && leaf.Place.Object != nil {
		return leaf.ID.Hash, nil
	}
	hash, _ := m.contents.LoadOrStore(leaf.ID, sync.OnceValues(func() (blob.Hash, error) {
		reading := m.depot.NewReading()
		sections, err := reading.Open(m.ctx, leaf, wire.View{})
		if err != nil {
			return blob.Hash{}, err
		}
		hash, err := blob.SumFile(sections[0].Path)
		return hash, errors.Join(err, reading.Verify())
	}))
	return hash.(func() (blob.Hash, error))()
}
