-- Copy a task's output from one worker to another, and print how long that took.
local p = params { bytes = 2e9 }

local from, to = workers()[1].name, workers()[2].name
local random = send(RunTask { cmd = { "head", "-c", p.bytes, "/dev/urandom" }, worker = from })
random:wait()

local began = now()
send(MoveData { data = random:output(), workers = to }):wait()
print("job_s " .. now() - began)

local counted = send(RunTask { cmd = { "wc", "-c" }, stdin = random:output(), worker = to }):wait()
assert(tonumber(counted.stdout) == p.bytes)
