package main

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tfengine/tfengine/engine/activity"
	"github.com/tfengine/tfengine/store/jobs"
)

const pageAddress = `(http://127\.0\.0\.1:\d+/)\?(token=\w+)\S*`

// get fetches from a server that the test started, under another Host if one is given.
func (s *sandbox) get(url, host string) (status int, body string) {
	s.t.Helper()
	request, err := http.NewRequest(http.MethodGet, url, nil)
	s.check(err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	s.check(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	s.check(err)
	return response.StatusCode, string(content)
}

func TestPageNeedsItsTokenAndHost(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	box.write("job.lua", `send(RunTask { cmd = { "false" }, env = { SECRET = "hunter2" } }):result() print("failed") sleep(1000)`)
	run := box.start("run", "--ui", "job.lua")
	address := run.await(pageAddress)
	origin, token := address[1], address[2]
	run.await("failed")
	for _, path := range []string{"?", "api/jobs?", "api/job?", "api/log?task=1&"} {
		for _, try := range []struct {
			query, host string
			want        int
		}{{token, "", 200}, {token, "localhost:8000", 200}, {"", "", 403}, {"token=", "", 403}, {token + "x", "", 403}, {token, "localhost.test", 403}} {
			if status, body := box.get(origin+path+try.query, try.host); status != try.want || strings.Contains(body, "hunter2") {
				t.Errorf("%s%s as %q: %d, want %d\n%.500s", path, try.query, try.host, status, try.want, body)
			}
		}
	}
	_, log := box.get(origin+"api/log?task=1&"+token, "")
	box.mustMatch(log, `exit code 1`, `env is left out`)
	for _, odd := range []string{"job=../..", "from=NaN&to=Inf&columns=-1", "from=1e30&to=1e31&columns=1e30", "from=0&to=1e-9"} {
		if status, body := box.get(origin+"api/job?"+odd+"&"+token, ""); status != 404 && !gjson.Valid(body) {
			t.Errorf("%s: %d %s", odd, status, body)
		}
	}
}

// writeHugeJob stores the account of a million tasks, one of which straggles and one of which fails.
func writeHugeJob(box *sandbox) string {
	const tasks, workers = 1_000_000, 40
	job, err := jobs.Root(box.path(".tfengine")).Create([]string{"huge.lua"}, box.dir)
	box.check(err)
	box.check(job.Begin())
	var records activity.Records
	records.Add(&activity.Record{Kind: activity.Stage, Name: "many"})
	for w := 1; w <= workers; w++ {
		records.Add(&activity.Record{Kind: activity.Joined, Worker: w, CPUs: 1, Name: "node-" + string(rune('A'+w%26))})
	}
	for task := 1; task <= tasks; task++ {
		end := activity.Record{Kind: activity.Ended, Task: task, Attempt: task, Number: 1, Worker: task%workers + 1, Outcome: activity.Done, Time: time.Millisecond}
		switch task {
		case 400_000:
			end.Time = 3 * time.Second
		case 777_777:
			end.Outcome, end.Message = activity.Failed, "the needle"
		}
		records.Add(&activity.Record{Kind: activity.Sent, Task: task, Stage: 1})
		records.Add(&end)
		records.Add(&activity.Record{Kind: activity.Replied, Task: task, Outcome: end.Outcome, Message: end.Message})
	}
	writer := activity.NewWriter(job.Glimpse().Activity(), job.Started, box.check)
	writer.Append(records)
	writer.Close()
	job.Ending = &jobs.Ending{At: job.Started.Add(time.Minute), Tasks: jobs.Counts{Total: tasks, Done: tasks - 1, Failed: 1}}
	box.check(job.End(jobs.Failed))
	return job.ID
}

func TestPageSumsUpAMillionTasks(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	id := writeHugeJob(box)
	address := box.start("ui").await(pageAddress)
	_, body := box.get(address[1]+"api/job?job="+id+"&"+address[2], "")
	if len(body) > 50_000 || gjson.Get(body, "stages.0.tasks.done").Int() != 999_999 {
		t.Fatalf("%d bytes: %.2000s", len(body), body)
	}
	box.mustMatch(body, `"mark":"straggler","stage":0,"task":400000`, `"mark":"failed","stage":0,"task":777777`)
}

const markup = `<img src=x onerror=document.title=1337>`

func TestPageInABrowser(t *testing.T) {
	t.Parallel()
	box := newSandbox(t)
	b := newBrowser(t, box)
	address := box.start("ui").await(pageAddress)
	b.call("Page.navigate", object{"url": address[0]})
	b.see(`There is no job yet`)

	box.write("job.lua", `params { note = "" }`+heldJob+`
send(RunTask { name = "`+markup+`", sh = "cat; echo '</pre>`+markup+`' >&2; exit 4", stdin = held:output(), retries = 1 })`)
	run := box.start("run", "--memory", "1GB", "job.lua", "--note", markup)
	b.see(`running`, `1 of 5`, `task 3 \(reader\)\s+waits for an input: stdout of task 2`, `rows\s+3`)
	if edges := b.evaluate(`document.querySelectorAll("#graph .edge").length`).Int(); edges != 2 {
		t.Errorf("the graph has %d edges, want 2", edges)
	}
	b.evaluate(`document.querySelector("[data-task='2']").click()`)
	b.see(`-- stderr\nbegun`)
	b.photograph("running")

	box.write("go", "")
	run.expect(1)
	b.see(`4 of 5`, `Failed tasks`)
	b.evaluate(`document.querySelector("#failures button").click()`)
	b.see(`job.lua --note `+markup, `attempt 2 on local: failed`, `\n</pre>`+markup, `to run it by hand`)
	if b.evaluate(`document.images.length > 0 || document.title == "1337"`).Bool() {
		t.Error("a user's text became markup")
	}
	b.photograph("failed")
	b.evaluate(`scrollTo(0, 0)`)
	b.drag(0.4, 0.6)
	b.see(`Show all`)
	b.mustHaveAskedOnly(address[1])
}
