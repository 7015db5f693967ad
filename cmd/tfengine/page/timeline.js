// The timeline. The server has already reduced the attempts to bars on a grid.

const gutter = 110;
const axisHeight = 20;
const marks = ["straggler", "retry", "failed", "dropped"];

function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

class Timeline {
  constructor(canvas, { onZoom, onPick }) {
    this.canvas = canvas;
    canvas.onpointerdown = (event) => {
      this.dragFrom = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => this.hover(event);
    canvas.onpointerleave = () => (byId("tip").hidden = true);
    canvas.onpointerup = (event) => {
      const [left, right] = [this.dragFrom ?? event.offsetX, event.offsetX].sort((a, b) => a - b);
      this.dragFrom = undefined;
      byId("brush").hidden = true;
      const bar = this.barAt(event);
      if (right - left > 4) onZoom(this.timeAt(left), this.timeAt(right));
      else if (bar) onPick(bar.task);
    };
  }

  draw(job) {
    const { canvas } = this;
    const { rows, columns } = (this.data = job.timeline);
    this.job = job;
    this.width = canvas.clientWidth - gutter;
    this.rowHeight = Math.max(5, Math.min(30, Math.floor(260 / rows.length)));
    const height = rows.length * this.rowHeight + axisHeight;
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "top";
    this.drawAxis(pen, height - axisHeight);
    this.drawNames(pen);
    const colors = Object.fromEntries(marks.map((mark) => [mark, themeColor(mark)]));
    const cell = this.width / columns;
    const gap = this.rowHeight > 8 ? 2 : 0.5;
    rows.forEach((row, i) => {
      for (const bar of row.bars) {
        pen.fillStyle = colors[bar.mark] ?? stageColor(bar.stage);
        pen.globalAlpha = bar.mark === "running" ? 0.45 : 1;
        const width = bar.width * cell - (bar.width > 1 ? 1 : 0);
        pen.fillRect(gutter + bar.column * cell, i * this.rowHeight + gap, width, this.rowHeight - 2 * gap);
      }
    });
  }

  drawAxis(pen, bottom) {
    const { from, to } = this.data;
    const steps = [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
    steps.push(10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400);
    const step = steps.find((s) => (to - from) / s < this.width / 80) ?? (to - from) / 8;
    for (let n = Math.ceil(from / step); n * step < to; n++) {
      const x = Math.round(gutter + ((n * step - from) / (to - from)) * this.width);
      pen.fillStyle = themeColor("line");
      pen.fillRect(x, 0, 1, bottom + 4);
      pen.fillStyle = themeColor("faint");
      const label = step < 60 ? `${Number((n * step).toFixed(6))} s` : duration(n * step);
      if (x + pen.measureText(label).width < gutter + this.width) pen.fillText(label, x, bottom + 7);
    }
  }

  drawNames(pen) {
    let free = 0;
    this.data.rows.forEach(({ worker }, i, rows) => {
      const y = i * this.rowHeight;
      if (worker === rows[i - 1]?.worker || y < free) return;
      free = y + 14;
      pen.fillStyle = themeColor("line");
      pen.fillRect(0, y, gutter + this.width, 1);
      pen.fillStyle = themeColor("text");
      pen.fillText(worker.length > 18 ? `${worker.slice(0, 9)}…${worker.slice(-8)}` : worker, 0, y + 4, gutter - 6);
    });
  }

  timeAt(x) {
    const { from, to } = this.data;
    return from + Math.max(0, Math.min(1, (x - gutter) / this.width)) * (to - from);
  }

  barAt({ offsetX, offsetY }) {
    const column = ((offsetX - gutter) / this.width) * this.data.columns;
    const bars = this.data.rows[Math.floor(offsetY / this.rowHeight)]?.bars ?? [];
    return bars.find((bar) => column >= bar.column && column < bar.column + bar.width);
  }

  hover(event) {
    const [tip, brush, bar] = [byId("tip"), byId("brush"), this.barAt(event)];
    brush.hidden = this.dragFrom === undefined;
    brush.style.left = `${Math.min(this.dragFrom, event.offsetX)}px`;
    brush.style.width = `${Math.abs(this.dragFrom - event.offsetX)}px`;
    tip.hidden = !bar || !brush.hidden;
    if (tip.hidden) return;
    const stage = this.job.stages[bar.stage - this.job.first_stage]?.name ?? "an early stage";
    const crowd = bar.count > 1 ? `about ${count(bar.count)} attempts, such as\n` : "";
    tip.textContent = `${crowd}task ${bar.task} (${stage}), attempt ${bar.attempt}\n${bar.mark}, ${duration(bar.seconds)}`;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - 310)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  }
}
