-- Compiles datasets to stage graphs, and runs those.
--
-- A stream is items that are not computed yet: an estimate of their `size`, and a list of branches. A branch
-- will be a stage: the steps of `rows.run` so far, and either an item for each task or the branches that feed it.
-- Adding a step fuses it into each branch, and a shuffle ends them. A job runs what it has whenever
-- the rest of the plan depends on the data.
local records, rows = require "records", require "rows"

local MB = 2 ^ 20
local SAMPLE = 500 -- keys of each task, to choose the bounds of a sort

---@class dataset.Job
---@field explained? string[] if set, stages are described here instead of being run
local Job = {}
Job.__index = Job

local function joined(...)
  local all = {}
  for _, list in ipairs { ... } do
    for _, item in ipairs(list) do
      all[#all + 1] = item
    end
  end
  return all
end

local function measure_workers()
  local cpus, memory = 0, nil
  for _, worker in ipairs(workers()) do
    cpus, memory = cpus + worker.cpus, math.min(memory or math.huge, worker.memory / worker.cpus)
  end
  return { tasks = math.max(2 * cpus, 4), broadcast = math.min((memory or 64 * MB) / 5, 256 * MB) }
end

---The order of a shuffle's result follows from this number, so it depends only on the input.
local function partitions_for(size)
  local for_speed, for_size = math.min(math.ceil(size / (4 * MB)), 4), math.ceil(size / (64 * MB))
  return math.min(math.max(for_speed, for_size, 1), 2000)
end

---Names a step in the tasks' reports.
function Job:label()
  self.labels = self.labels + 1
  return tostring(self.labels)
end

---Returns the stream that has a task for each item, whose first step takes that item as its input.
function Job:source(step, items, size)
  step.label = self:label()
  return { size = size, { steps = { step }, each = items } }
end

---Returns a stream with one more step.
function Job:add(stream, step)
  step.label = step.label or self:label()
  local longer = { size = stream.size, held = stream.held }
  for i, branch in ipairs(stream) do
    longer[i] = { steps = joined(branch.steps, { step }), each = branch.each, from = branch.from, tasks = branch.tasks }
  end
  return longer
end

---Returns the items of both streams.
function Job.union(a, b)
  local both = joined(a, b)
  both.size, both.held = a.size + b.size, math.max(a.held or 0, b.held or 0)
  return both
end

---Returns the stream that the step `source` makes of the sorted partitions of others. `sides` has a
---stream for each of that step's input fields, and those streams end in a step that stores.
function Job:shuffle(source, sides, partitions, bounds)
  local from, size = {}, 0
  for field, stream in pairs(sides) do
    size = size + stream.size
    for _, branch in ipairs(stream) do
      from[#from + 1] = { branch = branch, field = field, bounds = bounds }
    end
  end
  source.label = self:label()
  return { size = size, { steps = { source }, from = from, tasks = partitions or partitions_for(size) } }
end

---Returns what a stage's tasks run. Input i is for the field `fields[i]` of the first step.
local function stage_body(steps, fields)
  return function(inputs, outputs)
    local source = steps[1]
    source.input = #fields == 0 and inputs[1] or nil
    for i, field in ipairs(fields) do
      source[field] = source[field] or {}
      table.insert(source[field], inputs[i])
    end
    steps[#steps].output = outputs[1]
    return rows.run(steps)
  end
end

function Job:add_stage(graph, branch)
  local edges, fields, ops, fed_by = {}, {}, {}, {}
  for i, feed in ipairs(branch.from or {}) do
    local producer, number = self:add_stage(graph, feed.branch)
    edges[i] = feed.bounds and producer:range { bounds = feed.bounds } or producer:shuffle()
    fields[i], fed_by[i] = feed.field, ("; %s from %d"):format(edges[i].kind, number)
  end
  for i, step in ipairs(branch.steps) do
    ops[i] = step.op
  end
  local name, wanted = table.concat(ops, " > "), branch.steps[1].wanted
  if self.explained then
    local columns = wanted and "; only the columns {" .. table.concat(wanted, ", ") .. "}" or ""
    local line = ("%d. %s (tasks: %d%s)"):format(#self.explained + 1, name, branch.tasks or #branch.each, columns)
    table.insert(self.explained, line .. table.concat(fed_by))
  end
  local body = stage_body(branch.steps, fields)
  local stage = graph:stage { name = name, run = body, from = edges, each = branch.each, tasks = branch.tasks }
  return stage, self.explained and #self.explained or 0
end

---Runs a stream to the step `sink`. Returns what `rows.total` says of that step, with its outputs as `parts`.
function Job:run(stream, sink)
  local graph, last = require("dataflow").graph(), {}
  for i, branch in ipairs(self:add(stream, sink)) do
    last[i] = self:add_stage(graph, branch)
  end
  if self.explained then
    return { parts = { Text "" }, count = 0, bytes = stream.size, columns = {}, types = {}, sample = {} }
  end
  graph:run()
  for _, stage in ipairs(graph.stages) do
    self.reports = joined(self.reports, stage.values)
  end
  rows.total(self.reports) -- the types of a join's keys must agree across runs too
  local parts, reports = {}, {}
  for _, stage in ipairs(last) do
    parts, reports = joined(parts, stage.parts), joined(reports, stage.values)
  end
  local result = rows.total(reports)
  result.parts, self.temporary[parts] = parts, sink.op ~= "count" or nil
  return result
end

---Returns the stream of the items that a run stored.
function Job:reread(stored)
  return self:source({ op = "stored" }, stored.parts, stored.bytes + 8 * stored.count)
end

---Returns a stream in the order of a step's key, across its partitions too.
function Job:sort(stream, store, partitions)
  local function bounds_from(sample)
    partitions = partitions or partitions_for(stream.size)
    return records.bounds(sample, partitions)
  end
  local keyed = { op = "store", key = store.key, descending = store.descending, sample = SAMPLE }
  local bounds
  if (partitions or partitions_for(stream.size)) == 1 then
    bounds = {}
  elseif stream.is_cheap then -- the first items of each split stand for the rest
    keyed.op = "count"
    bounds = bounds_from(self:run(self:add(stream, { op = "limit", count = 8 * SAMPLE }), keyed).sample)
  else
    local stored = self:run(stream, keyed)
    stream = self:reread(stored)
    bounds = bounds_from(stored.sample)
  end
  return self:shuffle({ op = "stored", sorted = true }, { input = self:add(stream, store) }, #bounds + 1, bounds)
end

---Joins two streams: each task looks rows up in the smaller one if that fits in memory, or else both are shuffled.
function Job:join(streams, keys, options)
  local how, match, shared = options.how or "inner", self:label(), options.shared
  local small = how == "inner" and streams[2].size > math.max(2 * streams[1].size, MB) and 1 or 2
  local large = streams[3 - small]
  local room = self.workers.broadcast - (large.held or 0)
  local function store(side)
    return { op = "store", key = keys[side], match = match }
  end
  if how ~= "outer" and not options.partitions and streams[small].size < 4 * room then
    local stored = self:run(streams[small], store(small))
    local size = 2 * stored.bytes + stored.count * (40 + #(stored.columns or {}))
    if size < room then
      local lookup = { op = "lookup", key = keys[3 - small], match = match, how = how, shared = shared }
      lookup.other, lookup.other_is_left = records.bundle(stored.parts), small == 1
      local stream = self:add(large, lookup)
      stream.held = (large.held or 0) + size
      return stream
    end
    streams[small] = self:reread(stored)
  end
  local sides = { input = self:add(streams[1], store(1)), right = self:add(streams[2], store(2)) }
  return self:shuffle({ op = "merge", how = how, shared = shared }, sides, options.partitions)
end

---After a shuffle or a join, a task knows a bad cell but not its file and line. This searches the files for it.
function Job:locate(message)
  local fault = type(message) == "string" and message:match 'in column "[^\n]*'
  for _, stream in ipairs(fault and self.files or {}) do
    local ok, found = pcall(self.run, self, stream, { op = "locate", message = fault })
    if not ok and tostring(found):find(': column "', 1, true) then
      return found
    end
  end
  return message
end

---Calls `action(job)`, and drops what the job stored on the way.
---@generic T
---@param action fun(job: dataset.Job): T
---@return T
local function with_job(action)
  local job = setmetatable({ labels = 0, reports = {}, files = {}, temporary = {} }, Job)
  -- Remembered, so that a job resumed on other workers makes the same tasks and reuses them.
  job.workers = remember("dataset workers", measure_workers)
  local ok, result = pcall(action, job)
  if not ok then
    job.reports = {}
    result = job:locate(result)
  end
  for parts in pairs(job.temporary) do
    for _, part in ipairs(parts) do
      part:drop()
    end
  end
  if not ok then
    error(result, 0)
  end
  return result
end

return with_job
