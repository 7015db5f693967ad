// The page asks again every second. Users' text only ever becomes text nodes.

const address = new URL(location);
const view = { job: address.searchParams.get("job"), task: null, zoom: {}, turn: 0 };

function byId(id) {
  return document.getElementById(id);
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// fill leaves an unchanged part alone, so that selected text and focus stay.
function fill(id, ...children) {
  const [part, fresh] = [byId(id), element("div", "", ...children.filter(Boolean))];
  if (part.innerHTML !== fresh.innerHTML) part.replaceChildren(...fresh.childNodes);
}

function count(n) {
  return n === null ? "not a number" : n.toLocaleString("en-US", { maximumFractionDigits: 6 });
}

function bytes(n) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${Number((n / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function duration(seconds) {
  if (seconds < 1) return `${Number((seconds * 1000).toPrecision(3))} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

function table(className, titles, rows) {
  const cell = (tag, content) => Object.assign(element(tag, "", content), { title: content.textContent ?? content });
  const row = (tag, cells) => element("tr", "", ...cells.map((content) => cell(tag, content)));
  return rows.length > 0 && element("table", className, row("th", titles), ...rows.map((cells) => row("td", cells)));
}

async function ask(path, parameters) {
  const query = new URLSearchParams({ token: address.searchParams.get("token"), ...parameters });
  const response = await fetch(`api/${path}?${query}`).catch(() => {
    throw new Error("tfengine no longer answers, so this is the last it said. For a job that has ended, start tfengine ui.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function showJobs(jobs) {
  const entry = (job) => {
    const facts = element("div", "faint", element("span", job.state, job.state), ` · ${new Date(job.started).toLocaleTimeString("en-GB")} · ${duration(job.seconds)}`);
    const button = element("button", job.id === view.job ? "chosen" : "", element("div", "", job.command.join(" ")), facts);
    button.dataset.job = button.title = job.id;
    return button;
  };
  fill("jobs", ...jobs.map(entry));
}

function taskLink(task, stage) {
  const button = element("button", "", `task ${task} (${stage})`);
  button.dataset.task = task;
  return button;
}

function showFigures({ tasks, seconds, bytes_written, bytes_fetched }) {
  const figure = (label, value, className = "") => element("div", "", element("span", "faint", label), element("b", className, value));
  fill(
    "figures",
    figure("Tasks done", `${count(tasks.done)} of ${count(tasks.total)}`),
    figure("Failed", count(tasks.failed), tasks.failed ? "failed" : ""),
    figure("Extra attempts", count(tasks.extra_attempts)),
    figure("Reused", count(tasks.reused)),
    figure("Time", duration(seconds)),
    figure("Data written", bytes(bytes_written)),
    figure("Data moved", bytes(bytes_fetched)),
  );
}

function showTables(job) {
  const waiting = job.waiting.map((w) => [taskLink(w.task, w.stage), w.reason + (w.count > 1 ? ` (and ${count(w.count - 1)} more like it)` : "")]);
  const running = job.running.slice(0, 3).map((a) => [taskLink(a.task, a.stage), `has run on ${a.worker} for ${duration(a.seconds)}${a.command ? `: ${a.command}` : ""}`]);
  fill("now", job.note, table("sentences", [], [...running, ...waiting]));
  fill("failures", table("sentences", [], job.failures.map((f) => [taskLink(f.task, f.stage), f.message])));
  const worker = (w) => [w.name + (w.gone ? " (gone)" : ""), count(w.cpus), count(w.attempts), duration(w.seconds), bytes(w.bytes_fetched)];
  fill("workers", table("numbers", ["Name", "Cpus", "Attempts", "Work", "Fetched"], job.workers.map(worker)));
  fill("counters", table("numbers", ["Name", "Total"], Object.entries(job.counters).map(([name, value]) => [name, count(value)])));
}

function showJob(job) {
  document.title = `${job.state}: ${job.command[0]} · tfengine`;
  byId("job").hidden = false;
  byId("state").className = job.state;
  byId("unzoom").hidden = !view.zoom.to;
  fill("command", job.command.join(" "));
  fill("state", job.state);
  fill("identity", job.id + (job.run > 1 ? `, run ${job.run}` : ""));
  fill("error", job.error);
  showFigures(job);
  showTables(job);
  const omitted = job.first_stage > 0 && element("div", "faint", `${count(job.first_stage)} earlier stages are not drawn.`);
  fill("graph", omitted, job.stages.length > 0 && stageGraph(job, byId("timeline").clientWidth));
  timeline.draw(job);
}

// refresh drops its answers if the user has chosen something else meanwhile.
async function refresh() {
  const turn = ++view.turn;
  const jobs = await ask("jobs");
  view.job ??= jobs[0]?.id;
  showJobs(jobs);
  if (!view.job) throw new Error("There is no job yet. One appears here as soon as it starts.");
  const job = await ask("job", { job: view.job, columns: Math.round((innerWidth - 400) / 2), ...view.zoom });
  const task = view.task ?? job.failures[0]?.task;
  // A log is read from the start of the run, so only when it may have changed.
  const running = job.running.some((attempt) => attempt.task === task) || job.waiting.some((wait) => wait.task === task);
  const logKey = JSON.stringify([job.id, job.run, job.state, task, running && turn]);
  const log = logKey === view.logKey ? view.log : task && ((await ask("log", { job: job.id, task })) || "It has not started.");
  if (turn !== view.turn) return;
  Object.assign(view, { log, logKey });
  showJob(job);
  fill("log-title", `Log of task ${task}`);
  fill("log", log);
}

async function update(choice) {
  Object.assign(view, choice);
  const trouble = await refresh().catch((error) => error);
  byId("trouble").hidden = !trouble;
  fill("trouble", trouble?.message);
}

async function pick(task) {
  await update({ task });
  byId("log").scrollIntoView({ block: "nearest" });
}

async function poll() {
  if (!document.hidden) await update();
  setTimeout(poll, 1000);
}

const timeline = new Timeline(byId("timeline"), { onZoom: (from, to) => update({ zoom: { from, to } }), onPick: pick });
for (const mark of marks) {
  const swatch = element("i", "");
  swatch.style.background = `var(--${mark})`;
  byId("legend").append(swatch, mark);
}
byId("unzoom").onclick = () => update({ zoom: {} });
document.onclick = ({ target }) => {
  const { job, task } = target.closest("button")?.dataset ?? {};
  if (task) pick(Number(task));
  if (job) {
    address.searchParams.set("job", job);
    history.replaceState(null, "", address);
    update({ job, task: null, zoom: {} });
  }
};
poll();
