-- A graph of stages, as in Dryad: each stage is a set of like tasks, and an edge says which tasks of one
-- stage feed which of the next. The module also hands out datasets, which compile to such graphs.
-- See docs/dataflow.md and docs/datasets.md.
local check, hadoop, records = require "check", require "hadoop", require "records"
local stragglers = require "stragglers"

---@class dataflow: dataset.Module
local flow = {}
for name, value in pairs(require "dataset") do
  flow[name] = value
end

---@class dataflow.Graph
---@field stages dataflow.Stage[]
local Graph = {}
Graph.__index = Graph

---@class dataflow.Stage: records.Result
---@field name string
---@field spec dataflow.StageSpec
---@field from dataflow.Edge[]
---@field graph dataflow.Graph
---@field parts? Data[] after the run: what each task emitted, if that is kept
---@field values any[] after the run: what each task returned
---@field counters table<string, number> after the run: the sums of the tasks' counters
local Stage = {}
Stage.__index = Stage

---@class dataflow.Edge
---@field kind "pointwise"|"shuffle"|"range"|"broadcast"|"gather"|"tree"
---@field producer dataflow.Stage
---@field options dataflow.EdgeOptions
local Edge = {}

local READING =
  { "format", "skip", "encoding", "bad_records", "separator", "header", "quote", "types", "columns", "split_size" }
local PROGRAM = { "cmd", "sh", "args", "env", "inputs" }
local RESOURCES = { "cpus", "memory", "gpus", "tags", "priority", "retries", "timeout" }
local FIELDS = {
  name = "string|nil",
  tasks = "number|nil",
  from = "table|nil",
  input = "string|table|userdata|nil",
  each = "table|nil",
  fn = "function|nil",
  run = "function|nil",
  keep = "boolean|nil",
  output = "string|nil",
}
for _, names in ipairs { READING, PROGRAM, RESOURCES } do
  for _, name in ipairs(names) do
    FIELDS[name] = "any" -- checked by what they are passed to
  end
end

local FAN_IN = 16
local SAMPLE = 1000 -- keys of each producer, to choose the bounds of ranges

local function picked(from, names)
  local fields = {}
  for _, name in ipairs(names) do
    fields[name] = from[name]
  end
  return fields
end

-- Building a graph

---Returns an empty graph.
---@return dataflow.Graph
function flow.graph()
  return setmetatable({ stages = {} }, Graph)
end

