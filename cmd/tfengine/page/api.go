package page

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tfengine/tfengine/engine/recap"
	"github.com/tfengine/tfengine/store/jobs"
)

const (
	mostJobs   = 200
	mostStages = 200
	mostLog    = 256 << 10
	// mostRuns bounds the accounts that are kept in memory, so that only their new records are read.
	mostRuns = 8
)

type api struct {
	root jobs.Root

	mu     sync.Mutex
	runs   []keptRun                // the most recently used last
	killed map[string]recap.Summary // by job; it would take their whole account each time
}

type keptRun struct {
	id string
	*recap.Run
}

func (a *api) addTo(mux *http.ServeMux) {
	a.killed = map[string]recap.Summary{}
	for path, answer := range map[string]func(url.Values) (any, error){"jobs": a.jobs, "job": a.job, "log": a.log} {
		mux.HandleFunc("GET /api/"+path, func(w http.ResponseWriter, r *http.Request) {
			value, err := answer(r.URL.Query())
			if err != nil {
				http.Error(w, err.Error(), http.StatusNotFound)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(value) // the browser may have gone
		})
	}
}

// runOf is for the holder of mu.
func (a *api) runOf(job *jobs.Glimpse) *recap.Run {
	kept := keptRun{job.ID, recap.Of(job)}
	if i := slices.IndexFunc(a.runs, func(k keptRun) bool { return k.id == job.ID }); i >= 0 {
		kept, a.runs = a.runs[i], slices.Concat(a.runs[:i], a.runs[i+1:])
		kept.See(job)
	}
	a.runs = append(slices.Delete(a.runs, 0, max(len(a.runs)+1-mostRuns, 0)), kept)
	return kept.Run
}

// jobs lists what can be read; tfengine jobs names the rest.
func (a *api) jobs(url.Values) (any, error) {
	all, _ := a.root.Glimpses()
	a.mu.Lock()
	defer a.mu.Unlock()
	list := []recap.Summary{}
	for _, job := range slices.Backward(all[max(len(all)-mostJobs, 0):]) {
		summary := a.killed[job.ID]
		if job.State == jobs.Running {
			summary, _ = a.runOf(job).Summary()
		} else if summary.Run != job.Epoch {
			if summary, _ = recap.Of(job).Summary(); job.Ending == nil {
				a.killed[job.ID] = summary
			}
		}
		list = append(list, summary)
	}
	return list, nil
}

type jobView struct {
	*recap.Status
	FirstStage int             `json:"first_stage"` // how many were left out
	Timeline   *recap.Timeline `json:"timeline"`
}

func (a *api) job(query url.Values) (any, error) {
	job, err := a.root.Glimpse(query.Get("job"))
	if err != nil {
		return nil, err
	}
	job, answer := recap.Ask(job)
	// What is not a number counts as 0, which means the default.
	number := func(name string) float64 {
		n, _ := strconv.ParseFloat(query.Get(name), 64)
		return n
	}
	duration := func(name string) time.Duration { return time.Duration(number(name) * float64(time.Second)) }
	a.mu.Lock()
	defer a.mu.Unlock()
	run := a.runOf(job)
	view := jobView{Status: run.Status(answer), Timeline: run.Timeline(duration("from"), duration("to"), cmp.Or(int(number("columns")), 500))}
	view.FirstStage = max(len(view.Stages)-mostStages, 0)
	view.Stages = view.Stages[view.FirstStage:]
	return view, nil
}

func (a *api) log(query url.Values) (any, error) {
	job, err := a.root.Glimpse(query.Get("job"))
	if err != nil {
		return nil, err
	}
	var text tail
	logs := recap.NewLogs(job, recap.Selection{Task: query.Get("task"), HideEnv: true}, &text)
	err = logs.Write()
	return string(text), err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	if *t = append(*t, p...); len(*t) > 2*mostLog {
		*t = append(tail("[tfengine logs shows what came before]\n"), (*t)[len(*t)-mostLog:]...)
	}
	return len(p), nil
}
