package process

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// Keeper is a process that kills the groups in its care when this process dies,
// which it learns from the end of a pipe.
type Keeper struct {
	mark    string // in the environment of every task, to find those that left their group
	start   func() error
	pipe    *os.File
	started atomic.Uint64
}

// NewKeeper returns a keeper that starts with the first group. The command line must run Keep.
func NewKeeper(commandLine func() []string) *Keeper {
	k := &Keeper{mark: "TF_KEEPER=" + rand.Text()}
	k.start = sync.OnceValue(func() error {
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		defer r.Close()
		command := commandLine()
		keeper := exec.Command(command[0], append(command[1:], k.mark)...)
		keeper.Stdin, keeper.Dir, keeper.Env = r, "/", []string{"GOMAXPROCS=1"}
		keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		k.pipe = w
		return keeper.Start()
	})
	return k
}

func (k *Keeper) markOf(owner string) string { return k.mark + "/" + owner + "/" }

// Sweep kills the processes that an owner's commands have left behind.
func (k *Keeper) Sweep(owner string) { sweep(k.markOf(owner)) }

// tell gives the keeper a group or, if negative, takes it back.
func (k *Keeper) tell(group int) {
	_, _ = k.pipe.Write(binary.LittleEndian.AppendUint32(nil, uint32(int32(group)))) // tasks can run without a keeper
}

const restMilliseconds = 20

// Keep is the keeper's side: it follows orders until they end, then kills.
func Keep(orders *os.File, mark string) {
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	groups := map[int32]bool{}
	buffered := bufio.NewReaderSize(orders, 64<<10)
	for group := int32(0); binary.Read(buffered, binary.LittleEndian, &group) == nil; {
		if group > 0 {
			groups[group] = true
		} else {
			delete(groups, -group)
		}
		// Waking for each order would slow short programs down. The end of the pipe cuts this short.
		if buffered.Buffered() == 0 {
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(orders.Fd())}}, restMilliseconds)
		}
	}
	for group := range groups {
		_ = syscall.Kill(-int(group), syscall.SIGKILL) // it may be empty already
	}
	sweep(mark)
}

func sweep(mark string) {
	// A stray may fork while the others are being killed.
	for round := 0; round < 10 && killMarked(mark) > 0; round++ {
	}
}
