-- `dominators` and `shortest_paths`, against their definitions in plain Lua.

local tracelua = require "tracelua"

local function ids(list)
  local rows = {}
  for i, id in ipairs(list) do rows[i] = { id = id } end
  return tracelua.table(rows, { "id" })
end

-- Ids are multiples of 3, and some edges and roots name no node.
local function random_graph(seed)
  math.randomseed(seed)
  local count = math.random(1, 24)
  local function any() return 3 * math.random(1, count + 1) end
  local graph = { nodes = {}, edges = {}, roots = { 3 } }
  for i = 1, count do
    graph.nodes[i] = { id = 3 * i, size = math.random(0, 99), kind = math.random(1, 3) }
  end
  for i = 1, math.random(count, 2 * count) do graph.edges[i] = { a = any(), b = any(), row = i } end
  for _ = 1, math.random(0, 2) do table.insert(graph.roots, any()) end
  return graph
end

-- By id, the fewest edges from a root, on paths that avoid one node.
local function distances(graph, avoided)
  local found, last = {}, 3 * #graph.nodes
  for _, root in ipairs(graph.roots) do
    if root ~= avoided and root <= last then found[root] = 0 end
  end
  for distance = 0, #graph.nodes do
    for _, edge in ipairs(graph.edges) do
      if found[edge.a] == distance and edge.b ~= avoided and edge.b <= last then
        found[edge.b] = found[edge.b] or distance + 1
      end
    end
  end
  return found
end

local function expected_dominators(graph)
  local distance, rows, by_id = distances(graph), {}, {}
  for _, node in ipairs(graph.nodes) do
    if distance[node.id] then
      by_id[node.id] = { id = node.id, retained_size = 0, outermost = true }
      table.insert(rows, by_id[node.id])
    end
  end
  for _, above in ipairs(rows) do
    local without = distances(graph, above.id)
    for _, below in ipairs(rows) do
      if not without[below.id] then
        local node = graph.nodes[below.id // 3]
        above.retained_size = above.retained_size + node.size
        if below ~= above then
          if node.kind == graph.nodes[above.id // 3].kind then below.outermost = false end
          if not below.dominator_id or distance[above.id] > distance[below.dominator_id] then
            below.dominator_id = above.id
          end
        end
      end
    end
  end
  return rows
end

describe("the graph operators", function()
  it("find each node's dominator, and what it retains", function()
    for seed = 1, 300 do
      local graph = random_graph(seed)
      local found = tracelua.table(graph.nodes):dominators(tracelua.table(graph.edges),
        { roots = ids(graph.roots), from = "a", to = "b", sum = "size", by = "kind" })
      assert.same(expected_dominators(graph),
        found:select("id", "dominator_id", "retained_size", "outermost"):to_lua(), seed)
    end
  end)

  it("find a shortest path to each target, by edges that exist", function()
    for seed = 1, 100 do
      local graph = random_graph(seed)
      local nodes, lengths, before = tracelua.table(graph.nodes), {}, nil
      local steps = nodes:shortest_paths(tracelua.table(graph.edges),
        { roots = ids(graph.roots), from = "a", to = "b", targets = nodes })
      for step in steps:rows() do
        if step.distance > 0 then
          assert.same({ a = before, b = step.id, row = step.row }, graph.edges[step.row])
        end
        if step.id == step.target_id then lengths[step.id] = step.distance end
        before = step.id
      end
      assert.same(distances(graph), lengths, seed)
    end
  end)

  it("follow a doubly linked list that is too deep for recursion", function()
    local nodes = ids { 0 }
    while #nodes < 100000 do nodes = nodes:concat(nodes:select(("id = id + %d"):format(#nodes))) end
    local edges = nodes:select("owner_id = id", "owned_id = id + 1")
      :concat(nodes:select("owner_id = id", "owned_id = id - 1"))
    local roots, last = ids { 0 }, #nodes - 1
    local found = nodes:derive("one", 1)
      :dominators(edges, { roots = roots, sum = "one", by = "one" })
    assert.same({ #nodes, last - 1, 1 },
      { found[1].retained_one, found[#found].dominator_id, #found:where("outermost") })
    assert.equal(#nodes, #nodes:shortest_paths(edges, { roots = roots, targets = ids { last } }))
  end)

  it("give no rows without nodes or roots, and refuse what is no graph", function()
    local one, none = ids { 1 }, ids {}
    local edges = tracelua.table { { owner_id = 1, owned_id = 2 } }
    assert.equal(0, #one:dominators(edges, { roots = none }))
    assert.equal(0, #none:dominators(edges, { roots = one, by = "id", sum = "id" }))
    assert.equal(0, #none:shortest_paths(edges, { roots = one, targets = one }))
    assert.error_matches(function() one:dominators(edges) end, "`roots` must be given")
    assert.error_matches(function() one:dominators(one, { roots = one }) end, "owner_id")
    assert.error_matches(function() edges:dominators(edges, { roots = one }) end, "'id'")
    assert.error_matches(function()
      ids { 1, 2 }:derive("n", math.maxinteger):dominators(edges, { roots = one, sum = "n" })
    end, "does not fit")
  end)
end)
