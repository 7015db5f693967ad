---@meta graph

---The operations that Pregel is built from. See docs/pregel.md.
local graph = {}

---@alias graph.Combine "sum"|"min"|"max"|fun(a: any, b: any): any
---@alias graph.Compute fun(v: graph.Vertex, message: any, step: integer, totals: table<string, any>)

---@class graph.Vertex
---@field id string
---@field value any kept from step to step
---@field degree integer how many edges leave it
---@field vertex_count integer of the whole graph
local Vertex = {}

---Sends a message along each edge.
---@param message any
function Vertex:send_all(message) end

---Sends a message to any vertex.
---@param id string|integer
---@param message any
function Vertex:send(id, message) end

---Lets the vertex sleep until a message comes.
function Vertex:halt() end

---Iterates over the targets and weights of its edges.
---@return fun(): string, number
function Vertex:edges() end

---Adds to an aggregator, whose total every vertex sees in the next step.
---@param name string
---@param value any
function Vertex:aggregate(name, value) end

---@class graph.Kind
---@field vertices? boolean the file lists ids, not edges
---@field undirected? boolean emit each edge in both directions
---@field separator? string between the fields, in place of blanks

---@class graph.Step
---@field partition Data from graph.link
---@field state? Data from the previous step
---@field messages? Data this partition's part of a bundle of all partitions' messages, in their order
---@field init? fun(id: string, vertex_count: integer): any gives the values if there is no state
---@field compute graph.Compute
---@field combine? graph.Combine
---@field aggregators? table<string, graph.Combine>
---@field step? integer passed to compute
---@field totals? table<string, any> passed to compute
---@field vertex_count? integer

---Raises an error if a file of edges or vertices seems to start with a header.
---@param input records.Input
---@param reading? records.Reading
---@param kind? graph.Kind
function graph.check_header(input, reading, kind) end

---Emits `source, target` or `source, { target, weight }` for each edge, or each id alone.
---@param split records.Split
---@param emit records.Emit
---@param kind? graph.Kind
function graph.read(split, emit, kind) end

---Makes partition `i` from its share of such pairs. Writes the outputs "partition" and "wanted".
---@param edges Data
---@param i integer
---@param partitions integer
function graph.build(edges, i, partitions) end

---Completes a partition with its part of a bundle of every "wanted". Writes the output "partition".
---@param partition Data
---@param wanted Data
---@return integer vertices
function graph.link(partition, wanted) end

---Calls compute for each vertex that is awake or has a message. Writes the outputs "state" and "messages".
---@param step graph.Step
---@return { active: integer, sent: integer, totals: table<string, any> }
function graph.step(step) end

---Emits each id and its value.
---@param partition Data
---@param state Data
---@param emit records.Emit
function graph.values(partition, state, emit) end

return graph
