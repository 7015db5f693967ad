package depot

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// nodes are the depots of a master and of workers a, b and c, joined in memory.
type nodes struct {
	t      *testing.T
	depots map[string]*Depot
	cut    string // "from>to"

	mu    sync.Mutex
	dials []string
}

func newNodes(t *testing.T) *nodes {
	n := &nodes{t: t, depots: map[string]*Depot{}}
	for _, self := range []string{"master", "a", "b", "c"} {
		n.depots[self] = New(Config{
			Job: "job", Blobs: blob.At(t.TempDir()), Scratch: t.TempDir(), Self: self, Master: "master",
			Dial: func(_ context.Context, addr string) (net.Conn, error) { return n.dial(self, addr) },
		})
	}
	return n
}

func (n *nodes) dial(from, to string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.dials = append(n.dials, from+">"+to); from+">"+to == n.cut {
		return nil, errors.New("no answer")
	}
	near, far := net.Pipe()
	go Serve(n.t.Context(), far, func(string) *Depot { return n.depots[to] })
	return near, nil
}

func (n *nodes) put(content string, holders ...string) wire.Source {
	source := wire.Source{Kind: wire.Blob, Name: "blob", Size: int64(len(content)), Holders: holders}
	for _, holder := range holders {
		var err error
		if source.ID, err = n.depots[holder].Blobs.Write(1, func(w *blob.Draft) error { return files.Copy(w, files.InMemory("", []byte(content))) }); err != nil {
			n.t.Fatal(err)
		}
	}
	return source
}

func (n *nodes) read(reader string, source wire.Source, view wire.View) (string, error) {
	reading := n.depots[reader].NewReading()
	defer reading.Close()
	sections, err := reading.Open(n.t.Context(), &source, view)
	if err != nil {
		return "", err
	}
	content, err := files.ReadAll(sections...)
	return string(content), errors.Join(err, reading.Verify())
}

func (n *nodes) expect(reader string, source wire.Source, view wire.View, want, dials string) {
	n.t.Helper()
	n.dials = nil
	got, err := n.read(reader, source, view)
	if slices.Sort(n.dials); err != nil || got != want || strings.Join(n.dials, " ") != dials {
		n.t.Errorf("got %q, %v by way of %v; want %q by way of %s", got, err, n.dials, want, dials)
	}
}

func TestWholeBlobIsFetchedOnce(t *testing.T) {
	n := newNodes(t)
	source := n.put("content", "a")
	n.expect("b", source, wire.View{Ranged: true, Offset: 3, Length: 99}, "tent", "b>a")
	n.expect("b", source, wire.View{}, "content", "b>a")
	n.expect("b", source, wire.View{}, "content", "")
}

func TestBundleTakesOneRequestForEachNode(t *testing.T) {
	n := newNodes(t)
	members := []wire.Source{n.put("1", "a"), n.put("2", "b"), wire.InlineSource("", []byte("3")), n.put("4", "a"), n.put("5", "c")}
	n.expect("c", wire.Group(wire.Bundle, "", members), wire.View{}, "12345", "c>a c>b")
	if left, _ := os.ReadDir(n.depots["c"].Scratch); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestFetchTriesAnotherCopyAndThenTheMaster(t *testing.T) {
	n := newNodes(t)
	twice := n.put("twice", "a", "b")
	n.depots["a"].Drop(twice.ID)
	n.expect("c", twice, wire.View{}, "twice", "c>a c>b")

	n.cut = "c>a"
	n.expect("c", n.put("relayed", "a"), wire.View{}, "relayed", "c>a c>master master>a")
	n.expect("c", n.put("shunned", "a"), wire.View{}, "shunned", "c>master master>a")
}

func TestFailedFetchNamesOnlyWhatIsMissing(t *testing.T) {
	n := newNodes(t)
	kept, lost := n.put("kept", "a"), n.put("lost", "a")
	n.depots["a"].Drop(lost.ID)
	_, err := n.read("b", wire.Group(wire.Bundle, "", []wire.Source{kept, lost}), wire.View{})
	if u, ok := errors.AsType[*wire.Unavailable](err); !ok || !slices.Equal(u.Blobs, []blob.ID{lost.ID}) || !slices.Equal(u.Tried, []string{"a"}) {
		t.Errorf("got %#v", err)
	}
}

func TestChangedFileIsAFaultOfTheInput(t *testing.T) {
	n, path := newNodes(t), filepath.Join(t.TempDir(), "input")
	err := os.WriteFile(path, []byte("before"), 0o600)
	info, statErr := files.Stat(path)
	source := n.depots["master"].Name(path, "input", info)
	n.expect("a", source, wire.View{}, "before", "a>master")
	if err := errors.Join(err, statErr, os.WriteFile(path, []byte("and after"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := n.read("b", source, wire.View{}); !errors.Is(err, InputError("input changed while the job was reading it")) {
		t.Errorf("got %v", err)
	}
}
