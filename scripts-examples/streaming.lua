-- Run a mapper and a reducer that speak Hadoop Streaming's protocol (default: count words).
local mapreduce = require "mapreduce"

local p = params {
  input = { type = "list", help = "files, globs or directories to read (default: a sample)" },
  output = { type = "string", help = "a directory for the result (default: print it)" },
  mapper = { type = "string", help = "a shell command (default: cat)" },
  combiner = { type = "string", help = "a shell command to run on each mapper's sorted output" },
  reducer = { type = "string", help = "a shell command, aggregate, or NONE to only map (default: cat)" },
  reducers = { type = "number", help = "how many reduce tasks to run; 0 only maps" },
  file = { type = "list", help = "files to put in the programs' directory" },
  env = { type = "list", help = "NAME=VALUE variables for the programs" },
  separator = { type = "string", help = "what divides the fields that the mapper prints (default: a tab)" },
  key_fields = { type = "number", help = "how many of those fields are the key (default: 1)" },
  partition = { type = "string", help = "the key fields that choose the reducer, as in --partition=-k1,1" },
  order = { type = "string", help = "the order of the keys, as in --order='-k1,1 -k2,2nr'" },
  split_size = { type = "number", help = "bytes of input for each mapper" },
}

local COUNT_WORDS = {
  mapper = [[awk '{ for (i = 1; i <= NF; i++) print $i "\t" 1 }']],
  reducer = [[awk -F '\t' '
    NR > 1 && ($1 "") != word { print word "\t" n; n = 0 }
    { word = $1 ""; n += $2 }
    END { print word "\t" n }']],
}

local function add(a, b)
  return a + b
end

local AGGREGATORS = { LongValueSum = add, DoubleValueSum = add, LongValueMax = math.max, LongValueMin = math.min }

---Hadoop's built-in reducer: a key such as "LongValueSum:id" says what to do with its values.
local function aggregate(key, values, emit)
  local kind, id = key:match "^([^:]*):(.*)$"
  local fold, total = AGGREGATORS[kind], nil
  if not fold then
    error(("the key %q must start with LongValueSum:, LongValueMax:, LongValueMin: or DoubleValueSum:"):format(key))
  end
  for value in values do
    local n = tonumber(value) or error(("%q, a value of %s, is not a number"):format(value, key))
    total = total and fold(total, n) or n
  end
  emit(id, total)
end

local function is_file(path)
  local file = io.open(path)
  if not file then
    return false
  end
  local _, problem = file:read(0) -- a directory opens, but cannot be read
  file:close()
  return not problem
end

---Returns a program with the files of --file, and those below this directory that its command names.
local function program(command)
  local inputs, env = {}, {}
  for word in command:gmatch("[^%s'\"]+") do
    local name = word:gsub("^%./", "")
    if not name:find("^/") and not name:find("..", 1, true) and is_file(name) then
      inputs[name] = File(name)
    end
  end
  for _, path in ipairs(p.file or {}) do
    inputs[path:match("([^/]*)/*$")] = File(path)
  end
  for _, setting in ipairs(p.env or {}) do
    local name, value = setting:match("^([^=]+)=(.*)$")
    env[assert(name, "--env takes NAME=VALUE")] = value
  end
  return { sh = command, inputs = inputs, env = env }
end

function main()
  local commands = (p.mapper or p.reducer) and p or COUNT_WORDS
  local job = {
    input = p.input or require("samples").file("catch.txt"),
    output = p.output,
    split_size = p.split_size,
    map = program(commands.mapper or "cat"),
  }
  if p.reducer ~= "NONE" and p.reducers ~= 0 then
    job.map.separator, job.map.key_fields = p.separator, p.key_fields
    job.combine = p.combiner and program(p.combiner)
    job.reduce = p.reducer == "aggregate" and aggregate or program(commands.reducer or "cat")
    job.reducers, job.partition, job.order = p.reducers, p.partition, p.order
  end
  local result = mapreduce(job)
  if not p.output then
    for line in require("records").read(result) do
      print(line)
    end
  end
  local names = {}
  for name in pairs(result.counters) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    io.stderr:write(name, " = ", result.counters[name], "\n")
  end
end
