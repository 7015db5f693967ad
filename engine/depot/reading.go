package depot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
	"github.com/tfengine/tfengine/store/parts"
)

const (
	// keepFrom is the size from which a bundle's member is worth keeping for other tasks.
	keepFrom = 1 << 20
	// parallelFetches is how many nodes one reader pulls from at once.
	parallelFetches = 4
)

// Reading is what one task, or one move, reads. Its sections last until Close.
type Reading struct {
	depot *Depot

	mu      sync.Mutex
	packs   []string
	inPlace []namedFile
	blobs   []openedBlob
}

type openedBlob struct {
	name string
	id   blob.ID
	at   time.Time
}

// NewReading starts a reading.
func (d *Depot) NewReading() *Reading { return &Reading{depot: d} }

// Verify fails if a user's file changed, or a blob was damaged, after it was opened.
func (r *Reading) Verify() error {
	for _, file := range r.inPlace {
		if err := file.check(); err != nil {
			return err
		}
	}
	for _, opened := range r.blobs {
		if d := r.depot; d.Blobs.DamagedSince(d.blobOf(opened.id), opened.at) {
			return &wire.Unavailable{Name: opened.name, Blobs: []blob.ID{opened.id}, Tried: []string{d.Self}, Cause: "it was damaged while it was read"}
		}
	}
	return nil
}

func (r *Reading) opened(leaf *wire.Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.blobs = append(r.blobs, openedBlob{leaf.Name, leaf.ID, time.Now()})
}

// Link gives this node's own copy of a file or blob a second name.
func (r *Reading) Link(ctx context.Context, leaf *wire.Source, path string) error {
	kept, err := r.depot.Keep(ctx, leaf)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		r.opened(leaf)
		err = os.Link(kept.Path, path)
	}
	if err == nil && leaf.Executable {
		err = os.Chmod(path, 0o555)
	}
	// Seen now, the new link explains the change time, and the blob need not be read again.
	_, _ = r.depot.stored(leaf)
	return err
}

// Close removes what was fetched for this reading alone.
func (r *Reading) Close() {
	for _, pack := range r.packs {
		os.Remove(pack)
	}
}

// Open returns a view of source as local sections, one for each file in it.
func (r *Reading) Open(ctx context.Context, source *wire.Source, view wire.View) ([]files.Section, error) {
	source, err := source.Member(view.Member)
	if err != nil {
		return nil, InputError(err.Error())
	}
	if !source.IsGroup() {
		leaf := *source
		leaf.View = view
		return r.OpenEach(ctx, []wire.Source{leaf})
	}
	if source.Kind == wire.Directory {
		return nil, InputError(source.Name + " is a directory; read one of its :files()")
	}
	members, nested := make([]wire.Source, len(source.Members)), false
	for i, member := range source.Members {
		if view.Part > 0 {
			member.View = wire.View{Part: view.Part}
		}
		members[i], nested = member, nested || member.IsGroup()
	}
	if !nested {
		sections, err := r.OpenEach(ctx, members)
		return view.Cut(sections), err
	}
	var sections []files.Section
	for i := range members {
		more, err := r.Open(ctx, &members[i], members[i].View)
		if err != nil {
			return nil, err
		}
		sections = append(sections, more...)
	}
	return view.Cut(sections), nil
}

// OpenEach returns a section for the View of each leaf. What is elsewhere comes
// in one request to each node.
func (r *Reading) OpenEach(ctx context.Context, leaves []wire.Source) ([]files.Section, error) {
	sections := make([]files.Section, len(leaves))
	var kept []int
	packed := map[string][]int{}
	for i := range leaves {
		leaf := &leaves[i]
		var err error
		switch sections[i], err = r.openLocal(leaf, len(leaves)); {
		case err == nil:
		case !errors.Is(err, blob.ErrMissing):
			return nil, err
		case r.depot.Dial != nil && leaf.View.Part == 0 && !leaf.View.Ranged && (len(leaves) == 1 || leaf.Size >= keepFrom):
			kept = append(kept, i)
		case r.depot.object(leaf) != nil: // each is a request, so several lanes share them
			lane := fmt.Sprint("s3 ", i%parallelFetches)
			packed[lane] = append(packed[lane], i)
		default:
			holders := strings.Join(leaf.Holders, " ")
			packed[holders] = append(packed[holders], i)
		}
	}
	if len(kept)+len(packed) == 0 {
		return sections, nil
	}
	fetches, ctx := errgroup.WithContext(ctx)
	fetches.SetLimit(parallelFetches)
	for _, indexes := range packed {
		fetches.Go(func() error { return r.fetchPack(ctx, leaves, indexes, sections) })
	}
	for _, i := range kept {
		fetches.Go(func() (err error) {
			sections[i], err = r.depot.Keep(ctx, &leaves[i])
			r.opened(&leaves[i])
			return err
		})
	}
	return sections, fetches.Wait()
}

// openLocal opens one among so many leaves, or returns blob.ErrMissing.
func (r *Reading) openLocal(leaf *wire.Source, among int) (section files.Section, err error) {
	if section, ok := r.depot.fromBand(leaf, among); ok {
		return section, nil
	}
	if leaf.Kind == wire.Inline {
		section = files.InMemory(leaf.Name, leaf.Bytes)
	} else if file, ok := r.depot.userFile(leaf); ok {
		section, err = files.Section{Name: leaf.Name, Path: file.path, Length: file.stamp.Size}, file.check()
		r.inPlace = append(r.inPlace, file)
	} else if section, err = r.depot.stored(leaf); err == nil {
		r.opened(leaf)
	}
	if err != nil {
		return section, err
	}
	if leaf.View.Part > 0 {
		if section, err = parts.Select(section, leaf.View.Part-1); err != nil {
			return section, InputError(err.Error())
		}
	}
	if leaf.View.Ranged {
		section = section.Slice(leaf.View.Offset, leaf.View.Length)
	}
	return section, nil
}

// fetchPack gets the leaves at indexes, which have the same holders, into one file.
func (r *Reading) fetchPack(ctx context.Context, leaves []wire.Source, indexes []int, sections []files.Section) error {
	wanted := make([]wire.Source, len(indexes))
	for n, i := range indexes {
		wanted[n] = leaves[i]
	}
	return r.depot.fetch(ctx, wanted, "", func(from io.Reader, sizes []int64, end func() error) error {
		pack, err := os.CreateTemp(r.depot.Scratch, "fetched-")
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.packs = append(r.packs, pack.Name())
		r.mu.Unlock()
		total := int64(0)
		for n, i := range indexes {
			sections[i] = files.Section{Name: leaves[i].Name, Path: pack.Name(), Offset: total, Length: sizes[n]}
			total += sizes[n]
		}
		_, err = io.CopyN(pack, from, total)
		if err := errors.Join(err, pack.Close()); err != nil {
			return err
		}
		return end()
	})
}
