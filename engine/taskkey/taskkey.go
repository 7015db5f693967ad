// Package taskkey says when two tasks are the same. A key covers what decides a
// task's result, and leaves out its name, resources and policy. Keys are stored
// in journals and the cache, so a change here makes stored results run again.
package taskkey

import (
	"encoding/binary"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// Digest gathers values, each delimited, to be hashed together.
type Digest []byte

// Int adds a number.
func (d Digest) Int(n int64) Digest { return binary.AppendVarint(d, n) }

// Bool adds a flag.
func (d Digest) Bool(b bool) Digest {
	if b {
		return append(d, 1)
	}
	return append(d, 0)
}

// Text adds a string.
func (d Digest) Text(s string) Digest { return append(d.Int(int64(len(s))), s...) }

// Texts adds a list of strings.
func (d Digest) Texts(list []string) Digest {
	d = d.Int(int64(len(list)))
	for _, s := range list {
		d = d.Text(s)
	}
	return d
}

// Hash adds a hash.
func (d Digest) Hash(h blob.Hash) Digest { return append(d, h[:]...) }

// View adds a view.
func (d Digest) View(v wire.View) Digest {
	return d.Text(v.Member).Int(int64(v.Part)).Bool(v.Ranged).Int(v.Offset).Int(v.Length)
}

func (d Digest) ref(r wire.Ref) Digest { return d.Int(int64(r.Input)).View(r.View) }

// Sum hashes what was added.
func (d Digest) Sum() blob.Hash { return blob.Sum(d) }

// Facets are the parts of a key other than the inputs, in the order of FacetNames.
type Facets [5]blob.Hash

// FacetNames describe the Facets to users.
var FacetNames = [...]string{"code or captured values", "arguments", "env or cwd", "staged or output names", "depends"}

// Of returns the facets of a task.
func Of(task *wire.Task) (facets Facets) {
	var scratch [256]byte
	start := Digest(scratch[:0])
	if task.Function != nil {
		facets[0], facets[1] = task.Function.Identity()
	}
	if task.Program != nil {
		d := start
		for _, arg := range task.Program.Args {
			d = d.Text(arg.Text).Bool(arg.Staged)
		}
		facets[1] = d.Sum()
	}
	files := task.Files
	if files == nil {
		return facets
	}
	d := start.Texts(files.Outputs).Int(int64(len(files.Staged)))
	for _, staged := range files.Staged {
		d = d.Text(staged.Name).ref(staged.Ref)
	}
	for _, stdin := range files.Stdin {
		d = d.ref(stdin)
	}
	facets[3] = d.Sum()
	facets[2] = start.Texts(files.Env).Text(files.Cwd).Sum()
	facets[4] = start.Texts(files.Depends).Sum()
	return facets
}

// Facets adds the facets of a task.
func (d Digest) Facets(facets Facets) Digest {
	for _, facet := range facets {
		d = d.Hash(facet)
	}
	return d
}

// Content hashes what source holds, given the hash of each file in it.
func Content(source *wire.Source, leaf func(*wire.Source) blob.Hash) blob.Hash {
	if source.Executable {
		return Digest{'x'}.Hash(leaf(source)).Sum()
	}
	if !source.IsGroup() {
		return leaf(source)
	}
	d := Digest{byte(source.Kind)}
	for i := range source.Members {
		member := &source.Members[i]
		d = d.Text(member.Name).View(member.View).Hash(Content(member, leaf))
	}
	return d.Sum()
}

// Stamped hashes source with each of the user's files standing for its stamp.
func Stamped(source *wire.Source) blob.Hash {
	return Content(source, func(leaf *wire.Source) blob.Hash { return leaf.ID.Hash })
}
