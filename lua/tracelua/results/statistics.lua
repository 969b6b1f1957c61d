-- Percentiles of samples (tracelua.samples), and how far the median moved between two sets of them.

local statistics = {}

local DRAWS, SEED, TAIL = 4000, 20240229, 0.025
local MOST_KEPT = 100 -- sets of draws

--- The nearest-rank percentile, as in queries: always one of the samples, so integers stay exact.
function statistics.percentile(samples, p)
  return samples:rank(math.max(1, (#samples * p + 99) // 100))
end

--- Evenly spread numbers between 0 and 1, exclusive, that follow from the seed alone (SplitMix64).
function statistics.generator(seed)
  return function()
    seed = seed + 0x9e3779b97f4a7c15
    local bits = (seed ~ seed >> 30) * 0xbf58476d1ce4e5b9
    bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
    return (((bits ~ bits >> 31) >> 12) + 0.5) / 2 ^ 52
  end
end

--- A standard normal number, from a generator.
function statistics.normal(random)
  return math.sqrt(-2 * math.log(random())) * math.cos(2 * math.pi * random())
end

-- Marsaglia and Tsang's method, for a shape of at least 1.
local function gamma(random, shape)
  local d = shape - 1 / 3
  while true do
    local x = statistics.normal(random)
    local v = (1 + x / math.sqrt(9 * d)) ^ 3
    if v > 0 and math.log(random()) < x * x / 2 + d - d * v + d * math.log(v) then return d * v end
  end
end

-- The rank, among n samples, of the median of a resample. That median is the kth least of n even
-- draws, which has a beta distribution, so it is drawn in one step however large n is.
local function resampled_rank(random, n)
  local k = (n + 1) // 2
  local below, above = gamma(random, k), gamma(random, n + 1 - k)
  return math.max(1, math.ceil(n * (below / (below + above))))
end

-- Each pair of ranks that was drawn, as { base, head, times }.
local function draw(n_base, n_head)
  local list, known, random = {}, {}, statistics.generator(SEED)
  for _ = 1, DRAWS do
    local base, head = resampled_rank(random, n_base), resampled_rank(random, n_head)
    local pair = known[base << 32 | head] or { base = base, head = head, times = 0 }
    if pair.times == 0 then list[#list + 1], known[base << 32 | head] = pair, pair end
    pair.times = pair.times + 1
  end
  return list
end

local drawn, kept = {}, 0

-- The draws depend on the two counts alone, so measures with the same counts share them.
local function resamples(n_base, n_head)
  local counts = n_base << 32 | n_head
  if drawn[counts] then return drawn[counts] end
  if kept == MOST_KEPT then drawn, kept = {}, 0 end
  drawn[counts], kept = draw(n_base, n_head), kept + 1
  return drawn[counts]
end

--- head - base, which is exact for integers unless it would overflow.
function statistics.delta(base, head)
  local delta = head - base
  return (delta < 0) == (head < base) and delta or head + 0.0 - base
end

--- The delta as a share of the base; infinite for a step away from 0.
function statistics.change(base, head)
  return head == base and 0 or statistics.delta(base, head) / math.abs(base + 0.0)
end

local function beyond_tail(values, times, first, step)
  local passed, at = times[values[first]], first
  while passed < DRAWS * TAIL do
    at = at + step
    passed = passed + times[values[at]]
  end
  return values[at]
end

--- The bounds of the seeded 95% percentile-bootstrap interval of `distance` (delta or change) from
--- the median of the samples `base` to that of `head`.
function statistics.interval(base, head, distance)
  local values, times = {}, {}
  for _, pair in ipairs(resamples(#base, #head)) do
    local value = distance(base:rank(pair.base), head:rank(pair.head))
    if not times[value] then values[#values + 1] = value end
    times[value] = (times[value] or 0) + pair.times
  end
  table.sort(values)
  return beyond_tail(values, times, 1, 1), beyond_tail(values, times, #values, -1)
end

return statistics
