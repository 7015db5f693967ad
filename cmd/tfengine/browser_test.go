package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// browser is one tab of a headless Chromium, driven over its debugging pipe.
type browser struct {
	*sandbox
	commands *os.File
	answers  *bufio.Reader
	session  string
	calls    int

	requests, problems []string
}

type object = map[string]any

func newBrowser(t *testing.T, box *sandbox) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	// Its helper processes may still be writing there when it has been killed, which t.TempDir would report.
	profile, err := os.MkdirTemp("", "chromium-")
	box.check(err)
	cmd := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	itsCommands, commands, err := os.Pipe()
	box.check(err)
	answers, itsAnswers, err := os.Pipe()
	box.check(err)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{itsCommands, itsAnswers}, &syscall.SysProcAttr{Setpgid: true}
	box.check(cmd.Start())
	itsCommands.Close()
	itsAnswers.Close()
	t.Cleanup(func() {
		_, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait()
		os.RemoveAll(profile)
	})
	box.check(answers.SetDeadline(time.Now().Add(2 * hangAfter)))
	b := &browser{sandbox: box, commands: commands, answers: bufio.NewReader(answers)}
	target := b.call("Target.createTarget", object{"url": "about:blank"}).Get("targetId").String()
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true}).Get("sessionId").String()
	for _, domain := range []string{"Network", "Runtime", "Log"} {
		b.call(domain+".enable", object{})
	}
	b.call("Emulation.setDeviceMetricsOverride", object{"width": 1280, "height": 900, "deviceScaleFactor": 1, "mobile": false})
	return b
}

// call returns a command's result, and notes the events that come before it.
func (b *browser) call(method string, params object) gjson.Result {
	b.t.Helper()
	b.calls++
	command := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	encoded, err := json.Marshal(command)
	b.check(err)
	_, err = b.commands.Write(append(encoded, 0))
	b.check(err)
	for {
		text, err := b.answers.ReadString(0)
		b.check(err)
		switch message := gjson.Parse(text); message.Get("method").String() {
		case "Network.requestWillBeSent":
			b.requests = append(b.requests, message.Get("params.request.url").String())
		case "Runtime.exceptionThrown", "Log.entryAdded":
			b.problems = append(b.problems, text)
		case "":
			if message.Get("error").Exists() {
				b.t.Fatalf("%s: %s", method, text)
			}
			return message.Get("result")
		}
	}
}

func (b *browser) evaluate(expression string) gjson.Result {
	return b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true}).Get("result.value")
}

// see waits until the visible text matches each pattern.
func (b *browser) see(patterns ...string) {
	b.t.Helper()
	for _, pattern := range patterns {
		began := time.Now()
		b.eventually(pattern, func() bool {
			text := b.evaluate("document.body?.innerText").String()
			if len(b.problems) > 0 || time.Since(began) > hangAfter/3 {
				b.t.Fatalf("waiting for %q, the page reports %q and shows:\n%s", pattern, b.problems, text)
			}
			time.Sleep(30 * time.Millisecond)
			return regexp.MustCompile(pattern).MatchString(text)
		})
	}
}

// drag moves the pressed mouse along the top of the timeline, between two fractions of its width.
func (b *browser) drag(from, to float64) {
	area := b.evaluate(`document.querySelector("canvas").getBoundingClientRect().toJSON()`)
	for i, kind := range []string{"mousePressed", "mouseMoved", "mouseReleased"} {
		x := area.Get("x").Float() + area.Get("width").Float()*[]float64{from, to, to}[i]
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": area.Get("y").Float() + 8, "button": "left", "clickCount": 1})
	}
}

// photograph saves a picture for a person to look at, if $TFENGINE_SCREENSHOTS names a folder.
func (b *browser) photograph(name string) {
	if dir := os.Getenv("TFENGINE_SCREENSHOTS"); dir != "" {
		var picture []byte
		b.check(json.Unmarshal([]byte(b.call("Page.captureScreenshot", object{}).Get("data").Raw), &picture))
		b.check(os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o666))
	}
}

func (b *browser) mustHaveAskedOnly(origin string) {
	b.t.Helper()
	for _, url := range b.requests {
		if !strings.HasPrefix(url, origin) && !strings.HasPrefix(url, "data:") {
			b.t.Fatalf("the page asked for %s", url)
		}
	}
	if len(b.requests) < 3 || len(b.problems) > 0 {
		b.t.Fatalf("requests %q, problems %q", b.requests, b.problems)
	}
}
