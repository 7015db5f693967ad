---@meta dataflow

---Stage graphs and datasets. See docs/dataflow.md and docs/datasets.md.
local flow = {}

---@class dataflow.StageSpec: records.Splitting
---@field name? string
---@field fn? fun(inputs: records.Iterator[], emit: records.Emit): any
---@field cmd? (string|Data)[] a program in place of fn, which reads and prints lines of key TAB value
---@field sh? string a shell script in place of fn
---@field args? any[]
---@field env? table<string, string|number>
---@field inputs? table<string, Data> files for the program
---@field from? dataflow.Edge[]
---@field input? records.Input files; a task reads each split as inputs[1]
---@field each? any[] a task gets each item as inputs[1]
---@field keep? boolean keep the result although the stage feeds others
---@field raw? boolean fn(inputs, outputs) gets Data, and writes the outputs itself
---@field cpus? number
---@field memory? string|number
---@field gpus? integer
---@field tags? string[]
---@field priority? integer
---@field retries? integer
---@field timeout? number

---@class dataflow.Edge

---@class dataflow.EdgeOptions
---@field combine? records.Combine
---@field partition? string|fun(key: any, consumers: integer): integer for a shuffle
---@field bounds? records.Key[] for a range: the least key of each consumer after the first
---@field fan_in? integer for a tree: the outputs that one task merges; 16 by default

---@class dataflow.Graph
---@field stages dataflow.Stage[]
local Graph = {}

---@class dataflow.Stage: records.Result
---@field name string
---@field parts? Data[] after the run: what each task emitted, if that is kept
---@field values any[] after the run: what each task returned
local Stage = {}

---Returns an empty graph of stages.
---@return dataflow.Graph
function flow.graph() end

---Adds a stage: a set of tasks that run one function or program.
---@param spec dataflow.StageSpec
---@return dataflow.Stage
function Graph:stage(spec) end

---Adds an edge to the inputs of a stage.
---@param edge dataflow.Edge
---@param stage dataflow.Stage
function Graph:connect(edge, stage) end

---Runs every stage, and waits until all are done.
function Graph:run() end

---Returns the plan in Graphviz's language.
---@return string
function Graph:dot() end

---Task i feeds task i; fewer consumers take the producers in turn.
---@return dataflow.Edge
function Stage:pointwise() end

---Each key goes to the one task that its hash picks, which reads in key order.
---@param options? dataflow.EdgeOptions|records.Combine
---@return dataflow.Edge
function Stage:shuffle(options) end

---Like a shuffle, but each task gets keys above those of the task before it.
---@param options? dataflow.EdgeOptions|records.Combine
---@return dataflow.Edge
function Stage:range(options) end

---Every task reads everything.
---@return dataflow.Edge
function Stage:broadcast() end

---One task reads everything, in the order of the producers.
---@return dataflow.Edge
function Stage:gather() end

---One task reads everything in key order, after it was merged and combined on each worker.
---@param options? dataflow.EdgeOptions|records.Combine
---@return dataflow.Edge
function Stage:tree(options) end

---Iterates in key order over what the stage emitted.
---@return records.Iterator
function Stage:pairs() end

---A name, a position in a list, or a function of the item.
---@alias dataset.Column string|integer|fun(item: any): any
---@alias dataset.Key dataset.Column|dataset.Descending|(dataset.Column|dataset.Descending)[]
---@alias dataset.Emit fun(item: any)
---@alias dataset.How "inner"|"left"|"outer"

---@class dataset.Descending
---@class dataset.Measure

---@class dataset.Options
---@field partitions? integer the number of tasks after the shuffle
---@field descending? boolean for sort and top

---@class Dataset
local Dataset = {}

---@class dataset.Groups
local Groups = {}

---The lines of text files.
---@param input records.Input
---@param options? records.Splitting
---@return Dataset
function flow.lines(input, options) end

---The rows of CSV files. Their fields are strings, unless `types` converts them.
---@param input records.Input
---@param options? records.Splitting
---@return Dataset
function flow.csv(input, options) end

---The values of JSON Lines files. An object is a row.
---@param input records.Input
---@param options? records.Splitting
---@return Dataset
function flow.jsonl(input, options) end

---The rows of Parquet files.
---@param input records.Input
---@param options? { columns?: string[], types?: table<string, "number"|"string">, split_size?: integer }
---@return Dataset
function flow.parquet(input, options) end

---The items of a list.
---@param list any[]
---@return Dataset
function flow.values(list) end

---The pairs of a stage or of another model's result, as rows of `key` and `value`.
---@param result records.Input
---@param options? records.Splitting
---@return Dataset
function flow.from(result, options) end

---Marks a column of a sort's key as descending.
---@param column dataset.Column
---@return dataset.Descending
function flow.desc(column) end

