-- Summarise each of some text files with a pipeline of programs, and cache every stage.
--
-- All stages are sent at once; each starts when its own input exists. Run it again after
-- changing one file, and only that file's stages run.

local p = params {
  input = { type = "list", help = "text files, plain or gzipped (default: two samples)" },
  output = { type = "string", help = "a file for the report (default: print it)" },
}

local SPLIT = [[gzip -cdf | sed $'1s/^\xef\xbb\xbf//' | tr -s '[:space:][:punct:]' '\n' | tr A-Z a-z | sed '/^$/d']]
local TALLY = "sort | uniq -c"
local SUMMARISE = [[
awk '{ words += $1 } $1 > most { most = $1; commonest = $2 }
     END { printf "%s\t%d\t%d\t%s\n", ENVIRON["SAMPLE"], words, NR, commonest }']]

---Sends one stage. Its stdout can feed another before it has run.
---@param name string
---@param script string
---@param stdin Data|Data[]
---@param sample? string
local function stage(name, script, stdin, sample)
  local env = { LC_ALL = "C", SAMPLE = sample }
  return send(RunTask { name = name, sh = script, stdin = stdin, env = env, cache = true })
end

function main()
  local records, samples = require "records", require "samples"
  local files = p.input and records.inputs(p.input) or { samples.file "harbour.txt", samples.file "catch.txt" }
  if p.output then
    records.check_output(p.output, "file")
  end
  local splits, lines = {}, { Text "file\twords\tdistinct\tcommonest\n" }
  for i, file in ipairs(files) do
    splits[i] = stage("split", SPLIT, file)
    local counts = stage("tally", TALLY, splits[i]:output()):output()
    lines[i + 1] = stage("summarise", SUMMARISE, counts, file.name):output()
  end
  local report = stage("report", "cat", lines):output()
  for i, split in ipairs(splits) do
    local failure = split:result().error
    if failure then
      error(("cannot read %s: %s"):format(files[i].name, tostring(failure)), 0)
    end
  end
  if p.output then
    report:save(p.output)
  else
    io.write(report:read())
  end
end
