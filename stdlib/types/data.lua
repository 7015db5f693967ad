---@meta
-- Data, and what a task's function can call. docs/data.md and docs/tasks.md are the manual.

---An immutable file or directory, wherever it is.
---@class Data
---@field name string
local Data = {}

---@return string
function Data:read() end

---Iterates over the lines, without their endings.
---@return fun(): string?
function Data:lines() end

---@return integer
function Data:size() end

---Returns the files of a directory at any depth, sorted.
---@param glob? string
---@return Data[]
function Data:files(glob) end

---Returns a file or folder in a directory.
---@param name string
---@return Data
function Data:file(name) end

---Returns the names of the workers that have it. Only in a controller.
---@return string[]
function Data:workers() end

---Writes it atomically, and waits. Only in a controller.
---@param path string
function Data:save(path) end

---Frees it once the tasks already sent are done with it. Only in a controller.
function Data:drop() end

---@param path string
---@return Data
function File(path) end

---Returns the sorted matches; no match is an error.
---@param glob string|string[]
---@return Data[]
function Files(glob) end

---@param content string
---@param name? string
---@return Data
function Text(content, name) end

---@class OutputWriter
---@field write fun(self: OutputWriter, ...: string|number): OutputWriter
---@field close fun(self: OutputWriter)

---Exists inside a task's function.
---@class Task
---@field worker string
---@field attempt integer from 1
---@field index integer in a stage, from 1
task = {}

---@param fraction number
---@param text? string
function task.progress(fraction, text) end

---@param name string
---@param n? number 1 by default
function task.count(name, n) end

---@param name string
---@param value number
function task.metric(name, value) end

---@param name string
---@return OutputWriter
function task.output(name) end
