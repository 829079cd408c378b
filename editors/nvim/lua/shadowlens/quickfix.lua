--- A quickfix list of the proposals and runs, which stays current without touching other lists.
local server = require('shadowlens.server')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local M = {}

local types = { error = 'E', warning = 'W', info = 'I' }

---@type integer?
local list_id

--- Columns are bytes as they come, since the server takes UTF-8, the first encoding that Neovim offers.
---@param message string
---@param kind string
---@param location? lsp.Location
---@param path? string names what has no place in today's files
---@return vim.quickfix.entry
local function entry(message, kind, location, path)
  if not location then
    return { text = (path and text.name(path) .. ': ' or '') .. text.line(message), type = kind }
  end
  local start = location.range.start
  return {
    bufnr = vim.uri_to_bufnr(location.uri),
    module = path and text.name(path),
    lnum = start.line + 1,
    col = start.character + 1,
    text = text.line(message),
    type = kind,
  }
end

---@return vim.quickfix.entry[]
local function entries()
  local items = {}
  for _, proposal in ipairs(state.current.proposals) do
    table.insert(items, { text = text.line(proposal.title) })
    for _, file in ipairs(proposal.files) do
      for _, finding in ipairs(file.findings) do
        table.insert(items, entry(finding.message, types[finding.severity], finding.location, file.path))
      end
    end
  end
  for _, run in ipairs(state.current.runs) do
    table.insert(items, { text = text.line(state.run_title(run)) })
    for _, failure in ipairs(run.failures) do
      local message = (failure.test and failure.test .. ': ' or '') .. failure.message
      table.insert(items, entry(message, 'E', failure.location, failure.path))
    end
  end
  return items
end

function M.follow()
  if not list_id then
    return
  end
  local list = vim.fn.getqflist({ id = list_id, idx = 0 })
  if list.id == list_id then
    local items = entries()
    vim.fn.setqflist({}, 'r', { id = list_id, items = items, idx = math.min(list.idx, #items) })
  end
end

function M.open()
  server.request('shadowlens/state', vim.empty_dict(), function(current)
    state.set(current)
    local items = entries()
    if #items == 0 then
      return text.notify('no patch is proposed, and nothing has been verified', vim.log.levels.INFO)
    end
    if vim.fn.getqflist({ id = 0 }).id ~= list_id then
      vim.fn.setqflist({}, ' ', { title = 'shadowlens', items = items })
      list_id = vim.fn.getqflist({ id = 0 }).id
    end
    vim.cmd('botright copen')
  end)
end

return M
