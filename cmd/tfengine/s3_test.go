package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"golang.org/x/sync/errgroup"
)

const (
	s3Key    = "test-key"
	s3Secret = "test-secret-that-must-not-leak"
)

// objectStore is SeaweedFS on loopback, with the bucket "data".
type objectStore struct {
	*minio.Core
	t    *testing.T
	addr string
}

func startObjectStore(t *testing.T) *objectStore {
	if _, err := exec.LookPath("weed"); err != nil {
		t.Skip("needs weed, from SeaweedFS")
	}
	box := newSandbox(t)
	box.write("s3.json", fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, s3Key, s3Secret))
	args := []string{
		"weed", "server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256",
		"-volume.max=50", "-volume.minFreeSpace=100MiB", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	ports := unusedPorts(8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	server := box.startCommand(args...)
	store := &objectStore{t: t, addr: fmt.Sprint("127.0.0.1:", ports[0])}
	var err error
	store.Core, err = minio.NewCore(store.addr, &minio.Options{Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: "us-east-1"})
	box.check(err)
	box.eventually("SeaweedFS", func() bool {
		if server.hasEnded() {
			t.Fatal(server)
		}
		if conn, err := net.Dial("tcp", store.addr); err != nil || conn.Close() != nil {
			return false
		}
		_ = store.MakeBucket(t.Context(), "data", minio.MakeBucketOptions{}) // the write shows whether it exists
		return store.put("ready", "x") == nil
	})
	return store
}

// unusedPorts picks from below the range that the system hands out, so that no other test takes them meanwhile.
func unusedPorts(n int) (ports []int) {
	for port := 20000 + rand.IntN(8000); len(ports) < n; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			ports = append(ports, port)
		}
	}
	return ports
}

func (s *objectStore) put(key, content string) error {
	_, err := s.Client.PutObject(s.t.Context(), "data", key, strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
	return err
}

// folder returns the objects under a prefix, by the rest of their keys.
func (s *objectStore) folder(prefix string) map[string]string {
	objects := map[string]string{}
	for info := range s.ListObjectsIter(s.t.Context(), "data", minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		body, _, _, err := s.GetObject(s.t.Context(), "data", info.Key, minio.GetObjectOptions{})
		if err != nil {
			s.t.Fatal(info.Err, err)
		}
		content, _ := io.ReadAll(body)
		body.Close()
		objects[strings.TrimPrefix(info.Key, prefix)] = string(content)
	}
	return objects
}

// s3Proxy stands between a process and the store, to see its requests and to break some.
type s3Proxy struct {
	url      string
	mu       sync.Mutex
	requests []string
	meddle   func(w http.ResponseWriter, r *http.Request, seen int) (handled bool)
}

func (s *objectStore) proxy() *s3Proxy {
	p, forward := &s3Proxy{}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.addr})
	forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.requests = append(p.requests, strings.TrimSpace(r.Method+" "+r.URL.RequestURI()+" "+r.Header.Get("Range")))
		meddle, seen := p.meddle, len(p.requests)
		p.mu.Unlock()
		if meddle == nil || !meddle(w, r, seen) {
			forward.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *s3Proxy) meddleWith(meddle func(http.ResponseWriter, *http.Request, int) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meddle = meddle
}

func (p *s3Proxy) seen(prefix string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(request string) bool { return !strings.HasPrefix(request, prefix) })
}

func s3Settings(endpoint, secret string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + s3Key, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_SESSION_TOKEN=", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

// TestS3 runs alone, because SeaweedFS refuses writes when it is short of cpu.
func TestS3(t *testing.T) {
	store := startObjectStore(t)
	for name, test := range map[string]func(*testing.T, *objectStore, *sandbox, *s3Proxy){
		"word count": s3WordCount, "listing": s3Listing, "multipart": s3Multipart, "mistakes": s3Mistakes,
	} {
		t.Run(name, func(t *testing.T) {
			box, proxy := newSandbox(t), store.proxy()
			box.env = s3Settings(proxy.url, s3Secret)
			test(t, store, box, proxy)
		})
	}
}

func s3WordCount(t *testing.T, store *objectStore, box *sandbox, master *s3Proxy) {
	r, counts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	var text strings.Builder
	for range 100_000 {
		word := strings.Repeat(string(rune('a'+r.IntN(26))), 1+r.IntN(9))
		counts[word]++
		text.WriteString(word + string(" \n"[r.IntN(2)]))
	}
	box.check(store.put("books/a b.txt", text.String()))
	var want strings.Builder
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&want, "%s\t%d\n", word, counts[word])
	}
	count := func(command ...string) {
		t.Helper()
		box.ok(append(command, "mapreduce", "--input", "s3://data/books/*.txt", "--output", "s3://data/counts")...)
		if got := store.folder("counts/"); !maps.Equal(got, map[string]string{"part-00000": want.String(), "_SUCCESS": ""}) {
			t.Fatalf("got %.300q", got)
		}
	}
	master.meddleWith(func(w http.ResponseWriter, _ *http.Request, seen int) bool {
		if seen%7 == 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return seen%7 == 0
	})
	count("run")
	master.meddleWith(nil)
	if puts := master.seen("P"); !strings.Contains(puts[len(puts)-1], "_SUCCESS") {
		t.Errorf("_SUCCESS was not written last: %q", puts)
	}

	// Workers read for themselves, and one whose key is refused goes through the master.
	for _, secret := range []string{s3Secret, "wrong"} {
		workers, own := newSandbox(t), store.proxy()
		workers.env = s3Settings(own.url, secret)
		count(on("run", workers.startWorkers(1))...)
		if reads := own.seen("GET /data/books/"); len(reads) == 0 || secret == s3Secret && (len(reads) < 2 || !strings.Contains(reads[1], "bytes=")) {
			t.Errorf("the worker's reads: %q", reads)
		}
	}
	box.check(filepath.WalkDir(box.dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(s3Secret)) {
			t.Errorf("%s holds the secret key", path)
		}
		return err
	}))
}

