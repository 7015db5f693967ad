-- Run a program that does nothing, many times.
local p = params { count = 10000 }

for i = 1, p.count do
  send(RunTask { cmd = { "/bin/true", tostring(i) } })
end
for _ = 1, p.count do
  local reply = assert(receive())
  assert(reply.type == "TaskDone", reply.error)
end
