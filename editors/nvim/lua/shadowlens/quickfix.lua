--- A quickfix list of the whole state, which stays current without touching other lists.
local level = require('shadowlens.level')
local state = require('shadowlens.state')
local text = require('shadowlens.text')
local titles = require('shadowlens.titles')

local M = {}

local types = { error = 'E', warning = 'W', info = 'I' }
local NOTHING = 'Nothing to show yet. :Shadowlens init connects an agent.'

---@type integer?
local list_id

---@class shadowlens.Row
---@field text string
---@field type? string
---@field path? string relative to the root
---@field location? lsp.Location
---@field previewed? string the path, if a preview has that file

--- Columns are bytes as they come, since the server takes UTF-8, the first encoding that Neovim offers.
---@param row shadowlens.Row
---@param folder? string goes before the path
---@return vim.quickfix.entry
local function entry(row, folder)
  local name = row.path and text.name((folder and folder .. '/' or '') .. row.path)
  if not row.location then
    return { text = (name and name .. ': ' or '') .. text.line(row.text), type = row.type }
  end
  local start = row.location.range.start
  return {
    bufnr = vim.uri_to_bufnr(row.location.uri),
    module = name,
    lnum = start.line + 1,
    col = start.character + 1,
    text = text.line(row.text),
    type = row.type,
  }
end

---@param failures shadowlens.Failure[]
---@return shadowlens.Row[]
local function failure_rows(failures)
  return vim.tbl_map(function(failure)
    local message = (failure.test and failure.test .. ': ' or '') .. failure.message
    return { text = message, type = 'E', path = failure.path, location = failure.location }
  end, failures)
end

--- What blocks comes first, and advice last.
---@param change shadowlens.Change
---@return shadowlens.Row[]
local function change_rows(change)
  local rows, advice = {}, {}
  for _, file in ipairs(change.files) do
    for _, finding in ipairs(file.findings) do
      local row = { text = finding.message, type = types[finding.severity], path = file.path, location = finding.location }
      row.previewed = file.path
      if finding.blocking == false then
        table.insert(advice, vim.tbl_extend('force', row, { text = 'Advice: ' .. row.text, type = 'N' }))
      else
        table.insert(rows, row)
      end
    end
  end
  vim.list_extend(rows, failure_rows(change.tests or {}))
  for _, added in ipairs(change.suppressions or {}) do
    local message = 'New suppression: ' .. added.text
    table.insert(rows, { text = message, type = 'W', path = added.path, previewed = added.path, location = added.location })
  end
  for _, gap in ipairs(change.notChecked or {}) do
    table.insert(rows, { text = 'Not checked: ' .. gap.reason, path = gap.path })
  end
  return vim.list_extend(rows, advice)
end

--- Leaves out the failures that stand under a turn already.
---@param run shadowlens.Run
---@return shadowlens.Row[]
local function run_rows(run)
  local listed = {}
  for _, turn in ipairs(state.current.turns) do
    vim.list_extend(listed, turn.root == run.root and failure_rows(turn.tests or {}) or {})
  end
  return vim.tbl_filter(function(row)
    return not vim.iter(listed):any(function(other)
      return vim.deep_equal(row, other)
    end)
  end, failure_rows(run.failures))
end

---@param problem shadowlens.Problem
---@return shadowlens.Row[]
local function remedy_rows(problem)
  if problem.action == 'installTools' then
    return { { text = problem.remedy }, { text = ':Shadowlens install does that.' } }
  end
  local top = { line = 0, character = 0 }
  return { { text = problem.remedy, location = problem.uri and { uri = problem.uri, range = { start = top, ['end'] = top } } } }
end

---@param applied shadowlens.Applied
---@return shadowlens.Row[]
local function unsaved_rows(applied)
  return vim.tbl_map(function(path)
    return { text = 'not saved yet', path = path }
  end, applied.unsaved or {})
end

