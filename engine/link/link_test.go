package link

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

func TestFramesCarryAnyBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		noise := make([]byte, MaxFrame+1)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		writes := [][]byte{bytes.Repeat([]byte("text "), MaxFrame), nil, {1}, noise, make([]byte, MaxFrame)}
		go func() {
			sender := NewFrames(near, time.Second)
			defer sender.Close()
			for _, content := range writes {
				_, _ = sender.Write(content) // the receiver shows a failure
				time.Sleep(time.Minute)      // heartbeats keep it waiting
			}
		}()
		receiver := NewFrames(far, time.Second)
		receiver.heartbeat.Stop()
		if got, err := io.ReadAll(receiver); err != nil && !errors.Is(err, io.ErrClosedPipe) || !bytes.Equal(got, bytes.Join(writes, nil)) {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	})
}

func TestFramesRefuseSilenceAndOversize(t *testing.T) {
	for sent, want := range map[string]string{
		"":                                     "silent for 4s",
		"\x00\x00\x00\x09half":                 "silent for 4s",
		"\x00\x04\x00\x01":                     "oversized",
		"\x80\x00\x00\x05\xff\xff\xff\xff\x0f": "oversized",
		"\x80\x00\x00\x02\x09\xff":             "corrupt",
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			go func() { _, _ = io.Copy(near, strings.NewReader(sent)) }()
			frames := NewFrames(far, WorkerPatience)
			defer frames.Close()
			if _, err := io.ReadAll(frames); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gave %v", sent, err)
			}
		})
	}
}

func TestSharedValueTravelsOnceUntilTheBudgetIsSpent(t *testing.T) {
	var stream bytes.Buffer
	sender, receiver := NewCodec[wire.Orders, wire.Report](nil, &stream), NewCodec[wire.Report, wire.Orders](&stream, nil)
	code := bytes.Repeat([]byte("code"), 1000)
	task := &wire.Task{Traits: &wire.Traits{}, Function: &wire.Function{Shared: []*wire.Shared[[]byte]{wire.Share(blob.Sum(code), code)}}}
	for i, travels := range []bool{true, false, true, false} {
		if i == 2 {
			sender.sent.bytes = sharedBudget + 1
		}
		err := sender.Send(&wire.Orders{Assign: []wire.Assignment{{Task: task}, {Task: task}}})
		if copies := stream.Len() / len(code); err != nil || copies > 1 || (copies == 1) != travels {
			t.Fatalf("message %d has %d bytes, %v", i, stream.Len(), err)
		}
		if got, err := receiver.Receive(); err != nil || !bytes.Equal(got.Assign[1].Task.Function.Shared[0].Value, code) {
			t.Fatalf("message %d arrived without its code, %v", i, err)
		}
	}
	sender.sent.sources[blob.Hash{1}] = 0
	err := sender.Send(&wire.Orders{Assign: []wire.Assignment{{Task: task, Inputs: []*wire.Shared[wire.Source]{{ID: blob.Hash{1}}}}}})
	if _, receiveErr := receiver.Receive(); err != nil || !errors.Is(receiveErr, errMalformed) {
		t.Errorf("a value that was never sent gave %v, %v", err, receiveErr)
	}
}

func TestPipeDeliversInOrderAndThenEnds(t *testing.T) {
	toWorker, toMaster := Pipe()
	for i := range 3 {
		toWorker.Send(&wire.Orders{Recall: i})
	}
	toWorker.Close()
	for i := range 3 {
		if orders, err := toMaster.Receive(); err != nil || orders.Recall != i {
			t.Fatalf("got %v, %v", orders, err)
		}
	}
	if _, err := toMaster.Receive(); err == nil {
		t.Error("a closed link goes on")
	}
}

func TestBulkCarriesAnyBytes(t *testing.T) {
	noise := make([]byte, batchSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, writes := range [][][]byte{
		{noise, {1}, bytes.Repeat([]byte("text "), 2*batchSize), nil, noise[:MaxFrame]},
		{noise[:batchSize]},
		{{2}},
	} {
		near, far := net.Pipe()
		go func() {
			sender := NewFrames(near, time.Minute)
			defer sender.Close()
			bulk := sender.Bulk()
			for _, content := range writes {
				_, _ = bulk.Write(content) // the receiver shows a failure
			}
			_ = bulk.End()
		}()
		receiver := NewFrames(far, time.Minute)
		receiver.heartbeat.Stop()
		if got, err := io.ReadAll(receiver); err != nil && !errors.Is(err, io.ErrClosedPipe) || !bytes.Equal(got, bytes.Join(writes, nil)) {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	}
}

func TestCompressionPausesOnAFasterLink(t *testing.T) {
	text := bytes.Repeat([]byte("text "), MaxFrame/5)
	for linkRate, shrinks := range map[float64]bool{0: true, 1: true, 1e18: false} {
		p := packer{linkRate: linkRate}
		if p.pack(nil, text); len(p.pack(nil, text)) < len(text) != shrinks {
			t.Errorf("at %g bytes a second, the second frame should shrink: %v", linkRate, shrinks)
		}
	}
}