func s3Listing(t *testing.T, store *objectStore, box *sandbox, _ *s3Proxy) {
	var puts errgroup.Group
	puts.SetLimit(4)
	for i := range 1100 {
		puts.Go(func() error { return store.put(fmt.Sprintf("many/%d/%04d.txt", i%2, i), fmt.Sprint(i)) })
	}
	box.check(puts.Wait())
	box.write("list.lua", `
		local all, folder = Files "s3://data/many/**/*.txt", File "s3://data/many/"
		print(#all, #Files "s3://data/many/1/*", #folder:files(), all[1100].name, folder:file("0/0002.txt"):read())
		print(send(RunTask { cmd = { "cat", all[2] }, stdin = all[3] }):wait().stdout)`)
	if got, want := box.ok("run", "list.lua"), "1100\t550\t1100\ts3://data/many/1/1099.txt\t2\n2\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func s3Multipart(t *testing.T, store *objectStore, box *sandbox, proxy *s3Proxy) {
	content := make([]byte, 17<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	box.write("big/file", string(content))
	box.write("save.lua", `local p = params { from = "", to = "" }; File(p.from):save(p.to)`)
	box.ok("run", "save.lua", "--from", "big", "--to", "s3://data/big")
	if parts := proxy.seen("PUT /data/big/file?partNumber"); len(parts) != 2 {
		t.Errorf("the parts: %q", parts)
	}

	// A download that breaks goes on where it stopped.
	var once sync.Once
	proxy.meddleWith(func(w http.ResponseWriter, r *http.Request, _ int) (broken bool) {
		if r.Header.Get("Range") != "" {
			once.Do(func() {
				broken = true
				w.Header()["Etag"], w.Header()["Content-Length"] = r.Header["If-Match"], []string{fmt.Sprint(len(content))}
				w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
				_, _ = w.Write(content[:1000])
			})
		}
		return broken
	})
	box.ok("run", "save.lua", "--from", "s3://data/big/file", "--to", "back")
	if reads := proxy.seen("GET /data/big/file bytes=1000-"); box.read("back") != string(content) || len(reads) != 1 {
		t.Errorf("it came back changed, or by other reads than expected: %q", proxy.seen("GET"))
	}

	// An upload that fails leaves the earlier output, and nothing of its own.
	box.write("big/other", "new")
	proxy.meddleWith(func(w http.ResponseWriter, r *http.Request, _ int) bool {
		if r.URL.Query().Get("partNumber") == "2" {
			w.WriteHeader(http.StatusForbidden)
		}
		return r.URL.Query().Get("partNumber") == "2"
	})
	box.start("run", "save.lua", "--from", "big", "--to", "s3://data/big").expect(1, "s3://data/big")
	unfinished, err := store.ListMultipartUploads(t.Context(), "data", "big/", "", "", "", 10)
	if got := store.folder("big/"); err != nil || len(unfinished.Uploads) > 0 || !maps.Equal(got, map[string]string{"file": string(content)}) {
		t.Errorf("%d objects and the uploads %v are left: %v", len(got), unfinished.Uploads, err)
	}
}

func s3Mistakes(t *testing.T, store *objectStore, box *sandbox, proxy *s3Proxy) {
	box.check(store.put("theirs/notes.txt", "one\n"))
	fails := func(input, output, message string) {
		t.Helper()
		run := box.start("run", "mapreduce", "--input", input, "--output", output)
		if run.expect(1, message); strings.Contains(run.stderr.String(), s3Secret) {
			t.Errorf("the secret key is shown: %s", run)
		}
	}
	box.write("local.txt", "one\n")
	fails("s3://nothing/x", "out", `the bucket "nothing" does not exist`)
	fails("local.txt", "s3://nothing/out", `the bucket "nothing" does not exist`)
	fails("s3://data/absent", "out", "s3://data/absent: no such object or folder")
	fails("s3://data/*.absent", "out", `no object matches s3://data/\*\.absent`)
	fails("local.txt", "s3://data/theirs", `holds "notes.txt", which tfengine did not write`)
	fails("s3://data/theirs", "s3://data/theirs", "holds an input of this job")
	fails("local.txt", "s3://data/./theirs", "a key cannot have")
	fails("local.txt", "s3://data/theirs/notes.txt", "is an object, and the output is a folder")
	fails("gs://data/x", "out", "start with s3://")

	box.write("changed.lua", `local file = File "s3://data/theirs/notes.txt"; Text("two\n"):save(file.name); file:read()`)
	box.start("run", "changed.lua").expect(1, "changed while the job was reading it")

	box.env = s3Settings(proxy.url, "wrong")
	fails("s3://data/theirs", "out", "access was refused.*AWS_SECRET_ACCESS_KEY")
	box.env = s3Settings(fmt.Sprint("http://127.0.0.1:", unusedPorts(1)[0]), s3Secret)
	fails("s3://data/theirs", "out", "cannot reach 127.0.0.1.*AWS_ENDPOINT_URL")
}
