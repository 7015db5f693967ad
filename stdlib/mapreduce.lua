-- MapReduce: a task maps each split of the input, the pairs are shuffled by key,
-- and a task reduces each partition. See docs/mapreduce.md.
local check, records, tasks = require "check", require "records", require "tasks"
local hadoop = require "hadoop"
local run_program = hadoop.run -- so that tasks take along only this

---@class mapreduce.Job: records.Reading
---@field input records.Input
---@field output? string a directory for lines of key TAB value
---@field map records.Program|fun(record: any, emit: records.Emit, source: string)
---@field combine? records.Program|records.Combine
---@field reduce? records.Program|"sum"|"min"|"max"|"count"|fun(key: any, values: records.Values, emit: records.Emit)
---@field reducers? integer
---@field partition? string|records.Key[]|fun(key: any, reducers: integer): integer
---@field order? string sort by fields of the key, such as "-k1,1 -k2,2nr"
---@field key_separator? string between the fields of a key
---@field split_size? integer
---@field name? string what the tasks are called, before "map" and "reduce"

---@class mapreduce.Result: records.Result
---@field counters table<string, number> the sums of the tasks' counters
local Result = {}
Result.__index = Result

---Iterates over the keys and values in key order.
---@return records.Iterator
function Result:pairs()
  return records.sorted(self.data)
end

local READING = { "format", "skip", "encoding", "bad_records", "separator", "header", "quote", "types", "columns" }
local FIELDS = {
  input = "string|table|userdata",
  output = "string|nil",
  map = "function|table",
  combine = "string|function|table|nil",
  reduce = "string|function|table|nil",
  reducers = "number|nil",
  partition = "function|table|string|nil",
  order = "string|nil",
  key_separator = "string|nil",
  split_size = "number|nil",
  name = "string|nil",
}
for _, name in ipairs(READING) do
  FIELDS[name] = "any" -- records.splits checks these
end
local MB = 2 ^ 20

local function is_program(step)
  return type(step) == "table"
end

-- What runs in the tasks

---Returns the function of the map tasks.
local function mapper(map, combine, outputs, reducers)
  return function(index, split)
    local mapped ---@type records.Source
    if is_program(map) then
      mapped = run_program(map, "map", index, reducers, split)
    else
      mapped = function(emit)
        records.each(split, map, emit)
      end
    end
    if is_program(combine) then
      mapped = run_program(combine, "combine", index, reducers, records.sorted(mapped))
    end
    records.write(outputs, mapped)
  end
end

local function emit_each(key, values, emit)
  for value in values do
    emit(key, value)
  end
end

---Returns the function of the reduce tasks. They finish the combining, so that
---what reduce sees does not depend on how the input was split.
local function reducer(shuffle, combine, reduce, outputs, reducers, has_order)
  return function(index)
    local source = records.sorted(records.part(shuffle, index), { combine = combine, progress = true })
    if type(reduce) == "string" then
      source = records.sorted(source, { combine = reduce })
    end
    if is_program(reduce) then
      source = run_program(reduce, "reduce", index, reducers, source)
    elseif type(reduce) == "function" or has_order then
      local groups, fn = records.groups(source), type(reduce) == "function" and reduce or emit_each
      local function reduced(emit)
        for key, values in groups do
          fn(key, values, emit)
        end
      end
      return records.write(outputs, has_order and reduced or records.sorted(reduced))
    end
    records.write(outputs, source)
  end
end

-- What runs in the controller

local function check_job(job)
  check.options("mapreduce", job, FIELDS)
  check.count("reducers", job.reducers, 0)
  for _, step in ipairs { "combine", "reduce" } do
    if type(job[step]) == "string" then
      check.choice(step, job[step], { "sum", "min", "max", "count" })
    end
  end
  if job.reduce == "count" and job.combine and job.combine ~= "count" then
    check.fail 'reduce = "count" would count the combined values; leave combine out'
  end
  local shuffles, wants_shuffle = job.reduce or job.combine, job.partition or job.order or (job.reducers or 0) > 0
  if shuffles and job.reducers == 0 then
    check.fail "reducers = 0 means that the job only maps; leave out reduce and combine"
  elseif wants_shuffle and not shuffles then
    check.fail "reducers, partition and order go with reduce or combine; a job with neither only maps"
  end
