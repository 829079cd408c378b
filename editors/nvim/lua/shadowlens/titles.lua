--- One line each for the things of the state. The outcome comes first, since a narrow window cuts off the end.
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

--- An older server gives only a title.
---@param subject string
---@param item shadowlens.Judged
---@return string
local function judged(subject, item)
  if not item.outcome then
    return text.line(item.title)
  end
  return text.line(level.signed(item.level, item.outcome) .. ' · ' .. in_folder(subject, item))
end

---@param proposal shadowlens.Change
---@return string
function M.proposal(proposal)
  return judged('patch by ' .. proposal.author, proposal)
end

---@param turn shadowlens.Change
---@return string
function M.turn(turn)
  return judged('turn of ' .. turn.author, turn)
end

---@param run shadowlens.Run
---@return string
function M.run(run)
  local proposal = run.proposalId and state.proposal(run.proposalId)
  local subject = proposal and 'verify of the patch by ' .. proposal.author or run.patched and 'verify of a patch' or 'verify'
  return judged(subject, run)
end

---@param check shadowlens.Check
---@return string
function M.check(check)
  return text.line(level.signed('running', in_folder('Checking a patch by ' .. check.author, check)))
end

---@param ended shadowlens.Ended
---@return string
function M.ended(ended)
  return text.line(('%s: %s'):format(in_folder('Ended · patch by ' .. ended.author, ended), ended.reason))
end

---@param applied shadowlens.Applied
---@return string
function M.applied(applied)
  return text.line(in_folder('Applied · patch by ' .. applied.author, applied))
end

---@param problem shadowlens.Problem
---@return string
function M.problem(problem)
  return text.line(level.signed('broken', ('%s: %s'):format(in_folder('Cannot check', problem), problem.message)))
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
  local line = text.line(level.signed(status.level, status.text))
  local problem = current.problems[1]
  if problem then
    return line .. (problem.action == 'installTools' and ' · :Shadowlens install' or ' · :Shadowlens list')
  end
  return line
end

return M
