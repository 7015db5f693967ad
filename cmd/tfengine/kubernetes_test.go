package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfengine/tfengine/cluster"
)

// startKubernetes starts an API server with no nodes or controllers: it checks and stores objects.
func startKubernetes(t *testing.T) *site {
	s := newSite(t, "etcd", "kube-apiserver", "kubectl", "curl", "ssh-keygen")
	s.shell("ssh-keygen -q -t ecdsa -m PEM -N '' -f accounts.key")
	s.write("tokens.csv", "test-token,admin,admin,system:masters\n")
	s.write("kubeconfig", `{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": "certs/apiserver.crt"}}],
		"users": [{"name": "c", "user": {"token": "test-token"}}], "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}]}`)
	s.env = append(s.env, "KUBECONFIG="+s.path("kubeconfig"), "HOME="+s.dir, "NO_PROXY=*", "no_proxy=*")
	etcd := s.command("etcd", "--data-dir=/run/etcd", "--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379")
	s.until("curl -sf http://127.0.0.1:2379/health", etcd)
	server := s.command("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1", "--advertise-address=10.77.0.1",
		"--cert-dir=certs", "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.77.1.0/24", "--service-account-issuer=https://localhost",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	s.until("curl -sf --cacert certs/apiserver.crt -H 'Authorization: Bearer test-token' https://127.0.0.1:6443/readyz", etcd, server)
	return s
}

// asPod prefixes a command so that it sees a cgroup with half a cpu and 1 GB.
var asPod = []string{"unshare", "--mount", "sh", "-ec", `mount -t tmpfs pod /sys/fs/cgroup
	echo 50000 100000 >/sys/fs/cgroup/cpu.max; echo 1000000000 >/sys/fs/cgroup/memory.max; echo $$ >"$0.pid"; exec "$@"`}

func TestKubernetes(t *testing.T) {
	t.Parallel()
	s := startKubernetes(t)
	s.write("pool.yaml", s.ok("kubernetes", "--image", "example.com/tfengine:1", "--name", "localhost", "--namespace", "123",
		"--memory", "2GiB", "--gpus", "1", "--tag", "a: b #c"))
	s.shell(`kubectl create namespace 123; kubectl label namespace 123 pod-security.kubernetes.io/warn=restricted
		kubectl apply --validate=strict --warnings-as-errors -f pool.yaml`)
	get := func(kind, path string) string {
		return s.shell("kubectl -n 123 get " + kind + " localhost -o jsonpath='" + path + "'")
	}
	s.same(s.shell("kubectl -n 123 get secret localhost -o jsonpath='{.data.key}' | base64 -d"), os.Getenv(cluster.KeyVariable))
	s.same(get("service", "{.spec.clusterIP} {.spec.selector}"), "None "+get("deployment", "{.spec.template.metadata.labels}"))
	var container struct {
		Args                          []string
		Resources                     struct{ Limits struct{ CPU, Memory string } }
		ReadinessProbe, LivenessProbe struct{ HTTPGet struct{ Path string } }
	}
	s.check(json.Unmarshal([]byte(get("deployment", "{.spec.template.spec.containers[0]}")), &container))
	s.same(container.Resources.Limits.CPU+" "+container.Resources.Limits.Memory, "2 2147483648")

	// No pod can run without a node, so the stored arguments run here, where the Service's name is this machine's.
	expand := strings.NewReplacer("$(POD_IP)", "127.0.0.1", "$(POD_NAME)", "pod-0", "/var/lib/tfengine", s.path("state"))
	for i, arg := range container.Args {
		container.Args[i] = expand.Replace(arg)
	}
	pod := s.command(slices.Concat(asPod, []string{"pod", binary}, container.Args)...)
	pod.await("is listening")
	const probe = "curl -s -o /dev/null -w '%{http_code} ' http://127.0.0.1:7947"
	probes := probe + container.LivenessProbe.HTTPGet.Path + "; " + probe + container.ReadinessProbe.HTTPGet.Path
	s.same(s.shell(probes), "200 200 ")
	s.write("list.lua", listScript)
	s.same(s.run("run", "--join", "localhost", "list.lua").expect(0), "pod-0 1 900000000 a: b #c\n")
	s.same(s.command(append(asPod, "local", binary, "run", "list.lua")...).expect(0), "local 1 900000000 \n")

	held := s.hold(1, "--join", "localhost")
	s.awaitStarted(held, 1)
	s.shell("kill $(cat pod.pid)")
	pod.await("draining")
	s.same(s.shell(probes), "200 503 ")
	s.write("go", "")
	s.same(held.expect(0), "ran\n")
	pod.expect(0)
}
