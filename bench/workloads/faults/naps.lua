-- A minute of work for four workers: tasks that sleep, and then one that reads all their outputs.
-- A worker with $SLOWNESS in its environment takes that many times as long.
local tasks = require "tasks"

local p = params { count = 480 }

local items = {}
for i = 1, p.count do
  items[i] = i
end
local replies = tasks.map(items, function(i)
  return RunTask {
    name = "nap",
    args = { i },
    fn = function()
      for step = 1, 10 do
        sleep(0.05 * (os.getenv "SLOWNESS" or 1))
        task.progress(step / 10)
      end
      task.output("out"):write(("x"):rep(10000))
    end,
  }
end, { backup = true })

local outputs = {}
for i, reply in ipairs(replies) do
  outputs[i] = reply.outputs.out
end
assert(tonumber(send(RunTask { cmd = { "wc", "-c" }, stdin = outputs }):wait().stdout) == 10000 * p.count)
