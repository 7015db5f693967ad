// Package jobs lays out the state directory: one folder for each job, holding
// its description, journal, blobs and scratch files. Only the process that
// holds a job's lock changes its folder.
package jobs

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tfengine/tfengine/store/files"
)

const version = 1

// State is how a job last stood. A job whose process was killed stays Running.
type State string

// The states of a job.
const (
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// Description is what it takes to run a job again. It is stored as job.json.
type Description struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Command [][]byte  `json:"command"` // script and parameters, which need not be UTF-8
	Dir     []byte    `json:"dir"`
	Seed    uint64    `json:"seed"`
	Epoch   int       `json:"epoch"`
	State   State     `json:"state"`
	Started time.Time `json:"started"` // the latest run
	Ending  *Ending   `json:"ending,omitempty"`
}

// Job is a job whose lock this process holds.
type Job struct {
	Description
	folder string
	lock   *os.File
}

// Root is a state directory, by its absolute path.
type Root string

func (r Root) jobs() string { return filepath.Join(string(r), "jobs") }

// Cache is the folder of results that jobs share.
func (r Root) Cache() string { return filepath.Join(string(r), "cache") }

// Workers is the folder of the workers that use this state directory.
func (r Root) Workers() string { return filepath.Join(string(r), "workers") }

// Create starts a job that runs command in dir.
func (r Root) Create(command []string, dir string) (*Job, error) {
	var random [12]byte
	rand.Read(random[:])
	id := fmt.Sprintf("%s-%x", time.Now().Format("20060102-150405"), random[8:])
	job := &Job{folder: filepath.Join(r.jobs(), id)}
	job.Description = Description{Version: version, ID: id, Dir: []byte(dir), Seed: binary.BigEndian.Uint64(random[:])}
	for _, word := range command {
		job.Command = append(job.Command, []byte(word))
	}
	// Journals hold arguments and results, so they are private.
	err := os.MkdirAll(job.folder, 0o700)
	if err == nil {
		job.lock, err = files.Lock(filepath.Join(job.folder, "lock"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep state in %s: %w; choose another place with --state", r, err)
	}
	return job, nil
}

// Open locks an existing job; "" means the latest.
func (r Root) Open(id string) (*Job, error) {
	if id == "" {
		var err error
		if id, err = r.latest(); err != nil {
			return nil, err
		}
	}
	job, err := r.lock(id)
	if err != nil {
		return nil, err
	}
	if job.Description, err = r.describe(id); err != nil {
		job.lock.Close()
		return nil, err
	}
	return job, nil
}

func (r Root) lock(id string) (*Job, error) {
	ids, err := r.IDs()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(ids, id) {
		return nil, fmt.Errorf("there is no job %q in %s", id, r)
	}
	job := &Job{folder: filepath.Join(r.jobs(), id)}
	if job.lock, err = files.Lock(filepath.Join(job.folder, "lock")); err != nil {
		return nil, fmt.Errorf("job %s is %w", id, err)
	}
	return job, nil
}

// IDs lists the jobs.
func (r Root) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(r.jobs())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		// The folder may be a user's own, by a mistaken --state.
		if _, err := os.Stat(filepath.Join(r.jobs(), entry.Name(), "lock")); err == nil {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

func (r Root) latest() (string, error) {
	ids, err := r.IDs()
	if err != nil {
		return "", err
	}
	var latest Description
	for _, id := range ids {
		description, err := r.describe(id)
		if errors.Is(err, fs.ErrNotExist) {
			continue // it was killed before it began
		}
		if err != nil {
			return "", fmt.Errorf("%w; name another job, or remove that one with: tfengine clean %s", err, id)
		}
		if description.Started.After(latest.Started) {
			latest = description
		}
	}
	if latest.ID == "" {
		return "", fmt.Errorf("there is no job in %s", r)
	}
	return latest.ID, nil
}

func (r Root) describe(id string) (description Description, err error) {
	path := filepath.Join(r.jobs(), id, "job.json")
	encoded, err := os.ReadFile(path)
	switch {
	case err != nil:
	case json.Unmarshal(encoded, &description) != nil:
		err = fmt.Errorf("%s is damaged", path)
	case description.Version > version:
		err = fmt.Errorf("%s has format %d, from a newer tfengine", path, description.Version)
	case description.ID != id || len(description.Command) == 0:
		err = fmt.Errorf("%s is damaged", path)
	}
	return description, err
}

// Remove deletes a job that is not running.
func (r Root) Remove(id string) error {
	job, err := r.lock(id)
	if err != nil {
		return err
	}
	return job.Discard()
}

// Words returns the job's script and parameters.
func (d *Description) Words() (words []string) {
	for _, word := range d.Command {
		words = append(words, string(word))
	}
	return words
}

// Journal is the folder of the job's journal.
func (j *Job) Journal() string { return filepath.Join(j.folder, "journal") }

// Blobs is the folder of the data that the master holds.
func (j *Job) Blobs() string { return filepath.Join(j.folder, "blobs") }

// Scratch is the folder of what this run alone needs.
func (j *Job) Scratch() string { return filepath.Join(j.folder, "scratch") }

func (j *Job) clearScratch() error {
	files.RemoveDrafts(j.Scratch())
	return files.RemoveAll(j.Scratch())
}

// Begin records that the job runs, in a new epoch.
func (j *Job) Begin() error {
	j.forgetRun()
	j.Epoch, j.Started, j.Ending = j.Epoch+1, time.Now(), nil
	_ = j.clearScratch() // the tasks of a run that was just killed may still be writing
	if err := errors.Join(os.MkdirAll(j.Scratch(), 0o700), os.MkdirAll(j.Blobs(), 0o700)); err != nil {
		return err
	}
	return j.save(Running)
}

// End records how the run ended, frees what is no longer needed, and unlocks the job.
func (j *Job) End(state State) error {
	defer j.lock.Close()
	err := errors.Join(j.clearScratch(), j.save(state))
	if state == Done {
		err = errors.Join(err, files.RemoveAll(j.Blobs()))
	}
	return err
}

// Discard removes the job.
func (j *Job) Discard() error {
	defer j.lock.Close()
	return errors.Join(j.clearScratch(), files.RemoveAll(j.folder))
}

func (j *Job) save(state State) error {
	j.State = state
	encoded, err := json.Marshal(j.Description)
	if err != nil {
		return err
	}
	return files.Replace(filepath.Join(j.folder, "job.json"), encoded)
}
