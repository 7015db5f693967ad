-- Runs programs as the steps of a MapReduce job, with the environment that Hadoop Streaming gives them.
local check, records = require "check", require "records"
local merged = require("tables").merged

local hadoop = {}

local FIELDS = {
  cmd = "table|nil",
  sh = "string|nil",
  args = "table|nil",
  env = "table|nil",
  inputs = "table|nil",
  separator = "string|nil",
  key_fields = "number|nil",
  input_separator = "string|nil",
}

---Checks a program in the controller. If its path is relative, the result takes that file along.
---@param step string
---@param program records.Program
---@return records.Program
function hadoop.program(step, program)
  check.options(step, program, FIELDS)
  if (program.cmd == nil) == (program.sh == nil) then
    check.fail('%s needs either cmd = {...} or sh = "..."', step)
  end
  local path = program.cmd and program.cmd[1]
  if type(path) == "string" and path:find "^[^/].*/" then
    return merged(program, { cmd = merged(program.cmd, { File(path) }) })
  end
  return program
end

local function file_environment(name, start, size)
  return {
    mapreduce_map_input_file = name,
    mapreduce_map_input_start = start,
    mapreduce_map_input_length = size,
    map_input_file = name,
  }
end

---Runs a program in a task, and iterates over the pairs that it printed. A mapper's source is a split.
---@param program records.Program
---@param step "map"|"combine"|"reduce"
---@param index integer the task's number in its phase, from 1
---@param reducers integer
---@param source records.Source
---@return records.Iterator
function hadoop.run(program, step, index, reducers, source)
  local id = ("tfengine_0001_%s_%06d"):format(step == "reduce" and "r" or "m", index - 1)
  local env = merged({
    mapreduce_job_id = "job_tfengine_0001",
    mapreduce_job_reduces = reducers,
    mapreduce_task_id = "task_" .. id,
    mapreduce_task_attempt_id = ("attempt_%s_%d"):format(id, task.attempt - 1),
    mapreduce_task_is_map = tostring(step ~= "reduce"),
    mapreduce_task_partition = index - 1,
    mapred_task_partition = index - 1,
  }, program.env or {})
  return records.pipe(merged(program, { env = env, each_file = step == "map" and file_environment or nil }), source)
end

return hadoop
