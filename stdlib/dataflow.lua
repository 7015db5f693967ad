-- A graph of stages, as in Dryad: a stage is a set of like tasks, and an edge says which tasks of one stage
-- feed which of the next. The module also hands out datasets. See docs/dataflow.md and types/dataflow.lua.
local check, hadoop, records = require "check", require "hadoop", require "records"
local stragglers, tables = require "stragglers", require "tables"

local flow, Graph, Stage = tables.merged((require "dataset")), {}, {}
Graph.__index, Stage.__index = Graph, Stage

local READING = { "format", "skip", "encoding", "bad_records", "separator", "header", "quote", "types", "columns" }
local SPLITTING = tables.joined(READING, { "split_size", "tasks" })
local PROGRAM = { "cmd", "sh", "args", "env", "inputs" }
local RESOURCES = { "cpus", "memory", "gpus", "tags", "priority", "retries", "timeout" }
local FIELDS = { name = "string|nil", from = "table|nil", each = "table|nil", fn = "function|nil", raw = "boolean|nil" }
for _, name in ipairs(tables.joined(SPLITTING, PROGRAM, RESOURCES, { "input", "keep" })) do
  FIELDS[name] = "any" -- checked by what they are passed to
end

local COMBINE = "string|function|nil"
local EDGES = {
  pointwise = { options = {} },
  broadcast = { options = {} },
  gather = { options = {}, consumers = 1 },
  tree = { options = { combine = COMBINE, fan_in = "number|nil" }, consumers = 1, sorted = true },
  shuffle = { options = { combine = COMBINE, partition = "function|string|nil" }, sorted = true, divided = true },
  range = { options = { combine = COMBINE, bounds = "table|nil" }, sorted = true, divided = true },
}

-- Building a graph

function flow.graph()
  return setmetatable({ stages = {} }, Graph)
end

