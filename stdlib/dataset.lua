-- Datasets: chains of steps over lines, rows and values. See docs/datasets.md and types/dataflow.lua.
-- A dataset is `plan(job, wanted)`, which returns its stream with at least the wanted columns (nil for all),
-- and the names of its `columns` if they are known before it runs. If it `is_even`, its rows have the same
-- columns unless its files differ.
local check, hadoop, records, rows = require "check", require "hadoop", require "records", require "rows"
local tables, with_job = require "tables", require "dataset_plan"

local flow, Dataset, Groups, PLAIN = {}, {}, {}, { "value" }
Dataset.__index, Groups.__index = Dataset, Groups

---A dataset that has only items of a `parent` has the columns of the same `source`.
local function new(plan, columns, parent)
  local source, is_even = parent and (parent.source or parent), parent and parent.is_even
  return setmetatable({ plan = plan, columns = columns, source = source, is_even = is_even }, Dataset)
end

local function even(dataset, is_even)
  dataset.is_even = is_even
  return dataset
end

-- Sources

---Returns the dataset of files. `split(tasks)` returns an input of the step for each task, and their size.
local function files(step, split, is_cheap, columns)
  return new(function(job, wanted)
    local splits, size = split(job.workers.tasks)
    local stream = { size = size, resplit = is_cheap and split or nil, { each = splits } }
    table.insert(job.files, job:add(stream, tables.merged(step, { wanted = not columns and wanted or nil })))
    return job.files[#job.files]
  end, columns)
end

for name, format in pairs { lines = "lines", csv = "csv", jsonl = "jsonl", from = "pairs" } do
  flow[name] = function(input, options)
    check.argument(name .. "'s options", options, "table|nil")
    options = tables.merged(options, { format = format })
    records.splits({}, options) -- so that a wrong option is reported at this call
    local function split(tasks, cut)
      return (cut or records.splits)(input, tables.merged({ tasks = tasks }, options))
    end
    local is_cheap = not options.bad_records -- reading twice would count them twice
    local dataset = files({ op = "read" }, split, is_cheap, ({ lines = PLAIN, from = { "key", "value" } })[name])
    return even(dataset, is_cheap and format == "csv")
  end
end

function flow.parquet(input, options)
  check.options("parquet", options or {}, { columns = "table|nil", types = "table|nil", split_size = "number|nil" })
  local function split()
    return rows.parquet_splits(input, options and options.split_size)
  end
  return even(
    files(tables.merged({ op = "parquet" }, tables.picked(options or {}, { "columns", "types" })), split),
    true
  )
end

function flow.values(list)
  check.argument("values' list", list, "table")
  list = tables.joined(list)
  return new(function(job)
    local chunks, length = { {} }, math.ceil(#list / (2 * job.workers.tasks))
    for i, item in ipairs(list) do
      local number = math.ceil(i / length)
      chunks[number] = chunks[number] or {}
      table.insert(chunks[number], item)
    end
    return job:add({ size = 64 * #list, { each = chunks } }, { op = "values" })
  end)
end

-- Steps that fuse into the task before them

local function with_step(dataset, step, columns, parent)
  rows.needs(step) -- so that a wrong argument is reported at this call
  return new(function(job, wanted)
    return job:add(dataset.plan(job, rows.needs(step, wanted)), step)
  end, columns or parent and parent.columns, parent)
end

for _, op in ipairs { "map", "filter", "flat_map", "map_partitions" } do
  Dataset[op] = function(self, fn)
    check.argument(op .. "'s function", fn, "function")
    return with_step(self, { op = op, fn = fn }, nil, op == "filter" and self or nil)
  end
end

function Dataset:pipe(command)
  check.argument("pipe's command", command, "string|table")
  local program = type(command) == "string" and { sh = command } or command[1] and { cmd = command } or command
  return with_step(self, { op = "pipe", program = hadoop.program("pipe", program) }, PLAIN)
end

function Dataset:words(column)
  return with_step(self, { op = "words", column = column }, PLAIN)
end

function Dataset:match(pattern, column)
  check.argument("match's pattern", pattern, "string")
  return with_step(self, { op = "match", pattern = pattern, column = column }, not pattern:find "%(" and PLAIN or nil)
end

function Dataset:select(...)
  local names, columns = {}, {}
  for name, column in pairs(type((...)) == "table" and (...) or { ... }) do
    names[#names + 1], columns[#names + 1] = type(name) == "string" and name or tostring(column), column
  end
  return with_step(self, { op = "select", names = names, columns = columns }, names)
end

function Dataset:union(other)
  check.argument("union's dataset", getmetatable(other) == Dataset and other or nil, "table")
  return new(function(job, wanted)
    local a, b = self.plan(job, wanted), other.plan(job, wanted)
    return tables.merged(tables.joined(a, b), { size = a.size + b.size, room = a.room or b.room })
  end, self.columns == other.columns and self.columns or nil)
end

function Dataset:cache()
  local kept, sources = nil, {}
  return new(function(job)
    local stored = kept or job:run(self.plan(job), { op = "store" })
    job.temporary[stored.parts], job.files = nil, tables.joined(job.files, sources)
    if not kept and not job.only_explains then
      kept, sources = stored, tables.joined(job.files)
    end
    return job:reread(stored)
  end, self.columns, self)
end

-- Steps that shuffle

---Returns the keys among the arguments, alone or in a list, and the table of options after them.
local function keys_and_options(owner, known, ...)
  local keys, options = {}, {}
  for _, given in pairs { ... } do
    if type(given) == "table" and given[1] == nil and not given.from then
      options = given
    else
      keys = tables.joined(keys, type(given) == "table" and not given.from and given or { given })
    end
  end
  check.options(owner, options, tables.merged(known, { partitions = "number|nil" }))
  check.count("partitions", options.partitions, 1)
  rows.needs { op = known.descending and "store" or "tally", key = keys }
  return keys, options
end

---Returns the dataset that the step `source` makes of the sorted partitions that the step `sink` writes.
local function shuffled(dataset, sink, source, partitions, columns, parent)
  local stored = with_step(dataset, sink)
  return new(function(job, wanted)
    return job:shuffle(source, { input = stored.plan(job, not source.fn and wanted or nil) }, partitions)
  end, columns, parent)
end

function Dataset:distinct(...)
  local keys, options = keys_and_options("distinct", {}, ...)
  local store = { op = "store", key = keys[1] and keys or "identity" }
  local unseen = with_step(self, { op = "unseen", key = store.key })
  return shuffled(unseen, store, { op = "stored", distinct = true }, options.partitions, self.columns, self)
end

function flow.desc(column)
  return { from = column, descending = true }
end

function Dataset:sort(...)
  local keys, options = keys_and_options("sort", { descending = "boolean|nil" }, ...)
  local store = { op = "store", key = keys[1] and keys or "whole", descending = options.descending }
  return new(function(job, wanted)
    return job:sort(self.plan(job, rows.needs(store, wanted)), store, options.partitions)
  end, self.columns, self)
end

function Dataset:top(n, ...)
  check.count("top's n", n or false, 0)
  local keys, options = keys_and_options("top", { descending = "boolean|nil" }, ...)
  local order = { descending = options.descending ~= false, partitions = 1 }
  local leading = { op = "leading", count = n, key = keys[1] and keys or "whole", descending = order.descending }
  return with_step(with_step(self, leading):sort(keys, order), { op = "limit", count = n }, nil, self)
end

function Dataset:join(other, key, options)
  check.argument("join's dataset", getmetatable(other) == Dataset and other or nil, "table")
  options = type(options) == "string" and { how = options } or options
  local left, given = keys_and_options("join", { how = "any", right_key = "any" }, key, options)
  local right, merge = keys_and_options("join", {}, given.right_key or left), { op = "merge", shared = {} }
  merge.how = given.how or "inner"
  check.choice("join's how", merge.how, { "inner", "left", "outer" })
  if #left == 0 or #left ~= #right then
    check.fail "join needs a key, with as many columns on the left as on the right"
  end
  for i, column in ipairs(left) do
    merge.shared[#merge.shared + 1] = column == right[i] and type(column) ~= "function" and tostring(column) or nil
  end
  local stores = { { op = "store", key = left, match = "join" }, { op = "store", key = right, match = "join" } }
  local joined = new(function(job, wanted)
    local streams = { self.plan(job, rows.needs(stores[1], wanted)), other.plan(job, rows.needs(stores[2], wanted)) }
    return job:join(streams, stores, merge, given.partitions)
  end)
  return even(joined, self.is_even and other.is_even)
end

function Dataset:group_by(...)
  local keys, options = keys_and_options("group_by", {}, ...)
  return setmetatable({ dataset = self, keys = keys, partitions = #keys == 0 and 1 or options.partitions }, Groups)
end

for _, op in ipairs { "sum", "min", "max", "mean", "count" } do
  flow[op] = function(column)
    return { op = op, from = column }
  end
end

function Groups:aggregate(named)
  check.argument("aggregate's measures", named, "table")
  local names, measures = {}, {}
  for i, key in ipairs(self.keys) do
    names[i] = type(key) ~= "function" and tostring(key) or #self.keys == 1 and "key" or "key" .. i
  end
  for name, measure in pairs(named) do
    if type(name) ~= "string" or type(measure) ~= "table" then
      check.fail 'aggregate takes named measures, such as { total = flow.sum "amount", n = flow.count() }'
    end
    names[#names + 1], measures[#measures + 1] = name, measure
  end
  rows.needs { op = "totals", names = names }
  local tally = { op = "tally", key = self.keys, measures = measures }
  return shuffled(self.dataset, tally, { op = "totals", names = names, measures = measures }, self.partitions, names)
end

function Groups:map_groups(fn, options)
  check.argument("map_groups' function", fn, "function")
  check.options("map_groups", options or {}, { order = "any" })
  local order = keys_and_options("order", { descending = "nil" }, options and options.order)
  local store = { op = "store", key = self.keys, order = order[1] and order }
  return shuffled(self.dataset, store, { op = "groups", fn = fn }, self.partitions)
end

function Dataset:count_by(...)
  local keys, options = keys_and_options("count_by", {}, ...)
  return self:group_by(keys[1] and keys or "value", options):aggregate { count = flow.count() }
end

-- Ends

---Runs a step in each task, and again here over what they gave. Returns the items, unless `sink` takes them.
local function gather(dataset, step, sink)
  local items = {}
  return with_job(function(job)
    local stored = job:run(with_step(dataset, step).plan(job), { op = "store" })
    rows.run { { op = "stored", input = stored.parts }, step, sink or { op = "append", list = items } }
    return items
  end)
end

function Dataset:collect()
  return self:take(2 ^ 53)
end

function Dataset:take(n)
  check.count("take's n", n or false, 0)
  return gather(self, { op = "limit", count = n })
end

function Dataset:reduce(fn)
  check.argument("reduce's function", fn, "function")
  return gather(self, { op = "reduce", fn = fn })[1]
end

function Dataset:show(n)
  check.count("show's n", n, 0)
  gather(self, { op = "limit", count = (n or 20) + 1 }, { op = "print", count = n or 20 })
end

function Dataset:count()
  return with_job(function(job)
    return job:run(self.plan(job, {}), { op = "count" }).count
  end)
end

function Dataset:explain()
  return with_job(function(job)
    job.only_explains = true
    job:run(self.plan(job), { op = "store" })
    print(table.concat(job.stages, "\n"))
    return table.concat(job.stages, "\n")
  end)
end

local function take_columns(job, dataset, sink, model)
  if model.count == 0 and dataset.source then -- no row is left to name the columns
    model = job:run(with_step(dataset.source, { op = "limit", count = 1 }).plan(job), { op = "store" })
  end
  sink.columns, sink.types = model.columns or check.fail "the rows have too many columns; write jsonl", model.types
end

---Writes the parts of a directory or a file, and gives `sink` their columns. Unless those are known,
---or are the same in every row, the rows are stored first to find them.
local function write_parts(job, dataset, target, kind, sink)
  records.check_output(target, kind)
  local stream, is_parquet = dataset.plan(job), sink.format == "parquet"
  records.check_output(target, kind) -- again, now that the job knows its inputs
  sink.columns = not is_parquet and dataset.columns or nil
  if sink.columns or sink.format == "jsonl" then
    return job:run(stream, sink)
  end
  local written = dataset.is_even and not is_parquet and job:run(stream, tables.merged(sink, { even = true }))
  if written and written.columns then
    take_columns(job, dataset, sink, written)
    return written
  end
  local stored = job:run(stream, { op = "store" })
  take_columns(job, dataset, sink, stored)
  return job:run(job:reread(stored), sink)
end

local HAS_HEADER = { csv = true, tsv = true }

local function write_header(job, sink)
  return job:run(flow.values({}).plan(job), tables.merged(sink, { header = true })).parts[1]
end

function Dataset:write(dir, format)
  check.argument("write's directory", dir, "string")
  check.choice("write's format", format or "text", { "text", "csv", "tsv", "jsonl", "parquet" })
  return with_job(function(job)
    local sink, header = { op = "write", format = format or "text", header = HAS_HEADER[format] }, nil
    local written = write_parts(job, self, dir, "directory", sink)
    local parts = tables.mapped(written.parts, function(part)
      if not sink.header or part:size() > 0 then
        return part
      end
      header = header or write_header(job, sink) -- its task had no row to take the columns from
      return header
    end)
    local data = records.directory(parts, format == "parquet" and ".parquet" or "")
    send(MoveData { data = data, to = dir, drop = true }):wait()
    return written.count
  end)
end

local function concat_parquet(job, parts, sink)
  local spec = { input = parts, output = { name = "whole" }, columns = sink.columns, types = sink.types }
  local whole =
    { send(RunTask { name = "concat parquet", fn = rows.concat_parquet, args = { spec } }):wait().outputs.whole }
  job.temporary[whole] = true
  return whole
end

function Dataset:save(file)
  local format, compression = rows.format_of(file)
  return with_job(function(job)
    local sink = { op = "write", format = format, compression = compression }
    local written = write_parts(job, self, file, "file", sink)
    local parts = tables.joined({ HAS_HEADER[format] and write_header(job, sink) or nil }, written.parts)
    if format == "parquet" and #parts ~= 1 then
      parts = concat_parquet(job, parts, sink)
    end
    send(MoveData { data = #parts == 1 and parts[1] or records.bundle(parts), to = file, drop = true }):wait()
    return written.count
  end)
end

return flow
