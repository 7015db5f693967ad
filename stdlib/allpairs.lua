-- All-Pairs: the matrix is cut into blocks, sized from a timed sample. A task compares the
-- items of each block, and another joins each band of blocks into rows. See docs/allpairs.md.
local check, matrix, records, tasks = require "check", require "matrix", require "records", require "tasks"

---@class allpairs.Job: matrix.Keep
---@field a string|Data|records.Result|any[] a file of one item a line, or a list of items
---@field b? string|Data|records.Result|any[] `a` by default
---@field compare matrix.Compare
---@field symmetric? boolean compute each pair once
---@field output? string one file, tab-separated
---@field skip? integer lines to pass over at the start of a file of items
---@field encoding? string

local FIELDS = { a = "string|table|userdata", b = "string|table|userdata|nil", compare = "function|string|table" }
FIELDS.symmetric, FIELDS.output = "boolean|nil", "string|nil"
for _, name in ipairs { "min", "max", "top", "best", "diagonal", "skip", "encoding" } do
  FIELDS[name] = "any" -- the operations that take these check them
end

---A list stays as it is. A file's lines go into one Data, which spreads among the workers along a tree.
---@return matrix.Set
local function load_set(name, job)
  local set = { items = job[name] }
  if type(set.items) == "table" and not job[name].data then
    set.count = #set.items
  else
    local args = { records.inputs(set.items), { skip = job.skip, encoding = job.encoding }, job.compare }
    local reply = send(RunTask { name = "read items", fn = matrix.items, args = args }):wait()
    set.items, set.count = reply.outputs.items, reply.value
  end
  if set.count == 0 then
    check.fail("the set %s has no items", name)
  end
  return set
end

---Makes several blocks for each cpu, of 0.02 to 2 seconds each, and small enough for memory.
local function block_shape(a, b, compare, keep, symmetric)
  local cpus, total, cost = 0, a.count * b.count, { bytes = 1 }
  for _, worker in ipairs(workers()) do
    cpus = cpus + worker.cpus
  end
  local cells = total / (8 * math.max(cpus, 1))
  if total > 1000 or type(compare) == "string" then -- a few slow comparisons are not worth repeating
    local sample = { rows = matrix.bands(a, 256)[1], columns = matrix.bands(b, 256)[1], compare = compare }
    cost = send(RunTask { name = "time a sample", fn = matrix.time, args = { sample } }):wait().value
    cells = math.max(math.min(cells, 2 / cost.seconds), 0.02 / cost.seconds, total / 10000)
  end
  cells = math.min(cells, (keep.min or keep.max or keep.top) and math.huge or 2 ^ 21)
  local longest = math.min(2 ^ 24 / cost.bytes, 2 ^ 20 / (keep.top or 1))
  local height = math.ceil(math.min(math.max(math.sqrt(cells), cells / b.count), longest, a.count))
  height = math.ceil(a.count / math.ceil(a.count / height)) -- bands of one size
  return { height = height, width = symmetric and height or math.ceil(math.min(cells / height, longest)) }
end

---In a symmetric matrix a block's mirror image stands for the block across the diagonal.
---@return Data[][] blocks by band of rows, then from left to right
local function compare_all(row_bands, column_bands, compare, keep, symmetric)
  local places, blocks = {}, {}
  for i = 1, #row_bands do
    blocks[i] = {}
    for j = symmetric and i or 1, #column_bands do
      places[#places + 1] = { i = i, j = j }
    end
  end
  local replies = tasks.map(places, function(at)
    local block = { rows = row_bands[at.i], columns = column_bands[at.j] }
    block.compare, block.keep, block.symmetric = compare, keep, symmetric
    local name = symmetric and at.i == at.j and "compare diagonal" or "compare" -- half the work, so timed apart
    return RunTask { name = name, fn = matrix.compare, args = { block } }
  end, { backup = true })
  for n, at in ipairs(places) do
    if symmetric then
      blocks[at.j][at.i] = replies[n].outputs.mirror
    end
    blocks[at.i][at.j] = replies[n].outputs.block
  end
  return blocks
end

---@return Data[] rows by band
local function join_all(blocks, keep, output)
  local rows, text = {}, {}
  local replies = tasks.map(blocks, function(band)
    local share = { blocks = records.bundle(band), keep = keep, text = output ~= nil }
    return RunTask { name = "join rows", fn = matrix.join, args = { share } }
  end, { backup = true })
  for i, reply in ipairs(replies) do
    rows[i], text[i] = reply.outputs.rows, reply.outputs.text
    records.bundle(blocks[i]):drop()
  end
  if output then
    records.bundle(text):save(output)
  end
  records.bundle(text):drop()
  return rows
end

---Runs a job and waits for it.
---@param job allpairs.Job
---@return matrix.Result
local function allpairs(job)
  check.options("allpairs", job, FIELDS)
  local keep = { min = job.min, max = job.max, top = job.top, best = job.best, diagonal = job.diagonal }
  local compare, is_square = matrix.prepare(job.compare, keep), job.b == nil or job.b == job.a
  if job.symmetric and not is_square then
    check.fail "symmetric compares a set with itself; leave b out"
  end
  local symmetric = is_square and (job.symmetric or type(compare) == "string")
  local a = load_set("a", job)
  local b = is_square and a or load_set("b", job)
  if job.output then
    records.check_output(job.output, "file")
  end
  local shape = remember("allpairs blocks", function()
    return block_shape(a, b, compare, keep, symmetric)
  end)
  local blocks = compare_all(matrix.bands(a, shape.height), matrix.bands(b, shape.width), compare, keep, symmetric)
  for _, set in ipairs { a, b } do
    if type(set.items) == "userdata" then
      set.items:drop()
    end
  end
  local layout = { rows = a.count, columns = b.count, height = shape.height, keep = keep, compare = compare }
  return matrix.open(join_all(blocks, keep, job.output), layout)
end

return allpairs
