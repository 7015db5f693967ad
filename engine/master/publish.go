package master

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// Publish writes a view of a Data that is held to target, whole or not at all. If that
// succeeds and drop is set, it drops the Data, whose blobs may have become the target's files.
func (m *Master) Publish(id wire.DataID, view wire.View, target string, drop bool) error {
	drop = drop && view == wire.View{} // other views may need the rest
	err := m.read(id, func(source *wire.Source) error {
		source, err := source.Member(view.Member)
		if err != nil {
			return err
		}
		view := view
		view.Member = ""
		if err := m.checkTarget(target, source.Kind == wire.Directory); err != nil {
			return err
		}
		m.chores <- struct{}{}
		defer func() { <-m.chores }()
		if isURL(target) {
			return m.upload(source, view, target)
		}
		w := &writing{Master: m, durable: true}
		if drop {
			spent, _ := ask(m, func(answer func([]blob.ID, error)) { answer(m.supervisor.Spent(id), nil) }) // none once stopped
			for _, id := range spent {
				w.spent.Store(id, false)
			}
		}
		return w.publish(source, view, target)
	})
	if err == nil && drop {
		m.Drop(id)
	}
	return err
}

// writing makes local files of a source.
type writing struct {
	*Master
	durable bool
	spent   sync.Map // blob.ID → whether a file has claimed it
}

func (w *writing) publish(source *wire.Source, view wire.View, target string) error {
	draft, err := files.NewDraft(target, w.config.Job.Scratch())
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err = w.write(source, view, draft.Path); err == nil {
		err = w.ctx.Err()
	}
	if err == nil {
		return draft.Publish()
	}
	return err
}

func (w *writing) write(source *wire.Source, view wire.View, path string) error {
	if source.Kind == wire.Directory {
		if err := os.MkdirAll(path, 0o777); err != nil {
			return err
		}
		return eachMember(source, func(member *wire.Source) error {
			return w.write(member, member.View, filepath.Join(path, member.Name))
		})
	}
	reading := w.depot.NewReading()
	defer reading.Close()
	sections, err := reading.Open(w.ctx, source, view)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if source.Executable {
		mode = 0o777
	}
	if view == (wire.View{}) && w.spent.CompareAndSwap(source.ID, false, true) && w.depot.Blobs.HandOver(source.ID, path, mode) {
		return withoutPath(files.Sync(path))
	}
	if err := files.Create(path, mode, w.durable, func(to io.Writer) error { return files.Copy(to, sections...) }); err != nil {
		return withoutPath(err)
	}
	return reading.Verify()
}

// withoutPath hides the name of a draft, which means nothing to the user.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && files.IsFull(err) {
		return pathErr.Err
	}
	return err
}
