-- Pregel: the vertices are divided into partitions, and in each step a task for each partition
-- gives its vertices their messages and collects the new ones. See docs/pregel.md.
local check, graph, records, tasks = require "check", require "graph", require "records", require "tasks"

---@class pregel.Job
---@field edges records.Input lines of source, target and perhaps a weight
---@field vertices? records.Input lines of one id, for vertices that no edge names
---@field undirected? boolean
---@field init? fun(id: string, vertex_count: integer): any a vertex's first value
---@field compute graph.Compute
---@field combine? graph.Combine without one, compute gets a list of messages
---@field aggregators? table<string, graph.Combine>
---@field stop? fun(totals: table<string, any>, step: integer): boolean? asked in the controller after each step
---@field max_steps? integer
---@field output? string a directory for lines of id TAB value
---@field partitions? integer
---@field checkpoint? integer steps between second copies of the state; 10 by default
---@field skip? integer lines to pass over at the start of each file of edges
---@field skip_vertices? integer the same for vertices
---@field separator? string between the fields of an edge, in place of blanks
---@field encoding? string
---@field split_size? integer

---@class pregel.Result: records.Result
---@field steps integer how many ran
---@field totals table<string, any> the aggregators of the last step
---@field vertex_count integer
local Result = {}
Result.__index = Result

---Iterates over the ids, in byte order, and their values.
---@return records.Iterator
function Result:pairs()
  return records.sorted(self.data)
end

local FIELDS = {
  edges = "string|table|userdata",
  vertices = "string|table|userdata|nil",
  undirected = "boolean|nil",
  init = "function|nil",
  compute = "function",
  combine = "string|function|nil",
  aggregators = "table|nil",
  stop = "function|nil",
  max_steps = "number|nil",
  output = "string|nil",
  partitions = "number|nil",
  checkpoint = "number|nil",
  skip = "number|nil",
  skip_vertices = "number|nil",
  separator = "string|nil",
  encoding = "string|nil",
  split_size = "number|nil",
}
local FOLDS = {
  sum = function(a, b)
    return a + b
  end,
  min = function(a, b)
    return b < a and b or a
  end,
  max = function(a, b)
    return b > a and b or a
  end,
}
local MB = 2 ^ 20

local function check_combiner(name, combine)
  if type(combine) ~= "function" then
    check.choice(name, combine, { "sum", "min", "max" })
  end
end

local function check_job(job)
  check.options("pregel", job, FIELDS)
  for _, name in ipairs { "max_steps", "partitions", "checkpoint" } do
    check.count(name, job[name], 1)
  end
  check_combiner("combine", job.combine or "sum")
  for name, combine in pairs(job.aggregators or {}) do
    check.argument("an aggregator's name", name, "string")
    check_combiner("the aggregator " .. name, combine)
  end
  if job.output then
    records.check_output(job.output)
  end
end

---Runs `fn(i, items[i])` in a task for each item, on the worker of `earlier[i]` if it can.
---@return TaskDone[]
local function run(name, items, fn, earlier)
  return tasks.map(items, function(item, i)
    return RunTask { name = name, fn = fn, args = { i, item }, prefer = earlier and earlier[i].worker }
  end, { backup = true })
end

---@return Data[]
local function outputs(replies, name)
  local list = {}
  for i, reply in ipairs(replies) do
    list[i] = reply.outputs[name]
  end
  return list
end

local function drop(list)
  for _, data in ipairs(list) do
    data:drop()
  end
end

-- Loading

local function count_cpus()
  local cpus = 0
  for _, worker in ipairs(workers()) do
    cpus = cpus + worker.cpus
  end
  return math.max(cpus, 1)
end

