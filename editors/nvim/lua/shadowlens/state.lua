--- The server's latest word on turns, proposals, runs and set-up problems.
local M = {}

--- An older server lacks some of the lists.
---@param state? table
---@return shadowlens.State
local function complete(state)
  local lists = { proposals = {}, checks = {}, runs = {}, turns = {}, ended = {}, applied = {}, problems = {} }
  return vim.tbl_extend('force', lists, state or {})
end

M.current = complete()

---@param state? table nil once the server has gone
function M.set(state)
  M.current = complete(state)
  vim.api.nvim_exec_autocmds('User', { pattern = 'ShadowlensState', modeline = false })
end

--- Stands in for a server that is not there to say that it cannot check.
---@param message string
---@param remedy string
function M.set_broken(message, remedy)
  local problem = { level = 'broken', message = message, remedy = remedy }
  M.set({ status = { level = 'broken', text = 'cannot check' }, problems = { problem } })
end

---@generic T
---@param list T[]
---@param id? string
---@return T?
local function by_id(list, id)
  return vim.iter(list):find(function(item)
    return item.id == id
  end)
end

---@param target shadowlens.Target
---@return shadowlens.Change?
function M.change(target)
  return by_id(M.current.turns, target.turnId) or by_id(M.current.proposals, target.proposalId)
end

return M
