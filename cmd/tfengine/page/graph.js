"use strict";
// The stage graph: a box for each stage, to the right of the stages whose outputs it reads.

const box = { width: 200, height: 68, across: 244, down: 80 };

// Warm colours are kept for what went wrong.
const stageColors = ["#4c8be0", "#2aa79b", "#34558b", "#7dbb5a", "#56c2e6", "#1d6f63"];

function stageColor(index) {
  return stageColors[index % stageColors.length];
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// placeStages ignores edges that point backwards, as those of a loop do. Stages
// with no edge at all fill rows below the others.
function placeStages(stages, first, perRow) {
  const sources = stages.map((stage) => stage.after.map((i) => i - first).filter((i) => i >= 0));
  const linked = new Set(sources.flatMap((list, i) => (list.length ? [i, ...list] : [])));
  const places = [];
  const filled = [];
  for (const i of [...linked].sort((a, b) => a - b)) {
    const column = Math.max(0, ...sources[i].filter((j) => j < i).map((j) => places[j].column + 1));
    filled[column] = (filled[column] ?? 0) + 1;
    places[i] = { column, row: filled[column] - 1 };
  }
  let next = Math.max(0, ...filled) * perRow;
  stages.forEach((_, i) => (places[i] ??= { column: next % perRow, row: Math.floor(next++ / perRow) }));
  return places.map(({ column, row }, i) => ({ x: column * box.across + 1, y: row * box.down + 1, sources: sources[i] }));
}

function stageEdge(from, to) {
  const [x0, y0, x1, y1] = [from.x + box.width, from.y + box.height / 2, to.x, to.y + box.height / 2];
  const curve = `M${x0} ${y0}C${x0 + 24} ${y0} ${x1 - 24} ${y1} ${x1} ${y1}`;
  return shape("path", { class: "edge", d: `${curve}m-6 -4l6 4l-6 4` });
}

function stageBox(stage, color, { x, y }) {
  const { total, done, failed } = stage.tasks;
  const inner = box.width - 20;
  const bar = (from, share, attributes) =>
    shape("rect", { x: 10 + (inner * from) / total, y: 28, width: (inner * share) / total, height: 6, rx: 2, ...attributes });
  const remark = failed ? `, ${count(failed)} failed` : stage.running ? `, ${count(stage.running)} running` : "";
  const name = [...stage.name];
  return shape(
    "g",
    { transform: `translate(${x} ${y})` },
    shape("title", {}, stage.name),
    shape("rect", { class: `box ${failed ? "failed" : stage.running ? "running" : ""}`, width: box.width, height: box.height, rx: 7 }),
    shape("text", { x: 10, y: 20 }, name.length > 21 ? `${name.slice(0, 20).join("")}…` : stage.name),
    bar(0, total, { class: "track" }),
    bar(0, done, { fill: color }),
    bar(done, failed, { class: "failed", fill: "currentColor" }),
    shape("text", { x: 10, y: 48, class: "faint" }, `${count(done)} of ${count(total)}${remark}`),
    shape("text", { x: 10, y: 61, class: "faint" }, `${duration(stage.seconds)} of work, ${bytes(stage.bytes_written)} out`),
  );
}

function stageGraph(job, width) {
  const places = placeStages(job.stages, job.first_stage, Math.max(1, Math.floor((width + box.across - box.width) / box.across)));
  const edges = places.flatMap((to, i) => to.sources.filter((j) => j < i).map((j) => stageEdge(places[j], to)));
  const boxes = job.stages.map((stage, i) => stageBox(stage, stageColor(i + job.first_stage), places[i]));
  const size = {
    width: Math.max(...places.map((place) => place.x)) + box.width + 1,
    height: Math.max(...places.map((place) => place.y)) + box.height + 1,
  };
  return shape("svg", size, ...edges, ...boxes);
}
