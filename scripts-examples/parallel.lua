-- Run a shell command for each file or line, in the current directory, and print the outputs in order.
--
-- The item never becomes part of the command's text. It travels in the variable ITEM, and each {}
-- becomes a reference to that variable, written to suit the quotation marks around it.

local p = params {
  cmd = { type = "string", help = "the command; {} is the item, which otherwise comes last" },
  input = { type = "list", help = "files or globs, each file an item" },
  list = { type = "string", help = "a file of one item a line" },
}

local AHEAD = 1000 -- commands sent beyond the one whose output is due
local REFERENCE = '${ITEM+"$ITEM"}' -- one word, both inside and outside double quotes

-- Commands that evaluate their words a second time. With these, an item must be a plain word.
local EVALUATORS = { "%f[%w]eval%s", "%f[%w]ssh%s", "%f[%w]let%s", "%(%(", "%$%[", "%[%[.*%s%-[lgen][teq]%s" }

---For each quotation mark: how text is written inside it, to reach an inner shell unchanged.
local PROTECT = {
  ["'"] = function(text)
    return (text:gsub("'", [['\'']]))
  end,
  ['"'] = function(text)
    return (text:gsub('["$\\]', "\\%0"))
  end,
}

---Returns the place of the mark that closes the quotation opened at `start`.
local function closing(script, start, has_escapes)
  local mark, at = script:sub(start, start), start + 1
  while at <= #script and script:sub(at, at) ~= mark do
    at = at + (has_escapes and script:sub(at, at) == "\\" and 2 or 1)
  end
  return at
end

---Replaces each {} of a shell script. `protect` prepares a replacement for the shells around this one.
---@param script string
---@param protect fun(text: string): string
---@return string
local function fill(script, protect)
  local out, open, at = {}, {}, 1 -- open: the double quotes and substitutions that are not yet closed
  while at <= #script do
    local before, char, pair = script:sub(1, at - 1), script:sub(at, at), script:sub(at, at + 1)
    local quoted, text, last = open[#open] == '"', char, at
    if pair == "{}" then
      text, last = protect(REFERENCE), at + 1
    elseif char == "\\" then
      text, last = pair, at + 1
    elseif not quoted and PROTECT[char] and before:find "%f[%w]%a?%a?sh%s[%-%w%s]-%-%a*c%s+$" then -- sh -c '...'
      last = closing(script, at, char == '"')
      local inner = fill(script:sub(at + 1, last - 1), function(replacement)
        return protect(PROTECT[char](replacement))
      end)
      text = char .. inner .. script:sub(last, last)
    elseif not quoted and char == "'" then
      local dollar = before:match "%$$" or ""
      last = closing(script, at, dollar ~= "")
      text = script:sub(at, last):gsub("{}", { ["{}"] = protect("'" .. REFERENCE .. dollar .. "'") })
    elseif char == open[#open] then
      open[#open] = nil
    elseif char == '"' or char == "`" then
      open[#open + 1] = char
    elseif char == "(" and (not quoted or before:find "%$$") then
      open[#open + 1] = ")"
    end
    out[#out + 1], at = text, last + 1
  end
  return table.concat(out)
end

local function read_items()
  local items = {}
  if p.input then
    for i, file in ipairs(Files(p.input)) do
      items[i] = file.name
    end
    return items
  end
  for line in require("records").read(p.list and File(p.list) or require("samples").file("knots.txt")) do
    items[#items + 1] = line:find "[^ \t]" and line or nil
  end
  return items
end

local function refuse_unsafe(cmd, items)
  for _, evaluator in ipairs(EVALUATORS) do
    for _, item in ipairs(cmd:find(evaluator) and items or {}) do
      if item:find "[^%w\128-\255_./,:@%%+-]" then
        error(("--cmd has eval, ssh or arithmetic, which could run the item %q as code"):format(item), 0)
      end
    end
  end
end

function main()
  if p.input and p.list or (p.cmd == nil) ~= (p.input == nil and p.list == nil) then
    error("give --cmd, and either --input or --list", 0)
  end
  local cmd = p.cmd or "echo {} | tr a-z A-Z"
  local items = remember("items", read_items) -- the commands may change what a glob matches
  cmd = (cmd:find "{}" or cmd:find "%$%{?ITEM") and cmd or cmd .. " {}"
  refuse_unsafe(cmd:find "{}" and cmd or "", items)
  local script, handles, sent, failed = fill(cmd, tostring), {}, 0, 0
  for i, item in ipairs(items) do
    while sent < math.min(i + AHEAD, #items) do
      sent = sent + 1
      handles[sent] = send(RunTask { name = "command", sh = script, env = { ITEM = items[sent] }, cwd = "." })
    end
    local reply = handles[i]:result()
    if reply.type == "TaskDone" then
      io.write(reply.stdout)
    else
      failed = failed + 1
      io.stderr:write(item, ": ", reply.error, "\n")
    end
    handles[i] = false
  end
  if failed > 0 then
    error(("%d of %d commands failed"):format(failed, #items), 0)
  end
end
