package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tfengine/tfengine/engine/master"
	"github.com/tfengine/tfengine/store/jobs"
)

// A detached job is this command run again in a session of its own. It keeps the
// caller's stdout and stderr until it is under way, so that wrong parameters are
// reported as they are without --detach.
const (
	detachedVariable = "TFENGINE_INTERNAL_DETACHED"
	underWayFD       = 3 // gets one byte when the job is under way
	// underWayAfter is when a controller that has sent no task counts as under way.
	underWayAfter = time.Second
)

func (f *jobFlags) addDetach() {
	f.set.BoolVar(&f.detach, "detach", false, "run in the background, and print the job's id")
}

// detach starts the job and returns once it is under way, or has failed to be.
func detach() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	news, tell, err := os.Pipe()
	if err != nil {
		return err
	}
	defer news.Close()
	child := exec.Command(self, os.Args[1:]...)
	child.Env, child.SysProcAttr = append(os.Environ(), detachedVariable+"=1"), &syscall.SysProcAttr{Setsid: true}
	child.Stdout, child.Stderr, child.ExtraFiles = os.Stdout, os.Stderr, []*os.File{tell}
	if err := cmp.Or(child.Start(), tell.Close()); err != nil {
		return err
	}
	if n, _ := news.Read(make([]byte, 1)); n == 1 {
		return nil
	}
	if err = child.Wait(); child.ProcessState != nil && child.ProcessState.Exited() {
		return exitError{status: child.ProcessState.ExitCode()}
	}
	return err
}

// detached is the job's side. It is nil for a job in the foreground, which has nobody to release.
type detached struct {
	job    string
	caller [2]int // its stdout and stderr
	once   sync.Once
}

// asDetached returns nil unless detach started this process.
func asDetached() *detached {
	if os.Getenv(detachedVariable) == "" {
		return nil
	}
	os.Unsetenv(detachedVariable)
	syscall.CloseOnExec(underWayFD)
	return &detached{}
}

// directOutput says where the job can be watched, and then takes a detached one away from the terminal.
func (r *jobRun) directOutput() error {
	if err := r.showPage(); err != nil || r.detached == nil {
		return err
	}
	r.terminal.live = false
	return r.detached.redirect(r.job.Glimpse())
}

// redirect sends this process's output to the job's folder.
func (d *detached) redirect(job *jobs.Glimpse) error {
	for i, stream := range []string{"stdout", "stderr"} {
		file, err := os.OpenFile(job.Output(stream), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		if d.caller[i], err = unix.FcntlInt(uintptr(i+1), unix.F_DUPFD_CLOEXEC, underWayFD+1); err == nil {
			err = unix.Dup2(int(file.Fd()), i+1)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	d.job = job.ID
	return nil
}

// releaseWhenBusy releases the caller at the first task.
func (d *detached) releaseWhenBusy(m *master.Master) {
	if d == nil {
		return
	}
	go func() {
		for began := time.Now(); time.Since(began) < underWayAfter && len(m.Progress().Stages) == 0; {
			time.Sleep(5 * time.Millisecond)
		}
		d.release()
	}()
}

// release tells the caller the job's id, and lets it go.
func (d *detached) release() {
	if d == nil || d.job == "" {
		return
	}
	// The caller may have gone, and the job goes on all the same.
	d.once.Do(func() {
		_, _ = unix.Write(d.caller[0], fmt.Appendln(nil, d.job))
		_, _ = unix.Close(d.caller[0]), unix.Close(d.caller[1])
		_, _ = unix.Write(underWayFD, []byte{1})
		_ = unix.Close(underWayFD)
	})
}

// reattach gives the output back to the caller, and reports false if that has been released.
func (d *detached) reattach() (attached bool) {
	if d == nil {
		return true
	}
	d.once.Do(func() { attached = errors.Join(unix.Dup2(d.caller[0], 1), unix.Dup2(d.caller[1], 2)) == nil })
	return attached
}