---The number of rows in a group, or of cells in a column that are not empty.
---@param column? dataset.Column
---@return dataset.Measure
function flow.count(column) end

---The sum of a column's numbers.
---@param column dataset.Column
---@return dataset.Measure
function flow.sum(column) end

---The least of a column's numbers.
---@param column dataset.Column
---@return dataset.Measure
function flow.min(column) end

---The greatest of a column's numbers.
---@param column dataset.Column
---@return dataset.Measure
function flow.max(column) end

---The mean of a column's numbers.
---@param column dataset.Column
---@return dataset.Measure
function flow.mean(column) end

---Replaces each item by `fn(item)`.
---@param fn fun(item: any): any
---@return Dataset
function Dataset:map(fn) end

---Keeps the items for which `fn(item)` is true.
---@param fn fun(item: any): any
---@return Dataset
function Dataset:filter(fn) end

---Replaces each item by those that `fn(item, emit)` emits.
---@param fn fun(item: any, emit: dataset.Emit)
---@return Dataset
function Dataset:flat_map(fn) end

---Calls `fn(items, emit)` once in each task, with an iterator over that task's items.
---@param fn fun(items: (fun(): any), emit: dataset.Emit)
---@return Dataset
function Dataset:map_partitions(fn) end

---Writes each task's items to a program as lines, and gives the lines that it prints.
---@param command string|string[]|records.Program a shell script, or a program and its arguments
---@return Dataset
function Dataset:pipe(command) end

---Gives each run of letters in the items, or in a column of them.
---@param column? dataset.Column
---@return Dataset
function Dataset:words(column) end

---Gives each match of a Lua pattern, as `string.gmatch` does. Several captures make a list.
---@param pattern string
---@param column? dataset.Column
---@return Dataset
function Dataset:match(pattern, column) end

---Keeps some columns: `select("a", "b")`, or `select { "a", new = "b", computed = fn }`.
---@param ... string|integer|table<string|integer, dataset.Column>
---@return Dataset
function Dataset:select(...) end

---Gives these items, then the other dataset's.
---@param other Dataset
---@return Dataset
function Dataset:union(other) end

---Keeps the items when they are first computed, for every later use of the dataset that this returns.
---@return Dataset
function Dataset:cache() end

---Drops repeated items. With a key, keeps the first item of each.
---@param ... dataset.Key|dataset.Options
---@return Dataset
function Dataset:distinct(...) end

---Sorts by a key, or by the items themselves. Ties keep their order.
---@param ... dataset.Key|dataset.Options
---@return Dataset
function Dataset:sort(...) end

---Gives the n greatest items, the greatest first.
---@param n integer
---@param ... dataset.Key|dataset.Options
---@return Dataset
function Dataset:top(n, ...) end

---Joins each row with every row of the other dataset that has the same key.
---@param other Dataset
---@param key dataset.Column|dataset.Column[]
---@param options? dataset.How|{ how?: dataset.How, right_key?: dataset.Column|dataset.Column[], partitions?: integer }
---@return Dataset
function Dataset:join(other, key, options) end

---Gives a row for each key, or for each `value`, with its `count`.
---@param ... dataset.Key|dataset.Options
---@return Dataset
function Dataset:count_by(...) end

---Groups the items by a key, for `aggregate` or `map_groups`. With no key they form one group.
---@param ... dataset.Key|dataset.Options
---@return dataset.Groups
function Dataset:group_by(...) end

---Gives a row for each group: its key's columns, then the measures under their names.
---@param measures table<string, dataset.Measure> such as `{ total = flow.sum "amount" }`
---@return Dataset
function Groups:aggregate(measures) end

---Calls `fn(key, rows, emit)` for each group, with an iterator over its rows.
---@param fn fun(key: any, rows: (fun(): any), emit: dataset.Emit)
---@param options? { order?: dataset.Key } by default the rows come in input order
---@return Dataset
function Groups:map_groups(fn, options) end

---Returns a list of all the items.
---@return any[]
function Dataset:collect() end

---Returns a list of the first n items.
---@param n integer
---@return any[]
function Dataset:take(n) end

---Returns the number of items.
---@return integer
function Dataset:count() end

---Combines the items in order with an associative function. Returns nil if there are none.
---@param fn fun(a: any, b: any): any
---@return any
function Dataset:reduce(fn) end

---Writes a directory of parts, and returns the number of items.
---@param dir string
---@param format? rows.Format "text" by default: the columns with tabs between them
---@return integer
function Dataset:write(dir, format) end

---Writes one file in the format of its extension, and returns the number of items.
---@param file string
---@return integer
function Dataset:save(file) end

---Prints the first items as a table.
---@param n? integer 20 by default
function Dataset:show(n) end

---Prints the stages that would compute the items, and returns that text.
---@return string
function Dataset:explain() end

return flow
