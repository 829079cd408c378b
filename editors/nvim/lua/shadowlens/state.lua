--- The server's latest word on proposals, checks and runs.
local text = require('shadowlens.text')

local M = {}

---@return shadowlens.State
local function empty()
  return { proposals = {}, checks = {}, runs = {} }
end

M.current = empty()

---@param state? shadowlens.State nil once the server has gone
function M.set(state)
  M.current = state or empty()
  vim.api.nvim_exec_autocmds('User', { pattern = 'ShadowlensState', modeline = false })
end

---@param id string
---@return shadowlens.Proposal?
function M.proposal(id)
  return vim.iter(M.current.proposals):find(function(proposal)
    return proposal.id == id
  end)
end

---@param run shadowlens.Run
---@return string
function M.run_title(run)
  return run.title .. (run.outdated and ' (files have changed since)' or '')
end

---@return string
function M.summary()
  local checks, proposals = M.current.checks, M.current.proposals
  if #checks > 0 then
    return text.line('… Checking a patch by ' .. checks[#checks].author)
  end
  local parts, proposal = {}, proposals[#proposals]
  if proposal then
    parts[1] = proposal.title .. (#proposals > 1 and (' (+%d more)'):format(#proposals - 1) or '')
  end
  -- A run of some tests stands beside the whole one, and never in its place.
  for _, affected in ipairs({ false, true }) do
    local run = vim.iter(M.current.runs):rfind(function(candidate)
      return (candidate.affected == true) == affected and (not proposal or candidate.proposalId == proposal.id)
    end)
    if run then
      table.insert(parts, M.run_title(run))
    end
  end
  return text.line(table.concat(parts, ' · '))
end

return M
