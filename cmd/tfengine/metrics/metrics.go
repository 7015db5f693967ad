// Package metrics serves a worker's figures to Prometheus. They are only
// numbers: no name or text of any job appears in them.
package metrics

import (
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tfengine/tfengine/engine/worker"
)

// Serve answers at /metrics on addr for the rest of the process's life, and returns that URL.
func Serve(addr string, stats func() worker.Stats) (url string, err error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return "", err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collect(stats(), out) }))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	go func() { _ = server.Serve(listener) }() // nothing closes the listener
	return "http://" + listener.Addr().String() + "/metrics", nil
}

func collect(s worker.Stats, out chan<- prometheus.Metric) {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	for _, m := range []struct {
		name, help string
		kind       prometheus.ValueType
		value      float64
	}{
		{"cpus", "Cpus that the worker offers.", gauge, float64(s.Offered.CPUs)},
		{"cpus_busy", "Cpus that running tasks hold.", gauge, float64(s.Used.CPUs)},
		{"gpus", "GPUs that the worker offers.", gauge, float64(s.Offered.GPUs)},
		{"gpus_busy", "GPUs that running tasks hold.", gauge, float64(s.Used.GPUs)},
		{"memory_bytes", "Memory that the worker offers.", gauge, float64(s.Offered.Memory)},
		{"memory_reserved_bytes", "Memory that running tasks have reserved.", gauge, float64(s.Used.Memory)},
		{"jobs", "Jobs that are connected.", gauge, float64(s.Jobs)},
		{"tasks_queued", "Tasks that wait for their turn on this worker.", gauge, float64(s.Queued)},
		{"tasks_done_total", "Attempts that succeeded.", counter, float64(s.Done)},
		{"tasks_failed_total", "Attempts that failed or were killed.", counter, float64(s.Failed)},
		{"task_seconds_total", "Time that those attempts ran for.", counter, s.Seconds},
		{"fetched_bytes_total", "Data received from other nodes and from S3.", counter, float64(s.Fetched)},
	} {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("tfengine_worker_"+m.name, m.help, nil, nil), m.kind, m.value)
	}
}