---Adds the splits of a list of edges or vertices to `pieces`, and returns its size.
local function add_pieces(pieces, input, reading, kind, split_size, cpus)
  if not reading.skip then
    graph.check_header(input, reading, kind)
  end
  reading.split_size, reading.tasks = split_size, 2 * cpus
  local splits, size = records.splits(input, reading)
  for _, split in ipairs(splits) do
    pieces[#pieces + 1] = { split = split, kind = kind }
  end
  return size
end

---Returns the pieces of the input, and the number of partitions.
local function plan(job)
  local pieces, cpus = {}, remember("pregel cpus", count_cpus)
  local reading = { format = "fields", skip = job.skip, encoding = job.encoding }
  local kind = { undirected = job.undirected, separator = job.separator }
  local size = add_pieces(pieces, job.edges, reading, kind, job.split_size, cpus)
  size = job.undirected and 2 * size or size
  if job.vertices then
    reading = { format = "fields", skip = job.skip_vertices, encoding = job.encoding }
    size = size + add_pieces(pieces, job.vertices, reading, { vertices = true }, job.split_size, cpus)
  end
  local busy = math.min(cpus, math.floor(size / (MB / 8)) + 1)
  return pieces, job.partitions or busy * (math.floor(size / (busy * 32 * MB)) + 1)
end

---Returns a reply for each partition, with the output "partition" and its vertices as the value.
local function load_graph(job)
  local pieces, count = plan(job)
  local read = run("read edges", pieces, function(_, piece)
    records.write({ name = "edges", partitions = count }, function(emit)
      graph.read(piece.split, emit, piece.kind)
    end)
  end)
  local edges, shares = records.bundle(outputs(read, "edges")), {}
  for i = 1, count do
    shares[i] = records.part(edges, i)
  end
  local built = run("build graph", shares, function(i, share)
    graph.build(share, i, count)
  end)
  edges:drop()
  local unlinked, wanted = outputs(built, "partition"), records.bundle(outputs(built, "wanted"))
  local linked = run("link graph", unlinked, function(i, partition)
    return graph.link(partition, records.part(wanted, i))
  end, built)
  drop(unlinked)
  wanted:drop()
  return linked
end

-- Stepping

---Gives each Data that only one worker has to the next worker too, and returns whether all have a second copy.
local function copy(list)
  local live, neighbour, moves = workers(), {}, {}
  for i, worker in ipairs(live) do
    neighbour[worker.name] = live[i % #live + 1].name
  end
  for _, data in ipairs(#live > 1 and list or {}) do
    local holders = data:workers()
    if #holders < 2 then
      moves[#moves + 1] = send(MoveData { data = data, workers = { neighbour[holders[1]] or live[1].name } })
    end
  end
  local copied = true
  for _, move in ipairs(moves) do
    copied = move:result().type == "DataMoved" and copied
  end
  return copied
end

---Returns the outputs of a step, which are all that the next one needs.
local function snapshot(replies)
  local list = outputs(replies, "state")
  for _, reply in ipairs(replies) do
    list[#list + 1] = reply.outputs.messages
  end
  return list
end

---Returns the aggregators' totals, and whether any vertex is awake or has a message.
local function add_up(replies, aggregators)
  local totals, pending = {}, 0
  for name, combine in pairs(aggregators) do
    totals[name] = combine == "sum" and 0 or nil
  end
  for _, reply in ipairs(replies) do
    pending = pending + reply.value.active + reply.value.sent
    for name, value in pairs(reply.value.totals) do
      if totals[name] ~= nil then
        value = (FOLDS[aggregators[name]] or aggregators[name])(totals[name], value)
      end
      totals[name] = value
    end
  end
  return totals, pending > 0
end

local function run_step(job, partitions, earlier, step, totals, vertex_count)
  local shares, messages = {}, step > 0 and records.bundle(outputs(earlier, "messages")) or nil
  for i, partition in ipairs(partitions) do
    shares[i] = {
      partition = partition,
      state = earlier[i].outputs.state,
      messages = messages and records.part(messages, i),
      step = step,
      totals = totals,
      vertex_count = vertex_count,
    }
  end
  local init, compute, combine, aggregators = job.init, job.compute, job.combine, job.aggregators
  return run("step", shares, function(_, share)
    share.init, share.compute, share.combine, share.aggregators = init, compute, combine, aggregators
    return graph.step(share)
  end, earlier)
end

---Runs the steps. Lost outputs are made again from the latest checkpoint, the only earlier step that is kept.
---@return TaskDone[] replies of the last step
---@return Data[] checkpoint
local function run_steps(job, linked, result)
  local partitions, aggregators = outputs(linked, "partition"), job.aggregators or {}
  local replies, checkpoint, spent = linked, {}, {}
  result.totals = add_up({}, aggregators)
  repeat
    local step = result.steps
    replies = run_step(job, partitions, replies, step, result.totals, result.vertex_count)
    drop(spent)
    local totals, pending = add_up(replies, aggregators)
    spent, result.steps, result.totals = snapshot(replies), step + 1, totals
    pending = not (job.stop and job.stop(totals, step)) and pending and result.steps ~= job.max_steps
    -- A step that a resumed job reuses was dropped or copied when it ran.
    local is_due = pending and result.steps % (job.checkpoint or 10) == 0
    if is_due and (replies[1].reused or copy(partitions) and copy(spent)) then
      drop(checkpoint)
      checkpoint, spent = spent, {}
    end
  until not pending
  return replies, checkpoint
end

---@return Data[]
local function collect(partitions, last, output)
  local shares, files = {}, { { name = "values" }, output and { name = "text", format = "text" } }
  for i, partition in ipairs(partitions) do
    shares[i] = { partition = partition, state = last[i].outputs.state }
  end
  local replies = run("collect values", shares, function(_, share)
    local values = records.sorted(function(emit)
      graph.values(share.partition, share.state, emit)
    end)
    records.write(files, values)
  end, last)
  if output then
    send(MoveData { data = records.directory(outputs(replies, "text")), to = output, drop = true }):wait()
    drop(outputs(replies, "text"))
  end
  return outputs(replies, "values")
end

local function run_job(job)
  local linked, result = load_graph(job), { steps = 0, vertex_count = 0 }
  for _, reply in ipairs(linked) do
    result.vertex_count = result.vertex_count + reply.value
  end
  local last, checkpoint = run_steps(job, linked, result)
  local partitions = outputs(linked, "partition")
  local values = collect(partitions, last, job.output)
  copy(values) -- to make them again would now take every step
  drop(partitions)
  drop(snapshot(last))
  drop(checkpoint)
  result.data = records.bundle(values)
  return setmetatable(result, Result)
end

---Runs a job and waits for it.
---@param job pregel.Job
---@return pregel.Result
local function pregel(job)
  check_job(job)
  return spawn(run_job, job):wait()
end

return pregel
