package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
)

func TestJoinAndLeave(t *testing.T) {
	key := NewKey()
	first := startNode(t, Config{Key: key, Worker: true})
	byName := strings.Replace(first.Addr(), "127.0.0.1", "localhost", 1)
	second := startNode(t, Config{Key: key, Worker: true, Join: []string{byName}})
	silent := newCable(t).LocalAddr().String()
	run := startNode(t, Config{Key: key, Join: []string{silent, second.Addr()}})
	if got := run.Members(); len(got) != 2 || !slices.Contains(got, first.roster.self) || !got[0].Worker {
		t.Fatalf("right after Start the members are %v", got)
	}
	awaitMembers(t, 2, first, second)
	if !slices.Contains(first.Members(), Member{run.roster.self.ID, run.Addr(), false}) {
		t.Errorf("the run is not among %v", first.Members())
	}

	<-first.Changed()
	if err := errors.Join(run.Close(), run.Close()); err != nil {
		t.Error(err)
	}
	<-first.Changed()
	awaitMembers(t, 1, first, second)
	if lost := first.roster.lostWorkers(); len(lost) > 0 {
		t.Errorf("a finished run is sought: %v", lost)
	}
}

func TestGoodbyeNeedsNoFailureDetector(t *testing.T) {
	key := NewKey()
	worker := startNode(t, Config{Key: key, Worker: true})
	run := startNode(t, Config{Key: key, Join: []string{worker.Addr()}})
	awaitMembers(t, 1, worker)
	run.sayGoodbye() // it still answers probes
	awaitMembers(t, 0, worker)
}

func TestStrangersAreRefused(t *testing.T) {
	key := NewKey()
	seed := startNode(t, Config{Key: key, Build: "one"})
	for _, patient := range []bool{false, true} {
		_, err := Start(t.Context(), Config{Key: NewKey(), Build: "one", Join: []string{seed.Addr()}, Patient: patient})
		wantError(t, err, "different cluster key")
		_, err = Start(t.Context(), Config{Key: key, Build: "two", Join: []string{seed.Addr()}, Patient: patient})
		wantError(t, err, `different build of tfengine ("one" there, "two" here)`)
	}
	if got := seed.Members(); len(got) > 0 {
		t.Errorf("strangers joined: %v", got)
	}
}

func TestTheAcceptingSideChecksTheKeyToo(t *testing.T) {
	key := NewKey()
	seed, stranger := startNode(t, Config{Key: key}), startNode(t, Config{Key: NewKey()})
	trusting := *stranger.endpoint.identity
	trusting.public = seed.endpoint.identity.public
	stranger.endpoint.identity = &trusting
	if _, err := stranger.Dial(t.Context(), seed.Addr(), Control); err == nil || isRefusal(err) {
		t.Errorf("got %v, want the seed's rejection", err)
	}
}

func TestUnreachableSeed(t *testing.T) {
	t.Parallel()
	silent := newCable(t).LocalAddr().String()
	_, err := Start(t.Context(), Config{Key: NewKey(), Join: []string{silent}})
	wantError(t, err, "cannot reach "+silent+": no answer")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = Start(ctx, Config{Key: NewKey(), Join: []string{silent}, Patient: true, Warn: func(string) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a patient node ended with %v", err)
	}
}

func TestPatientNodeWaitsForItsSeed(t *testing.T) {
	t.Parallel()
	key, late := NewKey(), newCable(t)
	worker := startNode(t, Config{
		Key: key, Join: []string{late.LocalAddr().String()}, Patient: true,
		Warn: func(string) { late.start(t, Config{Key: key}) },
	})
	if len(worker.Members()) != 1 {
		t.Errorf("the members are %v", worker.Members())
	}
}

func TestWorkerThatIsItsOwnSeed(t *testing.T) {
	own := newCable(t)
	n := own.start(t, Config{Key: NewKey(), Worker: true, Join: []string{own.LocalAddr().String()}})
	if len(n.Members()) != 0 {
		t.Errorf("the members are %v", n.Members())
	}
}

func TestPartitionHealsWithoutTheSeed(t *testing.T) {
	t.Parallel()
	key, link := NewKey(), newCable(t)
	seed := startNode(t, Config{Key: key})
	config := Config{Key: key, Worker: true, Join: []string{seed.Addr()}}
	near, far := startNode(t, config), link.start(t, config)
	serve(far, Data, echo)
	awaitMembers(t, 2, near, far)
	wantEcho(t, must(near.Dial(t.Context(), far.Addr(), Data)))
	seed.Close()

	link.unplugged.Store(true)
	_, err := near.Dial(t.Context(), far.Addr(), Data)
	wantError(t, err, "no answer")
	awaitMembers(t, 0, near, far)
	link.unplugged.Store(false)
	awaitMembers(t, 1, near, far)
	wantEcho(t, must(near.Dial(t.Context(), far.Addr(), Data)))
}

func TestSeedCrashesAndRestartsOnItsPort(t *testing.T) {
	t.Parallel()
	key, link := NewKey(), newCable(t)
	old := link.start(t, Config{Key: key, Worker: true})
	serve(old, Control, echo)
	run := startNode(t, Config{Key: key, Join: []string{old.Addr()}})
	wantEcho(t, must(run.Dial(t.Context(), old.Addr(), Control)))
	link.unplugged.Store(true)
	old.Close()

	restarted := startNode(t, Config{Key: key, Worker: true, Listen: old.Addr()})
	serve(restarted, Control, echo)
	wantEcho(t, must(run.Dial(t.Context(), old.Addr(), Control)))
	eventually(t, "the new node replaces the old", func() bool {
		return slices.Equal(run.Members(), []Member{restarted.roster.self})
	})
}

func TestGarbageIsHarmless(t *testing.T) {
	key := NewKey()
	seed := startNode(t, Config{Key: key})
	serve(seed, Control, echo)
	socket := must(net.Dial("udp", seed.Addr()))
	defer socket.Close()
	random := rand.NewChaCha8([32]byte{})
	for i := range 3000 {
		packet := make([]byte, i%1500)
		must(random.Read(packet))
		if i%2 == 1 {
			packet[0] = gossipMark
		}
		must(socket.Write(packet))
	}
	run := startNode(t, Config{Key: key, Join: []string{seed.Addr()}})
	wantEcho(t, must(run.Dial(t.Context(), seed.Addr(), Control)))
	// Streams would hide a fault that drops every gossip packet.
	eventually(t, "a gossip packet is answered", func() bool {
		_, err := run.gossip.Ping(seed.roster.self.ID, socket.RemoteAddr())
		return err == nil
	})
}