---@return { title: string, item: table, rows?: shadowlens.Row[], target?: shadowlens.Target }[]
local function sections()
  local current = state.current
  local all = {}
  for _, problem in ipairs(current.problems) do
    table.insert(all, { title = titles.problem(problem), item = problem, rows = remedy_rows(problem) })
  end
  for _, turn in ipairs(current.turns) do
    table.insert(all, { title = titles.given(turn), item = turn, rows = change_rows(turn), target = { turnId = turn.id } })
  end
  for _, proposal in ipairs(current.proposals) do
    local target = { proposalId = proposal.id }
    table.insert(all, { title = titles.given(proposal), item = proposal, rows = change_rows(proposal), target = target })
  end
  for _, run in ipairs(current.runs) do
    table.insert(all, { title = titles.given(run), item = run, rows = run_rows(run) })
  end
  for _, applied in ipairs(current.applied) do
    local target = { proposalId = applied.id }
    table.insert(all, { title = titles.given(applied), item = applied, rows = unsaved_rows(applied), target = target })
  end
  for _, ended in ipairs(current.ended) do
    table.insert(all, { title = titles.ended(ended), item = ended, target = { proposalId = ended.id } })
  end
  for _, check in ipairs(current.checks) do
    table.insert(all, { title = titles.check(check), item = check })
  end
  return all
end

---@return vim.quickfix.entry[]
local function entries()
  local all = sections()
  local items = {}
  local has_several_roots = vim.iter(all):any(function(section)
    return section.item.root ~= all[1].item.root
  end)
  for _, section in ipairs(all) do
    table.insert(items, { text = section.title, user_data = section.target })
    for _, row in ipairs(section.rows or {}) do
      local item = entry(row, has_several_roots and section.item.folder or nil)
      item.user_data = section.target and vim.tbl_extend('error', section.target, { path = row.previewed })
      table.insert(items, item)
    end
  end
  return #items > 0 and items or { { text = NOTHING } }
end

--- Colours the titles. The window's buffer also serves other lists, which must not inherit the colours.
function M.colour()
  local list = vim.fn.getqflist({ id = 0, qfbufnr = 0 })
  if list.qfbufnr == 0 or not vim.api.nvim_buf_is_loaded(list.qfbufnr) then
    return
  end
  local namespace = vim.api.nvim_create_namespace('shadowlens.quickfix')
  vim.api.nvim_buf_clear_namespace(list.qfbufnr, namespace, 0, -1)
  for row, item in ipairs(list.id == list_id and vim.fn.getqflist() or {}) do
    local colour = item.bufnr == 0 and level.colour(item.text)
    if colour then
      vim.hl.range(list.qfbufnr, namespace, colour, { row - 1, 0 }, { row - 1, -1 })
    end
  end
end

--- Renews the list. Neovim would move the cursor of its window back to the current entry.
function M.follow()
  local list = list_id and vim.fn.getqflist({ id = list_id, idx = 0, winid = 0 })
  if not list or list.id ~= list_id then
    return
  end
  local items = entries()
  local view = list.winid ~= 0 and vim.api.nvim_win_call(list.winid, vim.fn.winsaveview)
  vim.fn.setqflist({}, 'r', { id = list_id, items = items, idx = math.min(list.idx, #items) })
  if view then
    vim.api.nvim_win_call(list.winid, function()
      vim.fn.winrestview(view)
    end)
  end
  M.colour()
end

--- An entry names its file by a buffer's number, which goes when that buffer is wiped out.
---@param buf integer
function M.forget(buf)
  local items = list_id and vim.fn.getqflist({ id = list_id, items = 0 }).items or {}
  if vim.iter(items):any(function(item)
    return item.bufnr == buf
  end) then
    vim.schedule(M.follow)
  end
end

--- The turn or proposal of the entry under the cursor, while the cursor is in this list.
---@return shadowlens.Target?
function M.current()
  if vim.fn.win_gettype() == 'quickfix' and vim.fn.getqflist({ id = 0 }).id == list_id then
    return vim.fn.getqflist()[vim.fn.line('.')].user_data
  end
end

function M.open()
  if vim.fn.getqflist({ id = 0 }).id ~= list_id then
    vim.fn.setqflist({}, ' ', { title = 'shadowlens', items = entries() })
    list_id = vim.fn.getqflist({ id = 0 }).id
  end
  vim.cmd('botright copen')
  vim.wo[0][0].linebreak = true
  M.colour()
end

return M