---Adds a stage.
---@param spec dataflow.StageSpec
---@return dataflow.Stage
function Graph:stage(spec)
  check.options("stage", spec, FIELDS)
  check.count("tasks", spec.tasks, 1)
  local name = spec.name or "stage " .. #self.stages + 1
  if (spec.fn and 1 or 0) + (spec.run and 1 or 0) + ((spec.cmd or spec.sh) and 1 or 0) ~= 1 then
    check.fail('the stage "%s" needs exactly one of fn, run, cmd and sh', name)
  elseif spec.each and (spec.input or spec.tasks) then
    check.fail('the stage "%s" has a task for each item, so it takes neither input nor tasks', name)
  end
  local stage = setmetatable({ name = name, spec = spec, from = {}, graph = self }, Stage)
  for _, edge in ipairs(getmetatable(spec.from) and { spec.from } or spec.from or {}) do
    self:connect(edge, stage)
  end
  self.stages[#self.stages + 1] = stage
  return stage
end

---Adds an edge to the inputs of a stage.
---@param edge dataflow.Edge
---@param stage dataflow.Stage
function Graph:connect(edge, stage)
  if getmetatable(edge) ~= Edge or getmetatable(stage) ~= Stage then
    check.fail "stages are joined by edges, such as a:shuffle()"
  elseif edge.producer.graph ~= self or stage.graph ~= self then
    check.fail('the stages "%s" and "%s" are not both in this graph', edge.producer.name, stage.name)
  end
  table.insert(stage.from, setmetatable(picked(edge, { "kind", "producer", "options" }), Edge))
end

local function edge_of(producer, kind, options, known)
  check.argument("the stage before :" .. kind, producer, "table")
  if known.combine then
    options = (type(options) == "string" or type(options) == "function") and { combine = options } or options
  end
  check.options(kind, options or {}, known)
  return setmetatable({ kind = kind, producer = producer, options = options or {} }, Edge)
end

local COMBINE = "string|function|nil"

---Task i feeds task i; with fewer consumers, they take the producers in turn.
---@return dataflow.Edge
function Stage:pointwise()
  return edge_of(self, "pointwise", nil, {})
end

---Each key goes to the one task that its hash picks. The consumer reads in key order.
---@param options? dataflow.EdgeOptions|records.Combine
---@return dataflow.Edge
function Stage:shuffle(options)
  return edge_of(self, "shuffle", options, { combine = COMBINE, partition = "function|string|nil" })
end

---Like a shuffle, but each task gets keys above those of the task before it.
---@param options? dataflow.EdgeOptions|records.Combine
---@return dataflow.Edge
function Stage:range(options)
  return edge_of(self, "range", options, { combine = COMBINE, bounds = "table|nil" })
end

---Every task reads everything.
---@return dataflow.Edge
function Stage:broadcast()
  return edge_of(self, "broadcast", nil, {})
end

---One task reads everything, in the order of the producers.
---@return dataflow.Edge
function Stage:gather()
  return edge_of(self, "gather", nil, {})
end

---One task reads everything in key order, after it was merged and combined on each worker.
---@param options? dataflow.EdgeOptions|records.Combine
---@return dataflow.Edge
function Stage:tree(options)
  local edge = edge_of(self, "tree", options, { combine = COMBINE, fan_in = "number|nil" })
  check.count("fan_in", edge.options.fan_in, 2)
  return edge
end

---Iterates in key order over what the stage emitted.
---@return records.Iterator
function Stage:pairs()
  if not self.data then
    local why = self.values and "it fed other stages; give it keep = true" or "call the graph's run first"
    check.fail('the stage "%s" has no result: %s', self.name, why)
  end
  return records.sorted(self.data)
end

-- Planning: a plan is a stage's number of tasks, its items, and the outputs that each task writes.

---Lists the stages so that each follows its producers.
local function in_order(graph)
  local order, path, state = {}, {}, {}
  local function visit(stage)
    path[#path + 1] = stage.name
    if type(state[stage]) == "number" then
      check.fail("the graph has a cycle: %s", table.concat(path, " <- ", state[stage]))
    elseif not state[stage] then
      state[stage] = #path
      for _, edge in ipairs(stage.from) do
        visit(edge.producer)
      end
      state[stage], order[#order + 1] = "listed", stage
    end
    path[#path] = nil
  end
  for _, stage in ipairs(graph.stages) do
    visit(stage)
  end
  return order
end

---Returns how many tasks an edge's consumer has by default, and whether it must have that many.
local function tasks_for(edge, producers)
  if edge.kind == "gather" or edge.kind == "tree" then
    return 1, true
  elseif edge.options.bounds then
    return #edge.options.bounds + 1, true
  end
  return edge.kind ~= "broadcast" and producers or nil, false
end

local function count_tasks(stage, items, plans)
  local count, usual = items and #items or stage.spec.tasks, nil
  for _, edge in ipairs(stage.from) do
    local wanted, is_fixed = tasks_for(edge, plans[edge.producer].count)
    if is_fixed and wanted ~= (count or wanted) then
      check.fail('the stage "%s" has %d tasks, but its %s edge feeds %d', stage.name, count, edge.kind, wanted)
    end
    count, usual = is_fixed and wanted or count, usual or wanted
  end
  return count or math.max(usual or 1, 1)
end

---Returns what the producers of an edge write for `count` consumers.
local function output_for(edge, name, count)
  local kind, options = edge.kind, edge.options
  local output = { name = name, combine = options.combine, sort = kind == "tree" }
  if kind == "shuffle" or options.bounds then
    output.partitions, output.partition, output.sort = count, options.bounds or options.partition, true
  end
  return output
end

local function make_plans(graph)
  local plans = {} -- in order, and by stage
  for i, stage in ipairs(in_order(graph)) do
    local spec, reading = stage.spec, picked(stage.spec, READING)
    reading.tasks = spec.tasks
    local items = spec.input and records.splits(spec.input, reading) or spec.each
    local plan = { stage = stage, items = items, count = count_tasks(stage, items, plans), outputs = {}, links = {} }
    for j, edge in ipairs(stage.from) do
      local producer = plans[edge.producer]
      if edge.kind == "pointwise" and producer.count < plan.count then
        check.fail('"%s" has too few tasks to feed each of "%s" pointwise', edge.producer.name, stage.name)
      end
      local name = "edge " .. #producer.outputs + 1
      plan.links[j] = { edge = edge, producer = producer, name = name, consumers = plan.count }
      table.insert(producer.outputs, output_for(edge, name, plan.count))
    end
    plans[i], plans[stage] = plan, plan
  end
  for _, plan in ipairs(plans) do
    local spec = plan.stage.spec
    plan.keeps = spec.keep or #plan.outputs == 0
    plan.outputs[#plan.outputs + 1] = plan.keeps and { name = "pairs" } or nil
    plan.outputs[#plan.outputs + 1] = spec.output and { name = "text", format = "text" } or nil
  end
  return plans
end

---Returns the plan in Graphviz's language.
---@return string
function Graph:dot()
  local lines, ids = { "digraph dataflow {", "  node [shape=box];" }, {}
  for i, plan in ipairs(make_plans(self)) do
    local name = plan.stage.name:gsub('[\\"]', "\\%0")
    ids[plan], lines[#lines + 1] = i, ('  s%d [label="%s x%d"];'):format(i, name, plan.count)
    for _, link in ipairs(plan.links) do
      lines[#lines + 1] = ('  s%d -> s%d [label="%s"];'):format(ids[link.producer], i, link.edge.kind)
    end
  end
  return table.concat(lines, "\n") .. "\n}\n"
end

-- What runs in the tasks. These functions travel, so none may reach the graph.

local SORTED = { shuffle = true, range = true, tree = true }

---Returns how values that were combined before are combined again.
local function recombine(edge)
  return edge.options.combine == "count" and "sum" or edge.options.combine
end

---Returns the function that reads a task's inputs, calls `fn` or the program, and writes the outputs.
local function stage_body(fn, program, readings)
  return function(inputs, outputs)
    for i, reading in ipairs(readings) do
      if reading.sorted then
        inputs[i] = records.sorted(inputs[i], { combine = reading.combine, progress = true })
      elseif reading.open then
        inputs[i] = reading.open(inputs[i])
      end
    end
    local value
    local function produce(emit)
      value = fn(inputs, emit)
    end
    records.write(outputs, program and records.pipe(program, produce) or produce)
    return value
  end
end

local function copy_inputs(inputs, emit)
  for _, input in ipairs(inputs) do
    if type(input) == "function" then
      records.copy(input, emit)
    else
      emit(input)
    end
  end
end

local function as_task(body, outputs)
  return function(index, inputs)
    task.index = index
    return body(inputs, outputs)
  end
end

local function rewrite(input, output)
  records.write(output, records.sorted(input))
end

local function sample(input)
  return records.sample(input, SAMPLE)
end

local function task_function(plan)
  local stage, spec, readings = plan.stage, plan.stage.spec, {}
  readings[1] = plan.items and { open = spec.input and records.read }
  for _, edge in ipairs(stage.from) do
    readings[#readings + 1] = { sorted = SORTED[edge.kind], combine = recombine(edge), open = records.pairs }
  end
  local program = (spec.cmd or spec.sh) and hadoop.program(stage.name, picked(spec, PROGRAM))
  if program then
    program.plain = true
  end
  return as_task(spec.run or stage_body(spec.fn or copy_inputs, program, readings), plan.outputs)
end

-- Running. A link is an edge during a run. Its consumers are sent as soon as its `parts` are
-- known, which is before they exist unless the edge is decided at run time.

local function drop(parts)
  for _, part in ipairs(parts) do
    part:drop()
  end
end

local function outputs_of(handles, name)
  local parts = {}
  for i, handle in ipairs(handles) do
    parts[i] = handle:output(name)
  end
  return parts
end

---Samples the producers' keys, then has each output divided at the bounds that the samples suggest.
local function choose_ranges(run, link, parts)
  local name, keys, waiting = link.producer.stage.name, {}, #parts
  local function divide()
    local output = { name = "pairs", sort = true, partitions = link.consumers }
    output.partition = records.bounds(keys, link.consumers)
    local handles = {}
    for i, part in ipairs(parts) do
      handles[i] = run.send { name = name .. " range", fn = rewrite, args = { part, output } }
    end
    link.parts = outputs_of(handles, "pairs")
    drop(parts)
  end
  for _, part in ipairs(parts) do
    run.on_done(run.send { name = name .. " sample", fn = sample, args = { part } }, function(reply)
      for _, key in ipairs(reply.value) do
        keys[#keys + 1] = key
      end
      waiting = waiting - 1
      if waiting == 0 then
        divide()
      end
    end)
  end
end

---Merges the outputs that a worker has finished whenever it has enough, and at the end what is left.
local function grow_tree(run, link)
  local fan_in, name = link.edge.options.fan_in or FAN_IN, link.producer.stage.name .. " tree"
  local output = { name = "pairs", sort = true, combine = recombine(link.edge) }
  local held, waiting, watch = {}, 0, nil -- the outputs on each worker; the tasks that are not done
  local function merge(parts, worker)
    watch(run.send { name = name, fn = rewrite, args = { parts, output }, prefer = worker }, "pairs")
    drop(parts)
  end
  local function finish()
    local left = {}
    for worker, parts in pairs(held) do
      if #parts > 1 or #left == fan_in then
        held[worker] = nil
        merge(parts, worker)
      end
      left[#left + 1] = held[worker] and parts[1]
    end
    link.parts = waiting == 0 and left or nil
  end
  function watch(handle, output_name)
    waiting = waiting + 1
    run.on_done(handle, function(reply)
      local parts = held[reply.worker] or {}
      parts[#parts + 1], held[reply.worker], waiting = reply.outputs[output_name], parts, waiting - 1
      if #parts == fan_in then
        held[reply.worker] = nil
        merge(parts, reply.worker)
      elseif waiting == 0 then
        finish()
      end
    end)
  end
  for _, handle in ipairs(link.producer.handles) do
    watch(handle, link.name)
  end
end

---Returns whether a link's parts are known, having started to find them if its producers were sent.
local function is_ready(run, link)
  local handles, edge = link.producer.handles, link.edge
  if handles and not link.started then
    link.started = true
    if #handles > 0 and edge.kind == "tree" then
      grow_tree(run, link)
    elseif #handles > 0 and edge.kind == "range" and not edge.options.bounds then
      choose_ranges(run, link, outputs_of(handles, link.name))
    else
      link.parts = outputs_of(handles, link.name)
    end
  end
  return link.parts ~= nil
end

---Returns what consumer i reads of a link.
local function share_of(link, i)
  if link.edge.kind == "pointwise" then
    local parts = {}
    for j = i, #link.parts, link.consumers do
      parts[#parts + 1] = link.parts[j]
    end
    return records.bundle(parts)
  end
  link.bundle = link.bundle or records.bundle(link.parts)
  return (link.edge.kind == "shuffle" or link.edge.kind == "range") and records.part(link.bundle, i) or link.bundle
end

local function send_stage(run, plan)
  local fields, handles = picked(plan.stage.spec, RESOURCES), {}
  fields.name, fields.fn = plan.stage.name, task_function(plan)
  for i = 1, plan.count do
    local inputs = { plan.items and plan.items[i] }
    for _, link in ipairs(plan.links) do
      inputs[#inputs + 1] = share_of(link, i)
    end
    fields.args = { i, inputs }
    handles[i] = run.send(fields)
  end
  for _, link in ipairs(plan.links) do
    drop(link.parts)
  end
  plan.handles = handles
end

local function send_ready_stages(run, plans)
  for _, plan in ipairs(plans) do
    local ready = not plan.handles
    for _, link in ipairs(ready and plan.links or {}) do
      ready = is_ready(run, link) and ready
    end
    if ready then
      send_stage(run, plan)
    end
  end
end

---Runs in an actor of its own, so that an error ends the tasks that are left.
local function run_plans(plans)
  local run, policy, listeners, outstanding = {}, stragglers.policy(), {}, 0
  function run.send(fields)
    outstanding = outstanding + 1
    return policy:send(RunTask(fields))
  end
  function run.on_done(handle, listener)
    listeners[handle.id] = { listener = listener, next = listeners[handle.id] }
  end
  send_ready_stages(run, plans)
  while outstanding > 0 do
    local message = receive()
    policy:observe(message)
    if message.error then
      error(message.error, 0)
    elseif message.type == "TaskDone" then
      outstanding = outstanding - 1
      local entry = listeners[message.id]
      while entry do
        entry.listener(message)
        send_ready_stages(run, plans)
        entry = entry.next
      end
    end
  end
end

local function keep_results(plan)
  local stage = plan.stage
  stage.values, stage.counters = {}, {}
  for i, handle in ipairs(plan.handles) do
    local reply = handle:wait()
    stage.values[i] = reply.value
    for name, n in pairs(reply.counters) do
      stage.counters[name] = (stage.counters[name] or 0) + n
    end
  end
  stage.parts = plan.keeps and outputs_of(plan.handles, "pairs") or nil
  stage.data = stage.parts and records.bundle(stage.parts)
  if stage.spec.output then
    local parts = outputs_of(plan.handles, "text")
    send(MoveData { data = records.directory(parts), to = stage.spec.output }):wait()
    drop(parts)
  end
end

---Runs every stage, and waits until all are done.
function Graph:run()
  local plans = make_plans(self)
  for _, stage in ipairs(self.stages) do
    if stage.spec.output then
      records.check_output(stage.spec.output)
    end
  end
  spawn(function()
    run_plans(plans)
    for _, plan in ipairs(plans) do
      keep_results(plan)
    end
  end):wait()
end

return flow
