package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfengine/tfengine/cluster"
)

// startSSH starts an sshd that is the hosts one, two and foreign; nothing listens for the host down.
func startSSH(t *testing.T) *site {
	s := newSite(t, "sshd", "ssh", "ssh-keygen", "nft")
	s.shell("mkdir /run/sshd; for key in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done")
	s.write("foreign/uname", foreignUname)
	s.write("known_hosts", "* "+s.read("host_key.pub"))
	s.write("home/.bashrc", "printf 'a chatty login script'\n")
	settings := fmt.Sprintf(`HOME=%[1]s/home TMPDIR=%[1]s/tmp "GORACE=%s"`, s.dir, os.Getenv("GORACE"))
	s.write("sshd_config", fmt.Sprintf(`
		ListenAddress 127.0.0.1:22
		ListenAddress 127.0.0.1:23
		HostKey %[1]s/host_key
		AuthorizedKeysFile %[1]s/user_key.pub
		AuthenticationMethods publickey
		PidFile none
		StrictModes no
		UseDNS no
		PermitUserRC no
		SetEnv %[2]s
		Match LocalPort 23
		SetEnv %[2]s PATH=%[1]s/foreign:/usr/bin:/bin
	`, s.dir, settings))
	s.write("ssh_config", fmt.Sprintf(`
		Host foreign
		Port 23
		Host down
		Port 24
		Host *
		HostName 127.0.0.1
		IdentityFile %[1]s/user_key
		IdentityAgent none
		UserKnownHostsFile %[1]s/known_hosts
		UpdateHostKeys no
		RequestTTY force
	`, s.dir))
	s.command("sh", "-c", `exec "$(command -v sshd)" -D -e -f sshd_config`).await(`(?s)port 2\d.*port 2\d`)
	return s
}

func over(hosts string, more ...string) []string {
	return append([]string{"--ssh", hosts, "--ssh-args", "-F 'ssh_config'", "--cpus", "1"}, more...)
}

func (s *site) runOver(hosts string, more ...string) *proc {
	s.t.Helper()
	return s.run(append([]string{"run"}, over(hosts, more...)...)...)
}

func TestSSH(t *testing.T) {
	t.Parallel()
	s := startSSH(t)
	s.write("list.lua", listScript)
	s.write("hosts", "\ufeff# the lab\r\none\r\n\r\ntwo # by the window\r\none\r\n")
	s.countsAlike(func(args ...string) *proc { return s.runOver("@hosts", args...) })
	s.same(s.shell("pgrep -fc 'internal-[w]orker' || true"), "0\n")

	// It takes a worker a while to give up, so this runs beside the rest.
	s.shell("nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; }; add rule inet wall in udp dport 7000 drop'")
	blocked := s.runOver("one", "--listen", "127.0.0.1:7000", "list.lua")

	const copies = "ls -i home/.cache/tfengine/builds"
	first := s.shell(copies)
	s.same(s.runOver("one,two", "--memory", "1GB", "--tag", "it's", "list.lua").expect(0), "one 1 1000000000 it's\ntwo 1 1000000000 it's\n")
	if s.same(s.shell(copies), first); strings.Count(first, "\n") != 1 {
		t.Errorf("the hosts' copies are %q, want one", first)
	}
	s.runOver("one,down", "list.lua").expect(1, `cannot log in to down:\s+.*Connection refused\s+check that .ssh down true.`)
	s.runOver("foreign", "list.lua").expect(1, `worker on foreign:\s+the host is linux/riscv64 and this binary is for linux/\w+; install`)
	s.write("a-file", "")
	s.runOver("one", "--worker-state", s.path("a-file/x"), "list.lua").expect(1, `cannot keep state: .*a-file.*--worker-state`)
	s.same(s.command("sh", "-c", `echo 'print(send(RunTask { sh = "printf $TF_WORKER" }):wait().stdout)' |
		tfengine repl --ssh two --ssh-args '-F ssh_config'`).expect(0), "two\n")

	// With the same build on its PATH, a host of another kind takes part, and one that is down may be spared.
	s.check(os.Symlink(binary, s.path("foreign/tfengine")))
	key := cluster.NewKey().Text()
	s.write("cluster.key", key)
	held := s.hold(1, over("foreign,down", "--min-workers", "1", "--key-file", "cluster.key")...)
	held.await("cannot log in to down")
	s.awaitStarted(held, 1)
	if visible := s.shell("cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ || true"); strings.Contains(visible, key) || !strings.Contains(visible, "internal-worker") {
		t.Error("the key shows in a process's arguments or environment, or no worker does")
	}
	s.shell("kill -9 $(cat run.pid)")
	blocked.expect(1, `does not answer at UDP address 127.0.0.1:7000; if a firewall`)
	s.awaitNoWorkers()
	s.write("go", "")
	s.same(s.run(slices.Concat([]string{"resume"}, over("two"))...).expect(0), "ran\n")
	s.awaitNoWorkers()
}
