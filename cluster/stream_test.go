package cluster

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"testing"
	"time"
)

func startPair(t testing.TB) (client, server *Node) {
	key := NewKey()
	return startNode(t, Config{Key: key}), startNode(t, Config{Key: key})
}

func TestDataWrittenBeforeCloseArrives(t *testing.T) {
	client, server := startPair(t)
	sent := make([]byte, 5<<20)
	must(rand.NewChaCha8([32]byte{}).Read(sent))
	serve(server, Data, func(conn net.Conn) { must(conn.Write(sent)) })
	if got := must(io.ReadAll(must(client.Dial(t.Context(), server.Addr(), Data)))); !bytes.Equal(got, sent) {
		t.Errorf("got %d of %d bytes, or other ones", len(got), len(sent))
	}

	conn := must(client.Dial(t.Context(), server.Addr(), Control))
	must(io.WriteString(conn, "last words"))
	conn.Close()
	if got := must(io.ReadAll(must(server.Accept(t.Context(), Control)))); string(got) != "last words" {
		t.Errorf("got %q", got)
	}
}

func TestThousandsOfStreamsShareOneConnection(t *testing.T) {
	client, server := startPair(t)
	serve(server, Data, echo)
	conns := make([]net.Conn, 2000)
	var dialing sync.WaitGroup
	for first := range 20 {
		dialing.Go(func() {
			for i := first; i < len(conns); i += 20 {
				conns[i] = must(client.Dial(t.Context(), server.Addr(), Data))
			}
		})
	}
	dialing.Wait()
	used := map[*connection]bool{}
	for _, conn := range conns {
		wantEcho(t, conn)
		conn.Close()
		used[conn.(*stream).conn] = true
	}
	if len(used) > 3 { // a stalled machine may replace a connection
		t.Errorf("%d connections were used", len(used))
	}
}

func TestUnreadStreamsBlockOnlyThemselves(t *testing.T) {
	client, server := startPair(t)
	for range 4 {
		stuck := must(client.Dial(t.Context(), server.Addr(), Data))
		must(server.Accept(t.Context(), Data))
		must(stuck.Write(make([]byte, quicConfig.InitialStreamReceiveWindow-1024)))
	}
	serve(server, Data, echo)
	wantEcho(t, must(client.Dial(t.Context(), server.Addr(), Data)))
}

func TestDeadlinesAndCloseWakeBlockedCalls(t *testing.T) {
	client, server := startPair(t)
	conn := must(client.Dial(t.Context(), server.Addr(), Data))
	calls := []func([]byte) (int, error){conn.Read, conn.Write}
	tooMuch := make([]byte, 8<<20)
	if err := conn.SetDeadline(time.Now().Add(50 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	for _, call := range calls {
		if _, err := call(tooMuch); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("past the deadline: %v", err)
		}
	}
	if err := conn.SetDeadline(time.Time{}); err != nil {
		t.Fatal(err)
	}
	var blocked sync.WaitGroup
	for _, call := range calls {
		blocked.Go(func() {
			if _, err := call(tooMuch); !errors.Is(err, net.ErrClosed) {
				t.Errorf("after Close: %v", err)
			}
		})
	}
	time.AfterFunc(50*time.Millisecond, func() { conn.Close() })
	blocked.Wait()
}

func TestClosingANodeEndsItsStreams(t *testing.T) {
	client, server := startPair(t)
	conn := must(client.Dial(t.Context(), server.Addr(), Control))
	server.Close()
	_, err := conn.Read(make([]byte, 1))
	wantError(t, err, "the node has stopped")
	_, acceptErr := server.Accept(t.Context(), Data)
	_, dialErr := server.Dial(t.Context(), client.Addr(), Data)
	if !errors.Is(acceptErr, net.ErrClosed) || !errors.Is(dialErr, net.ErrClosed) {
		t.Errorf("a closed node gave %v and %v", acceptErr, dialErr)
	}
}

func BenchmarkThroughput(b *testing.B) {
	client, server := startPair(b)
	serve(server, Data, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	conn := must(client.Dial(b.Context(), server.Addr(), Data))
	block := make([]byte, 1<<20)
	b.SetBytes(int64(len(block)))
	for b.Loop() {
		must(conn.Write(block))
	}
}

func BenchmarkJoinAndLeave(b *testing.B) {
	key := NewKey()
	seed := startNode(b, Config{Key: key})
	for b.Loop() {
		must(Start(b.Context(), Config{Key: key, Join: []string{seed.Addr()}})).Close()
	}
}
