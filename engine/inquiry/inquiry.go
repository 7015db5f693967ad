// Package inquiry lets other processes of the same user ask a running job why
// it waits, or tell it to stop. The socket lies in the job's private folder. A
// question is one line and its answer is JSON; neither side waits for long.
package inquiry

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/tfengine/tfengine/engine/supervisor"
)

// Question is what a job can be asked.
type Question string

// The questions. Each names the version of its answer.
const (
	Status Question = "status 1\n"
	Cancel Question = "cancel 1\n"
)

const patience = 3 * time.Second

// Answer is what only the running job knows.
type Answer struct {
	Note  string            `json:"note"` // what the job as a whole waits for
	Waits []supervisor.Wait `json:"waits"`
}

// Listen answers questions at path until stop is called. The caller must be the only one to use path.
func Listen(path string, answer func(Question) Answer) (stop func(), err error) {
	os.Remove(path) // a killed run leaves it
	listener, err := reach(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(100 * time.Millisecond) // out of descriptors
			} else {
				go serve(conn, answer)
			}
		}
	}()
	return func() {
		listener.Close()
		os.Remove(path)
	}, nil
}

func serve(conn net.Conn, answer func(Question) Answer) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only once it is closed
	line, _ := bufio.NewReader(io.LimitReader(conn, 64)).ReadString('\n')
	if question := Question(line); question == Status || question == Cancel {
		_ = json.NewEncoder(conn).Encode(answer(question)) // the asker may have gone
	}
}

// Ask puts a question to the job that listens at path.
func Ask(path string, question Question) (answer Answer, err error) {
	conn, err := reach(path, func(short string) (net.Conn, error) { return net.DialTimeout("unix", short, patience) })
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	_, err = io.WriteString(conn, string(question))
	if err = errors.Join(err, conn.SetDeadline(time.Now().Add(patience))); err == nil {
		err = json.NewDecoder(conn).Decode(&answer)
	}
	return answer, err
}

// reach gives use a name for path that fits a socket's address.
func reach[T any](path string, use func(short string) (T, error)) (none T, err error) {
	const longest = 100
	if len(path) <= longest {
		return use(path)
	}
	// Not $TMPDIR, which may be as long as the path.
	dir, err := os.MkdirTemp("/tmp", "tfengine-")
	if err != nil {
		return none, fmt.Errorf("its path is too long for a socket: %w", err)
	}
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "job")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
