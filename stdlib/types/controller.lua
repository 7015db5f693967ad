---@meta
-- What a controller can call. docs/controllers.md is the manual.

---@class Parameter
---@field type? "string"|"number"|"boolean"|"list"
---@field default? any
---@field required? boolean
---@field help? string

---Declares the script's parameters and returns their values. A bare value is a default and gives the type.
---@param spec table<string, Parameter|string|number|boolean|string[]>
---@return table<string, any>
function params(spec) end

---@alias Command RunTask|MoveData|WatchWorkers

---Sends a command without waiting; exactly one reply reaches the sender's mailbox. Or sends a value to an actor.
---@param command Command
---@return Handle
---@overload fun(actor: Actor, value: any)
function send(command) end

---Returns the next message, or nil after `seconds`. Raises an error when nothing can ever arrive.
---@param seconds? number
---@return any
function receive(seconds) end

---Starts an actor with its own mailbox.
---@param fn function
---@param ... any
---@return Actor
function spawn(fn, ...) end

---@return Actor
function self() end

---@class Worker
---@field name string
---@field cpus integer
---@field memory integer in bytes
---@field gpus integer
---@field tags string[]

---Returns the live workers, sorted by name.
---@return Worker[]
function workers() end

---Returns `fn()`, or in a resumed job what it gave before.
---@generic T
---@param name string
---@param fn fun(): T
---@return T
function remember(name, fn) end

---@param seconds number
function sleep(seconds) end

---Returns the seconds since 1970.
---@return number
function now() end

---@class Actor
local Actor = {}

---Returns the actor's results, or raises its error; nil after `seconds`.
---@param seconds? number
---@return any ...
function Actor:wait(seconds) end

---@return boolean
function Actor:done() end

---Ends the actor, its tasks and the actors that it spawned.
function Actor:kill() end

---@class Handle
---@field id integer
local Handle = {}

---Takes the reply out of the mailbox and returns it, or raises its error; nil after `seconds`.
---@return TaskDone
---@overload fun(self: Handle, seconds: number): TaskDone?
function Handle:wait() end

---Like `wait`, but returns a failure instead of raising it.
---@param seconds? number
---@return any
function Handle:result(seconds) end

---Reports whether the reply has come, without waiting.
---@return boolean
function Handle:done() end

---Ends the task, or the subscription.
function Handle:kill() end

---Starts a second attempt; the first to finish counts.
function Handle:backup() end

---Returns an output, or stdout, even before the task has run.
---@param name? string
---@return Data
function Handle:output(name) end

---@class Message
---@field type string
---@field id integer
---@field handle Handle

---@class TaskDone: Message
---@field name string
---@field value any
---@field stdout string
---@field outputs table<string, Data>
---@field counters table<string, number>
---@field worker string
---@field attempts integer
---@field seconds number
---@field reused boolean

---@class TaskFailed: Message
---@field name string
---@field error string
---@field reason "exit"|"error"|"memory"|"timeout"|"killed"|"input"|"worker_lost"
---@field exit_code? integer
---@field stderr string
---@field worker? string
---@field attempts integer

---@class TaskStatus: Message
---@field progress number
---@field text string
---@field metrics table<string, number>
---@field worker string
---@field seconds number

---@class WorkerEvent: Message, Worker
---@field worker string
