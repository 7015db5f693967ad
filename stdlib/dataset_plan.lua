-- Compiles datasets to stage graphs, and runs those. A stream is items that are not computed yet: a guess at
-- their `size`, and a list of branches. A branch will be a stage: the steps of `rows.run` so far, and an item for
-- each task or the branches that feed it. A job runs what it has whenever the rest of the plan depends on the data.
local records, rows, tables = require "records", require "rows", require "tables"

local MB = 2 ^ 20
local Job = {}
Job.__index = Job

local function measure_workers()
  local cpus, memory = 0, nil
  for _, worker in ipairs(workers()) do
    cpus, memory = cpus + worker.cpus, math.min(memory or math.huge, worker.memory / worker.cpus)
  end
  return { tasks = math.max(2 * cpus, 4), broadcast = math.min((memory or (64 * MB)) / 5, 256 * MB) }
end

---The order of a shuffle's result follows from this number, so it depends only on the input.
local function partitions_for(size)
  return math.min(math.max(math.min(math.ceil(size / (4 * MB)), 4), math.ceil(size / (64 * MB)), 1), 2000)
end

---Fuses a step into each branch of a stream. Its label tells it from others in the tasks' reports.
function Job:add(stream, step)
  self.labels = self.labels + 1
  local labelled = tables.merged(step, { label = tostring(self.labels) })
  return tables.merged(
    stream,
    tables.mapped(stream, function(branch)
      return tables.merged(branch, { steps = tables.joined(branch.steps or {}, { labelled }) })
    end)
  )
end

---Returns the stream that the step `source` makes of others. `sides` has a stream for each of its input fields.
function Job:shuffle(source, sides, partitions, bounds)
  local from, size = {}, 0
  for field, stream in pairs(sides) do
    size = size + stream.size
    for _, branch in ipairs(stream) do
      from[#from + 1] = { branch = branch, field = field, bounds = bounds }
    end
  end
  return self:add({ size = size, { from = from, tasks = partitions or partitions_for(size) } }, source)
end

---Returns what a stage's tasks run. Input i is for the field `fields[i]` of the first step.
local function stage_body(steps, fields)
  return function(inputs, outputs)
    steps[1].input, steps[#steps].output = #fields == 0 and inputs[1] or nil, outputs[1]
    for i, field in ipairs(fields) do
      steps[1][field] = tables.joined(steps[1][field] or {}, { inputs[i] })
    end
    return rows.run(steps)
  end
end

function Job:add_stage(graph, branch)
  local edges, fields, name = {}, {}, rows.describe(branch.steps)
  for i, feed in ipairs(branch.from or {}) do
    local producer = self:add_stage(graph, feed.branch)
    edges[i], fields[i] = feed.bounds and producer:range { bounds = feed.bounds } or producer:shuffle(), feed.field
  end
  local after = edges[1] and ", after a " .. edges[1].kind or ""
  table.insert(self.stages, ("%s (tasks: %d%s)"):format(name, branch.tasks or #branch.each, after))
  local fn = stage_body(branch.steps, fields)
  return graph:stage { name = name, fn = fn, raw = true, from = edges, each = branch.each, tasks = branch.tasks }
end

---Runs a stream to the step `sink`. Returns what `rows.total` says of that step, with its outputs as `parts`.
function Job:run(stream, sink)
  local graph, parts, reports = require("dataflow").graph(), {}, {}
  for _, branch in ipairs(self:add(stream, sink)) do
    self:add_stage(graph, branch)
  end
  if self.only_explains then
    return { parts = { Text "" }, count = 0, bytes = stream.size, sample = {} }
  end
  graph:run()
  for _, stage in ipairs(graph.stages) do
    self.reports = tables.joined(self.reports, stage.values)
    parts, reports = tables.joined(parts, stage.parts or {}), tables.joined(reports, stage.parts and stage.values or {})
  end
  rows.total(self.reports) -- the types of a join's keys must agree across runs too
  self.temporary[parts] = true
  return tables.merged(rows.total(reports), { parts = parts })
end

function Job:reread(stored)
  return self:add({ size = stored.bytes + 8 * stored.count, { each = stored.parts } }, { op = "stored" })
end

---Returns a stream in the order of the key of the step `store`, across its partitions too.
function Job:sort(stream, store, partitions)
  local bounds = {}
  if (partitions or partitions_for(stream.size)) > 1 then
    -- If reading is the only step, the first items of each split stand for the rest.
    local heads = stream.resplit and #stream[1].steps == 1 and stream.resplit(self.workers.tasks, records.heads)
    local probe = heads and self:add({ { each = heads, steps = stream[1].steps } }, { op = "limit", count = 4000 })
    local sampled = self:run(probe or stream, tables.merged(store, { op = probe and "count" or "store", sample = 500 }))
    stream = probe and stream or self:reread(sampled)
    bounds = records.bounds(sampled.sample, partitions or partitions_for(stream.size))
  end
  return self:shuffle({ op = "stored", sorted = true }, { input = self:add(stream, store) }, #bounds + 1, bounds)
end

---Joins two streams: each task looks rows up in the smaller one if that fits in memory, or else both are shuffled.
function Job:join(streams, stores, merge, partitions)
  local small = merge.how == "inner" and streams[2].size > math.max(2 * streams[1].size, MB) and 1 or 2
  local large, match = streams[3 - small], { match = "join " .. self.labels }
  local room = large.room or self.workers.broadcast
  stores = { tables.merged(stores[1], match), tables.merged(stores[2], match) }
  if merge.how ~= "outer" and not partitions and streams[small].size < 4 * room then
    local stored = self:run(streams[small], stores[small])
    room = room - 2 * stored.bytes - stored.count * (100 + #(stored.columns or {}))
    if room > 0 then
      local lookup = { op = "lookup", other = records.bundle(stored.parts), other_is_left = small == 1 }
      return tables.merged(self:add(large, tables.merged(merge, stores[3 - small], lookup)), { room = room })
    end
    streams[small] = self:reread(stored)
  end
  local sides = { input = self:add(streams[1], stores[1]), right = self:add(streams[2], stores[2]) }
  return self:shuffle(merge, sides, partitions)
end

---After a shuffle or a join, a task knows a bad cell but not its file and line. This searches the files for it.
function Job:locate(message)
  local fault = tostring(message):match 'in column "[^\n]*'
  for _, stream in ipairs(fault and self.files or {}) do
    local ok, found = pcall(self.run, self, stream, { op = "locate", message = fault })
    if not ok and tostring(found):find(': column "', 1, true) then
      return found
    end
  end
  return message
end

---Returns `action(job)`, and drops what the job stored on the way.
return function(action)
  local job = setmetatable({ labels = 0, stages = {}, reports = {}, files = {}, temporary = {} }, Job)
  job.workers = remember("dataset workers", measure_workers) -- a job resumed on other workers makes the same tasks
  local ok, result = pcall(action, job)
  local failure = not ok and job:locate(result)
  for parts in pairs(job.temporary) do
    records.bundle(parts):drop()
  end
  if not ok then
    error(failure, 0)
  end
  return result
end
