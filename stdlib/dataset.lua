-- Datasets: chains of steps over lines, rows and values, which run as stage graphs when an end is called.
-- `require "dataflow"` hands these out. See docs/datasets.md.
local check, hadoop, records, rows = require "check", require "hadoop", require "records", require "rows"
local with_job = require "dataset_plan"

---@class dataset.Module
local module = {}

---@class Dataset
---@field package plan fun(job: dataset.Job, wanted?: table<string, true>): table its stream, with at least those columns
---@field package columns? string[] if they are known before it runs
local Dataset = {}
Dataset.__index = Dataset

---@class dataset.Groups
---@field package dataset Dataset
---@field package keys dataset.Column[]
---@field package partitions? integer
local Groups = {}
Groups.__index = Groups

local PLAIN = { "value" }
local COLUMN = "string|number|function"

local function new(plan, columns)
  return setmetatable({ plan = plan, columns = columns }, Dataset)
end

local function copy(fields)
  local copied = {}
  for name, value in pairs(fields or {}) do
    copied[name] = value
  end
  return copied
end

---Returns the columns that are wanted if these are used too. Nil stands for all, which a function needs.
local function also(wanted, columns)
  local more = wanted and type(columns) == "table" and copy(wanted) or nil
  for _, column in ipairs(more and columns or {}) do
    local from = type(column) == "table" and column.from or column
    if type(from) == "function" then
      return nil
    elseif type(from) ~= "table" then
      more[tostring(from)] = true
    end
  end
  return more
end

