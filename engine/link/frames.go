package link

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/minio/minlz"
)

const (
	// MaxFrame is the most that one frame may hold, before or after compression.
	MaxFrame = 256 << 10

	headerSize    = 4
	compressedBit = 1 << 31

	heartbeatEvery = 500 * time.Millisecond
	// QUIC answers only a packet of some size with a reset, and a reset is how a
	// restarted peer is noticed at once. So a heartbeat is many empty frames.
	heartbeatSize = 16 * headerSize

	smallestCompressed = 1 << 10
	// After a frame whose compression did not pay, this many are not tried.
	pauseAfterMiss = 15
)

// Frames is a byte stream over a network connection. It compresses what
// shrinks, shows the peer that this side lives, and fails when the peer has
// been silent for too long. One goroutine may read while another writes.
type Frames struct {
	conn    net.Conn
	silence time.Duration

	in               *bufio.Reader
	plain            int // bytes of an uncompressed frame that are still in in
	unread           []byte
	packed, unpacked []byte

	writing   sync.Mutex
	out       []byte
	packer    packer
	heartbeat *time.Timer
}

// NewFrames wraps conn. A read fails once nothing has arrived for silence.
func NewFrames(conn net.Conn, silence time.Duration) *Frames {
	f := &Frames{conn: conn, silence: silence}
	f.in = bufio.NewReader(impatientReader{f})
	f.writing.Lock()
	defer f.writing.Unlock()
	f.heartbeat = time.AfterFunc(heartbeatEvery, f.beat)
	return f
}

func (f *Frames) beat() {
	f.writing.Lock()
	defer f.writing.Unlock()
	if _, err := f.conn.Write(make([]byte, heartbeatSize)); err == nil {
		f.heartbeat.Reset(heartbeatEvery)
	}
}

type impatientReader struct{ *Frames }

func (r impatientReader) Read(p []byte) (int, error) {
	if err := r.conn.SetReadDeadline(time.Now().Add(r.silence)); err != nil {
		return 0, err
	}
	n, err := r.conn.Read(p)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		err = fmt.Errorf("silent for %v", r.silence)
	}
	return n, err
}

func (f *Frames) Write(p []byte) (int, error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	for sent := 0; sent < len(p); sent += MaxFrame {
		f.out = f.packer.pack(f.out[:0], p[sent:min(sent+MaxFrame, len(p))])
		if _, err := f.conn.Write(f.out); err != nil {
			return sent, err
		}
	}
	return len(p), nil
}

type packer struct {
	untried  int
	linkRate float64 // bytes a second, or 0 if not known
}

// pack appends the frame that holds payload.
func (p *packer) pack(frames, payload []byte) []byte {
	frames = slices.Grow(frames, headerSize+minlz.MaxEncodedLen(len(payload)))
	if p.untried > 0 {
		p.untried--
	} else if len(payload) >= smallestCompressed {
		body, began := len(frames)+headerSize, time.Now()
		size := len(minlz.TryEncode(frames[body:cap(frames)], payload, minlz.LevelFastest))
		shrinks, outrunsLink := size > 0 && size < len(payload)*3/4, time.Since(began).Seconds()*p.linkRate < float64(len(payload)/2)
		if !shrinks || !outrunsLink {
			p.untried = pauseAfterMiss
		}
		if shrinks {
			return binary.BigEndian.AppendUint32(frames, uint32(size)|compressedBit)[:body+size]
		}
	}
	return append(binary.BigEndian.AppendUint32(frames, uint32(len(payload))), payload...)
}

func resized(buffer []byte, size int) []byte {
	if cap(buffer) < size {
		return make([]byte, size)
	}
	return buffer[:size]
}

var errOversized = errors.New("the peer sent an oversized frame")

func (f *Frames) fill() error {
	for len(f.unread) == 0 && f.plain == 0 {
		var header [headerSize]byte
		if _, err := io.ReadFull(f.in, header[:]); err != nil {
			return err
		}
		word := binary.BigEndian.Uint32(header[:])
		if word&^compressedBit > MaxFrame {
			return errOversized
		}
		if word&compressedBit == 0 {
			f.plain = int(word)
			continue
		}
		f.packed = resized(f.packed, int(word&^compressedBit))
		if _, err := io.ReadFull(f.in, f.packed); err != nil {
			return err
		}
		size, err := minlz.DecodedLen(f.packed)
		if err != nil || size > MaxFrame {
			return errOversized
		}
		f.unpacked = resized(f.unpacked, size)
		if f.unread, err = minlz.Decode(f.unpacked, f.packed); err != nil {
			return err
		}
	}
	return nil
}

func (f *Frames) Read(p []byte) (int, error) {
	if err := f.fill(); err != nil {
		return 0, err
	}
	if f.plain > 0 {
		n, err := io.ReadFull(f.in, p[:min(len(p), f.plain)])
		f.plain -= n
		return n, err
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// ReadByte keeps decoders from adding a buffer that would read past their message.
func (f *Frames) ReadByte() (byte, error) {
	var b [1]byte
	_, err := f.Read(b[:])
	return b[0], err
}

// Close ends both directions.
func (f *Frames) Close() error {
	f.heartbeat.Stop()
	return f.conn.Close()
}