end

---@return any
local function step_of(job, name)
  return is_program(job[name]) and hadoop.program(name, job[name]) or job[name]
end

local function tasks_for_workers()
  local cpus = 0
  for _, worker in ipairs(workers()) do
    cpus = cpus + worker.cpus
  end
  return math.max(4 * cpus, 8)
end

local function split_input(job)
  -- Remembered, so that a job resumed on other workers makes the same tasks and reuses them.
  local options = { split_size = job.split_size, tasks = remember("mapreduce tasks", tasks_for_workers) }
  for _, name in ipairs(READING) do
    options[name] = job[name]
  end
  return records.splits(job.input, options)
end

---The parts are a result, so their number depends only on the input.
local function default_reducers(size)
  local for_speed, for_size = math.min(math.ceil(size / (4 * MB)), 4), math.ceil(size / (64 * MB))
  return math.min(math.max(for_speed, for_size, 1), 2000)
end

---Runs `fn(i, items[i])` in a task for each item. Returns, by name, the lists of their outputs.
local function run_phase(name, items, fn, counters)
  local replies = tasks.map(items, function(item, i)
    return RunTask { name = name, fn = fn, args = { i, item } }
  end, { backup = true })
  local outputs = { pairs = {}, text = {} }
  for i, reply in ipairs(replies) do
    outputs.pairs[i], outputs.text[i] = reply.outputs.pairs, rawget(reply.outputs, "text")
    for counter, n in pairs(reply.counters) do
      counters[counter] = (counters[counter] or 0) + n
    end
  end
  return outputs
end

local function drop(list)
  for _, data in ipairs(list) do
    data:drop()
  end
end

local function map_and_reduce(job, splits, reducers, outputs, counters)
  local map, combine, reduce = step_of(job, "map"), step_of(job, "combine"), step_of(job, "reduce")
  if type(reduce) == "string" and (combine == nil or combine == reduce) then
    combine, reduce = reduce, nil
  end
  local fold = not is_program(combine) and combine or nil
  local shuffled = {
    name = "pairs",
    partitions = reducers,
    partition = job.partition,
    sort = true,
    order = job.order,
    key_separator = job.key_separator or is_program(map) and map.separator or nil,
    combine = fold,
  }
  local prefix = job.name and job.name .. " " or ""
  local mapped =
    run_phase(prefix .. "map", splits, mapper(map, is_program(combine) and combine, shuffled, reducers), counters)

  local partitions = {}
  for i = 1, reducers do
    partitions[i] = i
  end
  reduce = reduce or is_program(combine) and combine or nil
  fold = fold == "count" and "sum" or fold
  local fn = reducer(records.bundle(mapped.pairs), fold, reduce, outputs, reducers, job.order ~= nil)
  local reduced = run_phase(prefix .. "reduce", partitions, fn, counters)
  drop(mapped.pairs)
  return reduced
end

---Runs a job and waits for it.
---@param job mapreduce.Job
---@return mapreduce.Result
local function mapreduce(job)
  check_job(job)
  local splits, size = split_input(job)
  local outputs, counters = { { name = "pairs" } }, {}
  if job.output then
    records.check_output(job.output)
    outputs[2] = { name = "text", format = "text" }
  end
  local parts
  if job.reduce or job.combine then
    local bounded = type(job.partition) == "table" and #job.partition + 1
    parts = map_and_reduce(job, splits, job.reducers or bounded or default_reducers(size), outputs, counters)
  else
    parts = run_phase(job.name or "map", splits, mapper(step_of(job, "map"), nil, outputs, 0), counters)
  end
  if job.output then
    send(MoveData { data = records.directory(parts.text), to = job.output, drop = true }):wait()
  end
  return setmetatable({ data = records.bundle(parts.pairs), counters = counters }, Result)
end

return mapreduce
