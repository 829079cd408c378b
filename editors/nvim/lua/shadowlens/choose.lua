--- Finds the turn or proposal that a command means.
local preview = require('shadowlens.preview')
local quickfix = require('shadowlens.quickfix')
local state = require('shadowlens.state')
local text = require('shadowlens.text')
local titles = require('shadowlens.titles')

local M = {}

---@alias shadowlens.Kind 'turns'|'proposals'|'ended'|'applied' a list of the state

local kinds = {
  turns = { key = 'turnId', title = titles.given },
  proposals = { key = 'proposalId', title = titles.given },
  ended = { key = 'proposalId', title = titles.ended },
  applied = { key = 'proposalId', title = titles.given },
}

--- Oldest first within each kind.
---@param wanted shadowlens.Kind[]
---@return { item: table, title: string, target: shadowlens.Target }[]
local function candidates(wanted)
  local all = {}
  for _, name in ipairs(wanted) do
    local kind = kinds[name]
    for _, item in ipairs(state.current[name]) do
      table.insert(all, { item = item, title = kind.title(item), target = { [kind.key] = item.id } })
    end
  end
  return all
end

--- The candidate that this tab page previews, or that is under the cursor in the list.
---@param wanted shadowlens.Kind[]
---@return table?
local function in_view(wanted)
  local viewed = quickfix.current() or preview.current() or {}
  return vim.iter(candidates(wanted)):find(function(candidate)
    return candidate.item.id == (viewed.turnId or viewed.proposalId)
  end)
end

---@param wanted shadowlens.Kind[]
---@return table<string, shadowlens.Target>
function M.ids(wanted)
  local targets = {}
  for _, candidate in ipairs(candidates(wanted)) do
    targets[candidate.item.id] = candidate.target
  end
  return targets
end

--- A file means that of the change in view, else of the latest one that edits it, else of one that breaks it.
---@param wanted shadowlens.Kind[]
---@return table<string, shadowlens.Target>
function M.files(wanted)
  local targets = {}
  local viewed = in_view(wanted)
  for _, candidate in ipairs(vim.list_extend(candidates(wanted), { viewed })) do
    for _, file in ipairs(candidate.item.files) do
      local name = text.name(file.path)
      if candidate == viewed or file.status ~= 'untouched' or not targets[name] then
        targets[name] = vim.tbl_extend('error', candidate.target, { path = file.path })
      end
    end
  end
  return targets
end

--- Takes the candidate in view, else the only one, else the one that the person picks.
---@param wanted shadowlens.Kind[]
---@param verb string
---@param on_choice fun(target?: shadowlens.Target) gets nil if there is no candidate
function M.one(wanted, verb, on_choice)
  local all = candidates(wanted)
  local viewed = in_view(wanted)
  if viewed then
    return on_choice(quickfix.current() or viewed.target)
  elseif #all <= 1 then
    return on_choice(all[1] and vim.tbl_extend('error', all[1].target, { implied = true }))
  end
  vim.ui.select(vim.iter(all):rev():totable(), {
    prompt = ('Which one to %s?'):format(verb),
    format_item = function(candidate)
      return candidate.title
    end,
  }, function(candidate)
    if candidate then
      on_choice(candidate.target)
    end
  end)
end

return M
