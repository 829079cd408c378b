--- One line each for the things of the state.
local level = require('shadowlens.level')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local M = {}

---@param subject string
---@param item { folder?: string }
---@return string
local function in_folder(subject, item)
  return item.folder and ('%s in %s'):format(subject, item.folder) or subject
end

--- The server's own title of a turn, a proposal, an applied patch or a run.
---@param item shadowlens.Judged|shadowlens.Applied
---@return string
function M.given(item)
  return text.line(item.title)
end

---@param check shadowlens.Check
---@return string
function M.check(check)
  return text.line(level.signed('running', in_folder('Checking a patch by ' .. check.author, check)))
end

---@param ended shadowlens.Ended
---@return string
function M.ended(ended)
  return text.line(('%s: %s'):format(in_folder('Ended · Patch by ' .. ended.author, ended), ended.reason))
end

---@param problem shadowlens.Problem
---@return string
function M.problem(problem)
  local outcome = problem.level == 'unchecked' and 'Cannot fully check' or 'Cannot check'
  return text.line(level.signed(problem.level, ('%s: %s'):format(in_folder(outcome, problem), problem.message)))
end

--- A file's name, after its old one if it is renamed.
---@param file shadowlens.File
---@return string
function M.file(file)
  return (file.oldPath and text.name(file.oldPath) .. ' → ' or '') .. text.name(file.path)
end

--- An older server does not tell the worst state. A tick must still hide no other sign.
---@return string
local function latest_title()
  local all = vim.list_extend(vim.list_slice(state.current.runs), state.current.proposals)
  local latest = vim.iter(all):rfind(function(item)
    return not vim.startswith(item.title, '✓')
  end) or all[#all]
  return latest and text.line(latest.title) or ''
end

--- The worst state in the editor.
---@return string
function M.status()
  local current = state.current
  local status = current.status
  if not status then
    return latest_title()
  elseif status.level == 'idle' then
    return ''
  end
  local line = text.line(level.signed(status.level, 'shadowlens: ' .. status.text))
  local problem = current.problems[1]
  if problem then
    return line .. (problem.action == 'installTools' and ' · :Shadowlens install' or ' · :Shadowlens list')
  end
  return line
end

return M
