-- Prints the seconds from a task freezing its worker until it has run on another.
local began = now()
send(RunTask { sh = '[ "$TF_ATTEMPT" != 1 ] || kill -STOP "$PPID"' }):wait()
print(now() - began)
