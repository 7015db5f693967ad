std = "lua51"
max_line_length = 120

globals = { "main" }
read_globals = {
  "File", "Files", "MoveData", "RunTask", "Text", "WatchWorkers",
  "json", "now", "params", "receive", "remember", "self", "send", "sleep", "spawn", "task", "tasks", "text", "workers",
}

-- Definition files declare the globals, as functions with no body.
files["stdlib/types"] = { ignore = { "11", "12", "13", "21", "24" } }
