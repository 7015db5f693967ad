// Package page serves the job page. It listens on loopback only, and every
// request needs the token and a loopback Host, which keeps out other users of
// the machine and other sites in the browser. It changes nothing, the page may
// load nothing from elsewhere, and no answer grows with the number of tasks.
package page

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tfengine/tfengine/store/jobs"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed graph.js
	graphScript string
	//go:embed timeline.js
	timelineScript string
	//go:embed page.js
	pageScript string
)

// Serve serves the page for the rest of the process's life, and returns its URL.
func Serve(root jobs.Root, port uint16) (string, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return "", fmt.Errorf("cannot serve the page: %w", err)
	}
	script := graphScript + timelineScript + pageScript
	whole := strings.NewReplacer("/*style*/", style, "/*script*/", script).Replace(markup)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, whole)
	})
	(&api{root: root}).addTo(mux)
	g := guard{next: mux, token: rand.Text(), policy: fmt.Sprintf(
		"default-src 'none'; script-src %s; style-src %s; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
		digest(script), digest(style))}
	server := &http.Server{Handler: g, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // nothing closes the listener
	return fmt.Sprintf("http://%s/?token=%s", listener.Addr(), g.token), nil
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

type guard struct {
	next          http.Handler
	token, policy string
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", g.policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	// Any port will do, since an ssh tunnel may have another.
	host := (&url.URL{Host: r.Host}).Hostname()
	switch {
	case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host):
		http.Error(w, "This page answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(g.token)) != 1:
		http.Error(w, "Open the whole address that tfengine printed, with its token.", http.StatusForbidden)
	default:
		g.next.ServeHTTP(w, r)
	}
}