function Graph:stage(spec)
  check.options("stage", spec, FIELDS)
  check.count("tasks", spec.tasks, 1)
  local stage = setmetatable({ name = spec.name or ("stage " .. #self.stages + 1), spec = spec, from = {} }, Stage)
  if (spec.fn == nil) == ((spec.cmd or spec.sh) == nil) then
    check.fail('the stage "%s" needs one of fn, cmd and sh', stage.name)
  elseif spec.each and not spec.fn then
    check.fail('the stage "%s" has each, which needs fn; emit the items in one stage, and feed the program', stage.name)
  end
  for _, edge in ipairs(spec.from and spec.from.producer and { spec.from } or spec.from or {}) do
    self:connect(edge, stage)
  end
  table.insert(self.stages, stage)
  return stage
end

function Graph.connect(_, edge, stage)
  if type(edge) ~= "table" or getmetatable(edge.producer) ~= Stage or getmetatable(stage) ~= Stage then
    check.fail "stages are joined by edges, such as a:shuffle()"
  end
  table.insert(stage.from, edge)
end

for kind, traits in pairs(EDGES) do
  Stage[kind] = function(producer, options)
    options = type(options) == "table" and options or { combine = options }
    check.options(kind, options, traits.options)
    check.count("fan_in", options.fan_in, 2)
    local edge = tables.merged(traits, options, { kind = kind, producer = producer })
    edge.consumers = edge.bounds and #edge.bounds + 1 or edge.consumers
    edge.recombine = edge.combine == "count" and "sum" or edge.combine -- for values that were combined before
    return edge
  end
end

function Stage:pairs()
  if not self.data then
    check.fail('the stage "%s" has no result: run the graph, and if it feeds others give it keep = true', self.name)
  end
  return records.sorted(self.data)
end

-- Planning. A plan holds a stage's number of tasks, the outputs that each writes, and a link for each edge.

local function count_tasks(plan)
  local count = plan.items and #plan.items or plan.spec.tasks ---@type integer?
  for _, link in ipairs(plan.links) do
    count = count or link.consumers
  end
  for _, link in ipairs(plan.links) do
    count = count or link.kind ~= "broadcast" and math.max(link.source.count, 1) or nil
    local fed = link.consumers or link.kind == "pointwise" and math.min(math.max(link.source.count, 1), count) or count
    if fed ~= count then
      check.fail('the stage "%s" has %d tasks, but its %s edge feeds %d', plan.name, count, link.kind, fed)
    end
  end
  return count or 1
end

---Adds a stage's plan to `plans`, by stage and in a list, after those of its producers.
local function add_plan(plans, stage, path)
  if plans[stage] and not plans[stage].count then
    check.fail("the graph has a cycle: %s", table.concat(path, " <- ", plans[stage].depth))
  elseif plans[stage] then
    return plans[stage]
  end
  local spec = stage.spec
  local plan = { name = stage.name, stage = stage, spec = spec, depth = #path, outputs = {} }
  plans[stage], plan.items =
    plan, spec.input and records.splits(spec.input, tables.picked(spec, SPLITTING)) or spec.each
  plan.links = tables.mapped(stage.from, function(edge)
    return tables.merged(edge, { source = add_plan(plans, edge.producer, tables.joined(path, { edge.producer.name })) })
  end)
  plan.count = count_tasks(plan)
  for _, link in ipairs(plan.links) do
    link.consumers, link.is_sampled = plan.count, link.kind == "range" and not link.bounds
    link.output = { name = "edge " .. #link.source.outputs + 1, combine = link.combine }
    if not link.is_sampled then
      link.output.sort, link.output.partitions = link.sorted, link.divided and plan.count
      link.output.partition = link.bounds or link.partition
    end
    table.insert(link.source.outputs, link.output)
  end
  plans[#plans + 1], plan.number = plan, #plans + 1
  return plan
end

local function make_plans(graph)
  local plans = {}
  for _, stage in ipairs(graph.stages) do
    add_plan(plans, stage, { stage.name })
  end
  return plans
end

function Graph:dot()
  local lines = { "digraph dataflow {", "  node [shape=box];" }
  for i, plan in ipairs(make_plans(self)) do
    table.insert(lines, ('  s%d [label="%s x%d"];'):format(i, (plan.name:gsub('[\\"]', "\\%0")), plan.count))
    for _, link in ipairs(plan.links) do
      table.insert(lines, ('  s%d -> s%d [label="%s"];'):format(link.source.number, i, link.kind))
    end
  end
  return table.concat(lines, "\n") .. "\n}\n"
end

-- What runs in the tasks. These functions travel, so none may reach the graph.

local function copy_inputs(inputs, emit)
  for _, input in ipairs(inputs) do
    records.copy(input, emit)
  end
end

local function task_function(fn, program, is_raw, readings, outputs)
  return function(index, inputs)
    task.index = index -- luacheck: ignore 122 (each task has a table of its own)
    if is_raw then
      return fn(inputs, outputs)
    end
    for i, reading in pairs(readings) do
      inputs[i] = records[reading.call](inputs[i], reading.options)
    end
    local value
    local function produce(emit)
      value = fn(inputs, emit)
    end
    records.write(outputs, program and records.pipe(program, produce) or produce)
    return value
  end
end

local function rewrite(input, output)
  records.write(output, records.sorted(input))
end

local function sample(input)
  return records.sample(input, 1000)
end

-- Running. Each stage is a coroutine, resumed whenever a task is done. It sends its tasks as soon as their
-- inputs can be named, which is before they exist unless an edge is decided at run time.

local function outputs_of(handles, name)
  return tables.mapped(handles, function(handle)
    return handle:output(name)
  end)
end

---Sends a task that merges parts into one output, and drops them.
local function merge(run, link, parts, output, worker)
  output = tables.merged(output, { name = link.output.name, sort = true })
  local name = link.source.name .. " " .. link.kind
  local handle = run.send { name = name, fn = rewrite, args = { parts, output }, prefer = worker }
  records.bundle(parts):drop()
  return handle
end

---Samples the producers' keys, then has each output divided at the bounds that the samples suggest.
local function divide_ranges(run, link)
  local parts, keys = outputs_of(link.source.handles, link.output.name), {}
  local samplers = tables.mapped(parts, function(part)
    return run.send { name = link.source.name .. " sample", fn = sample, args = { part } }
  end)
  for _, sampler in ipairs(samplers) do
    while not run.replies[sampler.id] do
      coroutine.yield()
    end
    for _, key in ipairs(run.replies[sampler.id].value) do
      keys[#keys + 1] = key
    end
  end
  local output = { partitions = link.consumers, partition = records.bounds(keys, link.consumers) }
  return tables.mapped(parts, function(part)
    return merge(run, link, { part }, output)
  end)
end

---Merges a worker's finished outputs whenever it has `fan_in` of them, and at the end those that it has left.
local function grow_tree(run, link)
  local output, held, awaited, waiting, seen = { combine = link.recombine }, {}, {}, #link.source.handles, 0
  for _, handle in ipairs(link.source.handles) do
    awaited[handle.id] = true
  end
  while waiting > 0 do
    while seen == #run.done do
      coroutine.yield()
    end
    seen = seen + 1
    local reply = run.done[seen]
    if awaited[reply.id] then
      local parts = tables.joined(held[reply.worker] or {}, { reply.outputs[link.output.name] })
      held[reply.worker], waiting = parts, waiting - 1
      if #parts == (link.fan_in or 16) then
        held[reply.worker], waiting = nil, waiting + 1
        awaited[merge(run, link, parts, output, reply.worker).id] = true
      end
    end
  end
  local roots = {}
  for worker, parts in pairs(held) do
    roots[#roots + 1] = merge(run, link, parts, output, worker)
  end
  return roots
end

---Returns what consumer i reads of a link.
local function share_of(link, i)
  if link.kind ~= "pointwise" then
    return link.divided and records.part(link.all, i) or link.all
  end
  local parts = {}
  for j = i, #link.parts, link.consumers do
    parts[#parts + 1] = link.parts[j]
  end
  return records.bundle(parts)
end

local function send_stage(run, plan)
  local spec, first, handles = plan.spec, plan.items and 1 or 0, {}
  local readings = { spec.input and { call = "read" } }
  for i, link in ipairs(plan.links) do
    while not link.source.handles do
      coroutine.yield()
    end
    local decide = link.kind == "tree" and grow_tree or link.is_sampled and divide_ranges
    link.parts = outputs_of(decide and decide(run, link) or link.source.handles, link.output.name)
    link.all = records.bundle(link.parts)
    readings[first + i] = { call = link.sorted and "sorted" or "pairs", options = { combine = link.recombine } }
  end
  plan.keeps = spec.keep or #plan.outputs == 0
  local outputs = tables.joined(plan.outputs, { plan.keeps and { name = "pairs" } or nil })
  local program = not spec.fn
    and tables.merged(hadoop.program(plan.name, tables.picked(spec, PROGRAM)), { plain = true })
  local fn = task_function(spec.fn or copy_inputs, program, spec.raw, readings, outputs)
  for i = 1, plan.count do
    local inputs = { plan.items and plan.items[i] }
    for j, link in ipairs(plan.links) do
      inputs[first + j] = share_of(link, i)
    end
    handles[i] =
      run.send(tables.merged(tables.picked(spec, RESOURCES), { name = plan.name, fn = fn, args = { i, inputs } }))
  end
  for _, link in ipairs(plan.links) do
    link.all:drop()
  end
  plan.handles = handles
end

---Runs in an actor of its own, so that an error ends the tasks that are left.
local function run_plans(plans)
  local run, policy, sent = { done = {}, replies = {} }, stragglers.policy(), 0
  function run.send(fields)
    sent = sent + 1
    return policy:send(RunTask(fields))
  end
  repeat
    for _, plan in ipairs(plans) do
      plan.resume = plan.resume or coroutine.wrap(send_stage)
      if not plan.handles then
        plan.resume(run, plan)
      end
    end
    local message = #run.done < sent and receive()
    policy:observe(message)
    if message and message.type ~= "TaskStatus" then
      if message.error then
        error(message.error, 0)
      end
      run.done[#run.done + 1], run.replies[message.id] = message, message
    end
  until not message
end

function Graph:run()
  local plans, skipped = make_plans(self), 0
  spawn(run_plans, plans):wait()
  for _, plan in ipairs(plans) do
    plan.stage.values = tables.mapped(plan.handles, function(handle)
      local reply = handle:wait()
      skipped = skipped + (reply.counters.bad_records or 0)
      return reply.value
    end)
    plan.stage.parts = plan.keeps and outputs_of(plan.handles, "pairs") or nil
    plan.stage.data = plan.keeps and records.bundle(plan.stage.parts) or nil
  end
  if skipped > 0 then
    io.stderr:write(("bad records skipped: %d\n"):format(skipped))
  end
end

return flow
