package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/tfengine/tfengine/cluster"
)

const module = "github.com/tfengine/tfengine"

type harness struct {
	options
	self    string // this program
	source  string // the bench folder
	scratch string
}

// newHarness builds tfengine as a user would, unless a binary is given.
func newHarness(ctx context.Context, opts options) (*harness, error) {
	source, err := output(command(ctx, "go", "list", "-f", "{{.Dir}}", module+"/bench"))
	if err != nil {
		return nil, err
	}
	h := &harness{options: opts, source: strings.TrimSpace(source)}
	os.Setenv(cluster.KeyVariable, cluster.NewKey().Text())
	if h.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if h.python, err = filepath.Abs(h.python); err != nil {
		return nil, err
	}
	if h.scratch, err = os.MkdirTemp("", "tfengine-bench-"); err != nil {
		return nil, err
	}
	if h.tfengine != "" {
		h.tfengine, err = filepath.Abs(h.tfengine)
	} else {
		h.tfengine = filepath.Join(h.scratch, "tfengine")
		_, err = output(command(ctx, "go", "build", "-o", h.tfengine, module+"/cmd/tfengine"))
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *harness) close() { _ = os.RemoveAll(h.scratch) }

// A trial is one workload being measured.
type trial struct {
	*harness
	workload
	folder string
	count  int // the size after scaling
	// The first program's output is kept, and every later one must agree with it.
	reference, referenceOwner string
}

// newTrial makes the inputs, in a folder that the caller removes.
func (h *harness) newTrial(w workload) (t *trial, err error) {
	t = &trial{harness: h, workload: w, count: w.size}
	if !w.fixed {
		t.count = max(1, int(float64(w.size)*h.scale))
	}
	if t.folder, err = os.MkdirTemp(h.scratch, w.name); err != nil {
		return t, err
	}
	for name, generator := range w.inputs {
		write := generator.Write
		if strings.HasSuffix(name, "/") {
			write = generator.WriteMany
		}
		if err := write(filepath.Join(t.folder, name), t.count); err != nil {
			return t, err
		}
	}
	syscall.Sync() // or the first program would pay for writing them back
	return t, nil
}

// compare returns the results of the programs that succeeded, tfengine's first, and the errors of the others.
func (h *harness) compare(ctx context.Context, w workload) ([]result, error) {
	t, err := h.newTrial(w)
	defer func() { _ = os.RemoveAll(t.folder) }()
	if err != nil {
		return nil, err
	}
	var results []result
	var failures []error
	record := func(program string, r result, err error) {
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s, %s: failed\n", w.name, program)
			failures = append(failures, fmt.Errorf("%s, %s: %w", w.name, program, err))
			return
		}
		fmt.Fprintf(os.Stderr, "%s, %s: %.3f s\n", w.name, program, r.seconds)
		r.workload, r.unit, r.program = w.name, w.unit, program
		results = append(results, r)
	}
	r, err := t.measureEngine(ctx, w.workers)
	if record(engineName, r, err); h.cluster && w.workers == 0 && !w.oneCPU {
		r, err := t.measureEngine(ctx, cores)
		record(clusterName, r, err)
	}
	for _, p := range h.peersOf(w) {
		r, err := t.measurePeer(ctx, p)
		record(p.name, r, err)
	}
	for _, variant := range w.variants {
		t.script = w.script + " " + variant
		r, err := t.measureEngine(ctx, w.workers)
		record(variantPrefix+variant, r, err)
	}
	return results, errors.Join(failures...)
}

// attempt calls run with a command's arguments and an empty folder to work in, then checks the output.
func (t *trial) attempt(program, template string, count int, run func(folder string, args []string) error) error {
	folder, err := os.MkdirTemp(t.folder, "run")
	if err != nil {
		return err
	}
	out := filepath.Join(folder, "out")
	if err := run(folder, t.expand(template, count, out)); err != nil {
		return err
	}
	if t.check != nil {
		if err := t.check(t.folder, out); err != nil {
			return err
		}
	}
	if t.agree != nil {
		if t.reference == "" {
			t.reference, t.referenceOwner = out, program
			return nil
		}
		if err := t.agree(t.reference, out); err != nil {
			return fmt.Errorf("the result differs from %s's: %w", t.referenceOwner, err)
		}
	}
	return os.RemoveAll(folder)
}

func (t *trial) expand(template string, count int, out string) []string {
	pairs := []string{"{bench}", t.source, "{self}", t.self, "{n}", strconv.Itoa(count), "{out}", out}
	for name := range t.inputs {
		pairs = append(pairs, "{"+name+"}", filepath.Join(t.folder, name))
	}
	args := strings.Fields(template)
	for i, arg := range args {
		args[i] = strings.NewReplacer(pairs...).Replace(arg)
	}
	return args
}
