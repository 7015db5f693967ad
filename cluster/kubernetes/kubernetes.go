// Package kubernetes writes the manifests of a pool of workers, and answers their
// probes. It never talks to an API server: the user applies what it prints.
package kubernetes

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/tfengine/tfengine/cluster"
)

// Pool describes the workers.
type Pool struct {
	Name, Namespace, Image string
	Workers, CPUs, GPUs    int
	Memory                 int64
	Tags                   []string
	Grace                  time.Duration // for a worker to drain
	Key                    cluster.Key
}

//go:embed manifests.yaml
var source string

var label = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)

// Check names the flag whose value Kubernetes would refuse.
func (p Pool) Check() error {
	const rule = "must be at most 63 lower-case letters, digits and inner dashes"
	switch {
	case !label.MatchString(p.Name) || p.Name[0] <= '9':
		return fmt.Errorf("--name %s, and start with a letter; %q is not", rule, p.Name)
	case p.Namespace != "" && !label.MatchString(p.Namespace):
		return fmt.Errorf("--namespace %s; %q is not", rule, p.Namespace)
	case p.Image == "" || strings.ContainsAny(p.Image, " \t\r\n"):
		return fmt.Errorf("--image must name an image that was built from tfengine's Dockerfile, not %q", p.Image)
	case p.Workers < 0 || p.Workers > 1<<16:
		return fmt.Errorf("--workers must be from 0 to %d, not %d", 1<<16, p.Workers)
	case p.Grace < time.Second:
		return fmt.Errorf("--grace must be 1s or more, not %s", p.Grace)
	}
	return nil
}

// Write prints the manifests, the key among them.
func (p Pool) Write(w io.Writer) error {
	return template.Must(template.New("manifests").Funcs(template.FuncMap{
		"quote": func(text string) (string, error) { // a JSON string is a YAML one
			quoted, err := json.Marshal(text)
			return string(quoted), err
		},
		"unexpanded": func(argument string) string { return strings.ReplaceAll(argument, "$", "$$") },
		"seconds":    func(d time.Duration) int64 { return int64(d / time.Second) },
		"port":       func() int { return cluster.DefaultPort },
	}).Parse(source)).Execute(w, p)
}
