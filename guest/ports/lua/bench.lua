-- Workloads for comparing Lua as a title with a native build. The argument names one; with none, it lists them.
-- Each prints a result, which must be the same on both.

local workloads = {}

-- Only the interpreter.
function workloads.calls()
  local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
  return fibonacci(34)
end

-- malloc, realloc and free.
function workloads.trees()
  local function grow(depth) return depth == 0 and {} or { grow(depth - 1), grow(depth - 1) } end
  local function count(tree) return tree[1] and 1 + count(tree[1]) + count(tree[2]) or 1 end
  local kept, total = grow(16), 0
  for _ = 1, 100 do total = total + count(grow(13)) end
  return total + count(kept)
end

-- memcpy, memcmp, memchr and the character classes.
function workloads.strings()
  local words, total = {}, 0
  for i = 1, 200000 do words[i] = ("word"):rep(i % 5 + 1) .. string.char(65 + i % 26) end
  for _ = 1, 3 do
    local text = table.concat(words, " ")
    for word in text:gmatch("%a+") do total = total + #word:upper() + (word:find("dQ", 1, true) or 0) end
    total = total + select(2, text:gsub("word", "%0!"))
  end
  return total
end

-- strcoll and strlen.
function workloads.sorting()
  local keys, seed = {}, 1
  for i = 1, 150000 do
    seed = seed * 16807 % 2147483647
    keys[i] = "key-" .. seed
  end
  table.sort(keys)
  return keys[#keys // 2]
end

-- snprintf and strtod.
function workloads.numbers()
  local total = 0
  for i = 1, 300000 do total = total + tonumber(("%.3f"):format(i / 7)) + #tostring(i * 1.5) + #("%5d"):format(i) end
  return ("%.1f"):format(total)
end

-- The mathematical functions.
function workloads.maths()
  local total = 0
  for i = 1, 2000000 do total = total + math.sin(i) * math.log(i) + (i + 0.5) ^ 0.25 % 3 + math.exp(-1 / i) end
  return ("%.1f"):format(total)
end

-- setjmp and longjmp.
function workloads.jumps()
  local total = 0
  local next_number = coroutine.wrap(function() for i = 1, math.maxinteger do coroutine.yield(i) end end)
  for _ = 1, 1500000 do total = total + next_number() + select(2, pcall(error, 1)) end
  return total
end

if ... then
  print(workloads[...]())
else
  for name in pairs(workloads) do print(name) end
end
