---@meta
-- The commands that a controller sends. docs/tasks.md is the manual.

---@class RunTaskFields
---@field cmd? (string|number|Data)[] program and arguments, with no shell
---@field sh? string a script for bash -e -o pipefail
---@field fn? function
---@field args? any[]
---@field name? string
---@field env? table<string, string|number>
---@field stdin? Data|Data[]
---@field wrap? string[] a prefix for cmd or sh
---@field inputs? table<string, Data>
---@field outputs? string[]
---@field cwd? string
---@field effects? boolean
---@field cpus? integer
---@field memory? string|integer
---@field gpus? integer
---@field tags? string|string[]
---@field priority? integer
---@field worker? string
---@field prefer? string|string[]
---@field recover? boolean
---@field retries? integer
---@field timeout? number
---@field status? boolean
---@field cache? boolean
---@field depends? (Data|string|number)[]

---@class RunTask: RunTaskFields
---@field type "RunTask"
---@field set_cmd fun(self: RunTask, value: (string|number|Data)[]|nil): RunTask
---@field set_sh fun(self: RunTask, value: string|nil): RunTask
---@field set_fn fun(self: RunTask, value: function|nil): RunTask
---@field set_args fun(self: RunTask, value: any[]|nil): RunTask
---@field set_name fun(self: RunTask, value: string|nil): RunTask
---@field set_env fun(self: RunTask, value: table<string, string|number>|nil): RunTask
---@field set_stdin fun(self: RunTask, value: Data|Data[]|nil): RunTask
---@field set_wrap fun(self: RunTask, value: string[]|nil): RunTask
---@field set_inputs fun(self: RunTask, value: table<string, Data>|nil): RunTask
---@field set_outputs fun(self: RunTask, value: string[]|nil): RunTask
---@field set_cwd fun(self: RunTask, value: string|nil): RunTask
---@field set_effects fun(self: RunTask, value: boolean|nil): RunTask
---@field set_cpus fun(self: RunTask, value: integer|nil): RunTask
---@field set_memory fun(self: RunTask, value: string|integer|nil): RunTask
---@field set_gpus fun(self: RunTask, value: integer|nil): RunTask
---@field set_tags fun(self: RunTask, value: string|string[]|nil): RunTask
---@field set_priority fun(self: RunTask, value: integer|nil): RunTask
---@field set_worker fun(self: RunTask, value: string|nil): RunTask
---@field set_prefer fun(self: RunTask, value: string|string[]|nil): RunTask
---@field set_recover fun(self: RunTask, value: boolean|nil): RunTask
---@field set_retries fun(self: RunTask, value: integer|nil): RunTask
---@field set_timeout fun(self: RunTask, value: number|nil): RunTask
---@field set_status fun(self: RunTask, value: boolean|nil): RunTask
---@field set_cache fun(self: RunTask, value: boolean|nil): RunTask
---@field set_depends fun(self: RunTask, value: (Data|string|number)[]|nil): RunTask

---@param fields? RunTaskFields
---@return RunTask
function RunTask(fields) end

---@class MoveDataFields
---@field data? Data
---@field to? string
---@field workers? "all"|string|string[]
---@field drop? boolean drop the data once it is written to `to`, which spares copying it

---@class MoveData: MoveDataFields
---@field type "MoveData"
---@field set_data fun(self: MoveData, value: Data|nil): MoveData
---@field set_to fun(self: MoveData, value: string|nil): MoveData
---@field set_drop fun(self: MoveData, value: boolean|nil): MoveData
---@field set_workers fun(self: MoveData, value: "all"|string|string[]|nil): MoveData

---@param fields? MoveDataFields
---@return MoveData
function MoveData(fields) end

---@class WatchWorkers
---@field type "WatchWorkers"

---A subscription: WorkerJoined for each live and later worker, and WorkerLost.
---@param fields? table
---@return WatchWorkers
function WatchWorkers(fields) end