---Returns the keys among the arguments, alone or in lists, and the table of options after them.
local function keys_and_options(owner, known, ...)
  local keys, options = {}, {}
  for i = 1, select("#", ...) do
    local given = select(i, ...)
    local is_list = type(given) == "table" and not given.from
    if given == nil or is_list and given[1] == nil then
      options = given or options
    end
    for _, key in ipairs(is_list and given or { given }) do
      local is_descending = type(key) == "table" and key.descending and known.descending
      check.argument(owner .. "'s key", is_descending and key.from or key, COLUMN)
      keys[#keys + 1] = key
    end
  end
  known.partitions = "number|nil"
  check.options(owner, options, known)
  check.count("partitions", options.partitions, 1)
  return keys, options
end

local function checked_names(owner, names)
  local seen = {}
  for _, name in ipairs(names) do
    if seen[name] then
      check.fail('%s would have two columns named "%s"', owner, name)
    end
    seen[name] = true
  end
  return names
end

-- Sources

---Returns the dataset of files, given a function that makes their first step and the tasks' items.
local function files(input, split, columns)
  records.inputs(input) -- a missing file is reported at the line that names it
  return new(function(job, wanted)
    local step, items, size = split(job.workers.tasks)
    for name in pairs(not columns and wanted or {}) do
      step.wanted = step.wanted or {}
      table.insert(step.wanted, name)
    end
    local stream = job:source(step, items, size)
    stream.is_cheap = items[1] and not (items[1].reading or {}).bad_records -- which would be counted twice
    table.insert(job.files, stream)
    return stream
  end, columns)
end

local function text_files(format, input, options, columns)
  check.argument("the options", options, "table|nil")
  options = copy(options)
  options.format = format
  records.splits({}, options) -- and so is a wrong option
  return files(input, function(tasks)
    local splitting = copy(options)
    splitting.tasks = options.tasks or tasks
    return { op = "read" }, records.splits(input, splitting)
  end, columns)
end

---The lines of text files.
---@param input records.Input
---@param options? records.Splitting
---@return Dataset
function module.lines(input, options)
  return text_files("lines", input, options, PLAIN)
end

---The rows of CSV files. Their fields are strings, unless `types` converts them.
---@param input records.Input
---@param options? records.Splitting
---@return Dataset
function module.csv(input, options)
  return text_files("csv", input, options)
end

---The values of JSON Lines files. An object is a row.
---@param input records.Input
---@param options? records.Splitting
---@return Dataset
function module.jsonl(input, options)
  return text_files("jsonl", input, options)
end

---The pairs of another model's result or of a stage, as rows of `key` and `value`.
---@param result records.Input
---@param options? records.Splitting
---@return Dataset
function module.from(result, options)
  if getmetatable(result) == Dataset then
    return result --[[@as Dataset]]
  end
  return text_files("pairs", result, options, { "key", "value" })
end

---The rows of Parquet files.
---@param input records.Input
---@param options? { columns?: string[], types?: table<string, "number"|"string">, split_size?: integer }
---@return Dataset
function module.parquet(input, options)
  options = copy(options)
  check.options("parquet", options, { columns = "table|nil", types = "table|nil", split_size = "number|nil" })
  return files(input, function(tasks)
    local splits, size = records.splits(input, { format = "files", tasks = tasks, split_size = options.split_size })
    local items, share_size = {}, options.split_size or math.min(math.max(size / tasks, 2 ^ 20), 2 ^ 25)
    for _, split in ipairs(splits) do
      local is_one_file = #records.inputs(split.data) == 1
      local shares = is_one_file and math.min(math.ceil((split.size + 1) / share_size), 16 * tasks) or 1
      for share = 1, shares do
        items[#items + 1] = { data = split.data, share = share, shares = shares }
      end
    end
    return { op = "parquet", columns = options.columns, types = options.types }, items, 4 * size
  end)
end

---The items of a list.
---@param list any[]
---@param options? { tasks?: integer }
---@return Dataset
function module.values(list, options)
  check.argument("values' list", list, "table")
  check.options("values", options or {}, { tasks = "number|nil" })
  check.count("tasks", options and options.tasks, 1)
  list = copy(list)
  return new(function(job)
    local chunks, length = { {} }, math.ceil(#list / (options and options.tasks or 2 * job.workers.tasks))
    for i = 1, #list do
      local chunk = math.ceil(i / length)
      chunks[chunk] = chunks[chunk] or {}
      table.insert(chunks[chunk], list[i])
    end
    return job:source({ op = "values" }, chunks, 64 * #list)
  end)
end

-- Steps that fuse into the task before them

---Adds a step that reads the columns `uses`, or all if that is nil, and makes new items.
local function with_step(dataset, step, uses, columns)
  return new(function(job)
    return job:add(dataset.plan(job, also({}, uses)), copy(step))
  end, columns)
end

local function with_function(dataset, name, op, fn, columns)
  check.argument(name .. "'s function", fn, "function")
  return with_step(dataset, { op = op, fn = fn }, nil, columns)
end

---Replaces each item by `fn(item)`.
---@param fn fun(item: any): any
---@return Dataset
function Dataset:map(fn)
  return with_function(self, "map", "map", fn)
end

---Keeps the items for which `fn(item)` is true.
---@param fn fun(item: any): any
---@return Dataset
function Dataset:filter(fn)
  return with_function(self, "filter", "filter", fn, self.columns)
end

---Replaces each item by those that `fn(item, emit)` emits.
---@param fn fun(item: any, emit: fun(item: any))
---@return Dataset
function Dataset:flat_map(fn)
  return with_function(self, "flat_map", "flat_map", fn)
end

---Calls `fn(items, emit)` once in each task, with an iterator over that task's items.
---@param fn fun(items: fun(): any, emit: fun(item: any))
---@return Dataset
function Dataset:map_partitions(fn)
  return with_function(self, "map_partitions", "map_all", fn)
end

local function piping(program)
  return function(lines, emit)
    local function feed(write)
      for line in lines do
        write(line)
      end
    end
    for key, value in records.pipe(program, feed) do
      emit(value and key .. "\t" .. value or key)
    end
  end
end

---Writes each task's items to a program as lines, and gives the lines that it prints.
---@param command string|string[]|records.Program a shell script, a program and its arguments, or a table as for RunTask
---@return Dataset
function Dataset:pipe(command)
  check.argument("pipe's command", command, "string|table")
  local program = type(command) == "string" and { sh = command } or command[1] and { cmd = command } or copy(command)
  program = hadoop.program("pipe", program)
  program.plain = true
  return with_function(with_step(self, { op = "lines" }), "pipe", "map_all", piping(program), PLAIN)
end

---Gives each run of letters in the items, or in a column of them.
---@param column? dataset.Column
---@return Dataset
function Dataset:words(column)
  check.argument("words' column", column, COLUMN .. "|nil")
  return with_step(self, { op = "words", column = column }, { column or "value" }, PLAIN)
end

---Gives each match of a Lua pattern, as `string.gmatch` does. Several captures make a list.
---@param pattern string
---@param column? dataset.Column
---@return Dataset
function Dataset:match(pattern, column)
  check.argument("match's pattern", pattern, "string")
  check.argument("match's column", column, COLUMN .. "|nil")
  local columns = not pattern:find "%(.*%(" and PLAIN or nil
  return with_step(self, { op = "match", pattern = pattern, column = column }, { column or "value" }, columns)
end

---Keeps some columns: `select("a", "b")`, or `select { "a", new = "b", computed = fn }`.
---@param ... string|integer|table<string|integer, dataset.Column>
---@return Dataset
function Dataset:select(...)
  local names, columns = {}, {}
  for _, given in ipairs { ... } do
    for name, column in pairs(type(given) == "table" and given or { given }) do
      check.argument("select's column", column, type(name) == "string" and COLUMN or "string|number")
      names[#names + 1], columns[#names + 1] = type(name) == "string" and name or tostring(column), column
    end
  end
  check.argument("select's column", columns[1], COLUMN)
  return with_step(self, { op = "select", names = checked_names("select", names), columns = columns }, columns, names)
end

---Gives these items, then the other dataset's.
---@param other Dataset
---@return Dataset
function Dataset:union(other)
  check.argument("union's dataset", getmetatable(other) == Dataset and other or nil, "table")
  return new(function(job, wanted)
    return job.union(self.plan(job, wanted), other.plan(job, wanted))
  end, self.columns == other.columns and self.columns or nil)
end

---Keeps the items when they are first computed, for every later use of the dataset that this returns.
---@return Dataset
function Dataset:cache()
  local kept, sources
  return new(function(job)
    local stored = kept or job:run(self.plan(job), { op = "store" })
    job.temporary[stored.parts] = nil
    for _, stream in ipairs(sources or {}) do
      table.insert(job.files, stream)
    end
    if not kept and not job.explained then
      kept, sources = stored, copy(job.files)
    end
    return job:reread(stored)
  end, self.columns)
end

-- Steps that shuffle

---Drops repeated items. With keys, keeps the first item of each key.
---@param ... dataset.Keys
---@return Dataset
function Dataset:distinct(...)
  local keys, options = keys_and_options("distinct", {}, ...)
  local key = keys[1] and keys or "identity"
  return new(function(job, wanted)
    local stream = job:add(self.plan(job, also(wanted, key)), { op = "unseen", key = key })
    local sides = { input = job:add(stream, { op = "store", key = key }) }
    return job:shuffle({ op = "stored", distinct = true }, sides, options.partitions)
  end, self.columns)
end

---Marks a key of a sort as descending.
---@param column dataset.Column
---@return dataset.Descending
function module.desc(column)
  return { from = column, descending = true }
end

---Returns the step that stores items in the order of the keys, or of their own values.
local function store_in_order(keys, descending)
  local key = {}
  for i, column in ipairs(keys) do
    key[i] = descending and type(column) ~= "table" and module.desc(column) or column
  end
  return { op = "store", key = key[1] and key or "whole", descending = descending }
end

---Sorts by keys, or by the items themselves. Equal items keep their order.
---@param ... dataset.Keys
---@return Dataset
function Dataset:sort(...)
  local keys, options = keys_and_options("sort", { descending = "boolean|nil" }, ...)
  return new(function(job, wanted)
    local store = store_in_order(keys, options.descending)
    return job:sort(self.plan(job, also(wanted, store.key)), store, options.partitions)
  end, self.columns)
end

---Gives the n greatest items, the greatest first.
---@param n integer
---@param ... dataset.Keys
---@return Dataset
function Dataset:top(n, ...)
  check.count("top's n", n or false, 0)
  local keys, options = keys_and_options("top", { descending = "boolean|nil" }, ...)
  return new(function(job, wanted)
    local store = store_in_order(keys, options.descending ~= false)
    local leading = { op = "leading", count = n, key = store.key, descending = store.descending }
    local stream = job:sort(job:add(self.plan(job, also(wanted, store.key)), leading), store, 1)
    stream = job:add(stream, { op = "limit", count = n })
    stream.size = math.min(stream.size, 1000 * n)
    return stream
  end, self.columns)
end

---Returns the columns that the sides of a join need: a name that ends in _right stands for the one before it too.
local function wanted_before_join(wanted)
  local before = wanted and {}
  for name in pairs(wanted or {}) do
    while name do
      before[name], name = true, name:match "^(.*)_right$"
    end
  end
  return before
end

---Joins each row with every row of the other dataset that has the same key.
---@param other Dataset
---@param key dataset.Column|dataset.Column[]
---@param options? dataset.JoinOptions|"inner"|"left"|"outer"
---@return Dataset
function Dataset:join(other, key, options)
  check.argument("join's dataset", getmetatable(other) == Dataset and other or nil, "table")
  local known = { how = "string|nil", right_key = COLUMN .. "|table|nil" }
  local left, given = keys_and_options("join", known, key, type(options) == "string" and { how = options } or options)
  local right = keys_and_options("join", {}, given.right_key or left)
  check.choice("join's how", given.how or "inner", { "inner", "left", "outer" })
  if #left == 0 or #left ~= #right then
    check.fail "join needs a key, with as many columns on the left as on the right"
  end
  local plan = { how = given.how, partitions = given.partitions, shared = {} }
  for i, column in ipairs(left) do
    plan.shared[#plan.shared + 1] = column == right[i] and type(column) ~= "function" and tostring(column) or nil
  end
  return new(function(job, wanted)
    wanted = wanted_before_join(also(also(wanted, left), right))
    return job:join({ self.plan(job, wanted), other.plan(job, wanted) }, { left, right }, plan)
  end)
end

---Groups the items by keys, for `aggregate` or `map_groups`. With no key they form one group.
---@param ... dataset.Keys
---@return dataset.Groups
function Dataset:group_by(...)
  local keys, options = keys_and_options("group_by", {}, ...)
  return setmetatable({ dataset = self, keys = keys, partitions = #keys == 0 and 1 or options.partitions }, Groups)
end

local Measure = {}

for _, op in ipairs { "sum", "min", "max", "mean", "count" } do
  module[op] = function(column)
    check.argument(op .. "'s column", column, op == "count" and COLUMN .. "|nil" or COLUMN)
    return setmetatable({ op = op, from = column }, Measure)
  end
end

---Gives a row for each group: its key's columns, then the measures under their names.
---@param named table<string, dataset.Measure> such as `{ total = flow.sum "amount" }`
---@return Dataset
function Groups:aggregate(named)
  check.argument("aggregate's measures", named, "table")
  local names, measures = {}, {}
  for i, key in ipairs(self.keys) do
    names[i] = type(key) ~= "function" and tostring(key) or #self.keys == 1 and "key" or "key" .. i
  end
  for name, measure in pairs(named) do
    if type(name) ~= "string" or getmetatable(measure) ~= Measure then
      check.fail 'aggregate takes named measures, such as { total = flow.sum "amount", n = flow.count() }'
    end
    names[#names + 1], measures[#measures + 1] = name, copy(measure)
  end
  return new(function(job)
    local stream = self.dataset.plan(job, also(also({}, self.keys), measures))
    local sides = { input = job:add(stream, { op = "tally", key = self.keys, measures = measures }) }
    return job:shuffle({ op = "totals", names = names, measures = measures }, sides, self.partitions)
  end, checked_names("aggregate", names))
end

---Calls `fn(key, rows, emit)` for each group, with an iterator over its rows.
---@param fn fun(key: any, rows: fun(): any, emit: fun(item: any))
---@param options? { order?: dataset.Keys, descending?: boolean } by default, the rows come in input order
---@return Dataset
function Groups:map_groups(fn, options)
  check.argument("map_groups' function", fn, "function")
  check.options("map_groups", options or {}, { order = COLUMN .. "|table|nil", descending = "boolean|nil" })
  local order = keys_and_options("order", { descending = "boolean|nil" }, options and options.order)
  order = options and order[1] and store_in_order(order, options.descending).key
  return new(function(job)
    local sides = { input = job:add(self.dataset.plan(job), { op = "store", key = self.keys, order = order }) }
    return job:shuffle({ op = "groups", fn = fn }, sides, self.partitions)
  end)
end

---Gives a row for each key, or each value, with its `count`.
---@param ... dataset.Keys
---@return Dataset
function Dataset:count_by(...)
  local keys, options = keys_and_options("count_by", {}, ...)
  return self:group_by(keys[1] and keys or "value", options):aggregate { count = module.count() }
end

-- Ends

---Returns the first n items, or all, and then the names of their columns.
local function gather(dataset, n)
  local items, limit = {}, { op = "limit", count = n or 2 ^ 53 }
  local function append(item)
    items[#items + 1] = item
  end
  return items,
    with_job(function(job)
      local stream = dataset.plan(job)
      local stored = job:run(n and job:add(stream, copy(limit)) or stream, { op = "store" })
      rows.run { { op = "stored", input = stored.parts }, limit, { op = "each", fn = append } }
      return dataset.columns or stored.columns
    end)
end

---Returns a list of all the items.
---@return any[]
function Dataset:collect()
  return (gather(self))
end

---Returns a list of the first n items.
---@param n integer
---@return any[]
function Dataset:take(n)
  check.count("take's n", n or false, 0)
  return (gather(self, n))
end

---Returns the number of items.
---@return integer
function Dataset:count()
  return with_job(function(job)
    return job:run(self.plan(job, {}), { op = "count" }).count
  end)
end

local function folding(fn)
  return function(items, emit)
    local total = items()
    if total ~= nil then
      for item in items do
        total = fn(total, item)
      end
      emit(total)
    end
  end
end

---Combines the items, in order, with an associative function. Returns nil if there are none.
---@param fn fun(a: any, b: any): any
---@return any
function Dataset:reduce(fn)
  check.argument("reduce's function", fn, "function")
  local totals = self:map_partitions(folding(fn)):collect()
  local total = totals[1]
  for i = 2, #totals do
    total = fn(total, totals[i])
  end
  return total
end

local FORMATS = { "text", "csv", "tsv", "jsonl", "parquet" }

---Returns a stream and the step that writes it. Unless its columns are known, it is run first to find them.
local function prepare_writing(job, dataset, format, options)
  check.options("writing", options or {}, { header = "boolean|nil" })
  local stream, sink = dataset.plan(job), { op = "write", format = format }
  sink.header = (format == "csv" or format == "tsv") and (options or {}).header ~= false
  if format == "parquet" or format ~= "jsonl" and not dataset.columns then
    local stored = job:run(stream, { op = "store" })
    stream, sink.columns, sink.types = job:reread(stored), stored.columns, stored.types
    if not stored.columns then
      check.fail "the rows have too many different columns for a table; write them as jsonl"
    elseif #stored.columns == 0 and format == "parquet" then
      sink.columns, sink.types = PLAIN, { "string" }
    end
  elseif sink.header then
    sink.columns = dataset.columns
  end
  return stream, sink
end

---Writes a directory of parts, and returns the number of items.
---@param dir string
---@param format? dataset.Format "text" by default: the columns with tabs between them
---@param options? { header?: boolean }
---@return integer
function Dataset:write(dir, format, options)
  check.argument("write's directory", dir, "string")
  check.choice("write's format", format or "text", FORMATS)
  return with_job(function(job)
    records.check_output(dir)
    local written = job:run(prepare_writing(job, self, format or "text", options))
    local suffix = format == "parquet" and ".parquet" or ""
    send(MoveData { data = records.directory(written.parts, suffix), to = dir }):wait()
    return written.count
  end)
end

---Writes one file in the format of its extension, perhaps before .gz or .zst, and returns the number of items.
---@param file string
---@param options? { header?: boolean }
---@return integer
function Dataset:save(file, options)
  check.argument("save's file", file, "string")
  local compression = file:lower():match "%.(gz)$" or file:lower():match "%.(zst)$"
  local extension = file:lower():sub(1, compression and -#compression - 2 or -1):match "%.(%w+)$" or "txt"
  local format = ({ txt = "text", log = "text", out = "text", ndjson = "jsonl" })[extension] or extension
  check.choice(
    "save's extension",
    format == "text" and "txt" or format,
    { "txt", unpack(FORMATS, 2, compression and 4) }
  )
  return with_job(function(job)
    local stream, sink = prepare_writing(job, self, format, options)
    local parts = {}
    sink.compression = compression
    if format == "parquet" then
      stream[1].each = { stream[1].each } -- one task writes the whole file
    elseif sink.header then
      parts, sink.header = job:run(job:source({ op = "values" }, { {} }, 0), copy(sink)).parts, false
    end
    local written = job:run(stream, sink)
    local data = records.bundle { records.bundle(parts), records.bundle(written.parts) }
    send(MoveData { data = data, to = file }):wait()
    return written.count
  end)
end

local function cell_text(value)
  local shown = type(value) == "table" and require("json").encode(value) or value == nil and "" or tostring(value)
  shown = shown:gsub("%c", function(control)
    return ("\\%03d"):format(control:byte())
  end)
  return shown, #shown:gsub("[\128-\191]", "")
end

---Prints the first items as a table.
---@param n? integer 20 by default
function Dataset:show(n)
  check.count("show's n", n, 0)
  local items, columns = gather(self, (n or 20) + 1)
  local lines, widths = { columns or {} }, {}
  for i = 1, math.min(#items, n or 20) do
    local row = type(items[i]) == "table" and items[i] or { value = items[i] }
    lines[i + 1] = {}
    for j, name in ipairs(lines[1]) do
      lines[i + 1][j] = row[row[name] == nil and tonumber(name) or name]
    end
  end
  for _, line in ipairs(lines) do
    for j in ipairs(lines[1]) do
      widths[j] = math.max(widths[j] or 0, select(2, cell_text(line[j])))
    end
  end
  for _, line in ipairs(lines) do
    local cells = {}
    for j, width in ipairs(widths) do
      local shown, length = cell_text(line[j])
      cells[j] = j == #widths and shown or shown .. (" "):rep(width - length)
    end
    print(table.concat(cells, "  "))
  end
  if #items >= #lines then
    print "..."
  end
end

---Prints the stages that would compute the items, without running them, and returns that text.
---@return string
function Dataset:explain()
  local plan = with_job(function(job)
    job.explained = {}
    job:run(self.plan(job), { op = "store" })
    return table.concat(job.explained, "\n")
  end)
  print(plan)
  return plan
end

function Dataset.__tostring()
  return "Dataset"
end

return module
