package kubernetes

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// Probes answers /live while the process runs, and /ready while Ready is set. It tells nothing else, so it needs no key.
type Probes struct{ Ready atomic.Bool }

// Listen serves the probes on a TCP address for the rest of the process.
func (p *Probes) Listen(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("cannot answer probes; check --probes (%w)", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /live", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /ready", func(w http.ResponseWriter, _ *http.Request) {
		if !p.Ready.Load() {
			http.Error(w, "joining or draining", http.StatusServiceUnavailable)
		}
	})
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // if it ends, the probes fail, which is the report
	return nil
}
