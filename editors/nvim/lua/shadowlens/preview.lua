--- A tab page with one file of a proposal as a diff, above the list of its files and findings.
local outline = require('shadowlens.outline')
local pane = require('shadowlens.pane')
local server = require('shadowlens.server')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local api = vim.api
local M = {}

---@class shadowlens.PreviewPage
---@field preview shadowlens.Preview
---@field encoding 'utf-8'|'utf-16'|'utf-32'
---@field origin integer the window to go back to
---@field tab integer
---@field wins { before: integer, after: integer, outline: integer }
---@field bufs table<string, integer>
---@field rows shadowlens.OutlineRow[]
---@field file integer

---@type shadowlens.PreviewPage?
local page

--- Wipes the preview's buffers, and so leaves any window that has been put to another use.
function M.close()
  local closing = page
  page = nil
  if not closing then
    return
  end
  local in_front = api.nvim_get_current_tabpage() == closing.tab
  for _, buf in pairs(closing.bufs) do
    if api.nvim_buf_is_valid(buf) then
      api.nvim_buf_delete(buf, { force = true })
    end
  end
  if in_front and not api.nvim_tabpage_is_valid(closing.tab) and api.nvim_win_is_valid(closing.origin) then
    api.nvim_set_current_win(closing.origin)
  end
end

---@type fun(shown: shadowlens.PreviewPage, index: integer, line?: integer)
local show

---@param shown shadowlens.PreviewPage
---@param buf integer
local function map_keys(shown, buf)
  for key, step in pairs({ ['<Tab>'] = 1, ['<S-Tab>'] = -1 }) do
    vim.keymap.set('n', key, function()
      show(shown, (shown.file - 1 + step) % #shown.preview.files + 1)
    end, { buffer = buf, desc = step > 0 and 'Next file of the proposal' or 'Previous file of the proposal' })
  end
  vim.keymap.set('n', 'q', M.close, { buffer = buf, nowait = true, desc = 'Close the preview' })
end

---@param shown shadowlens.PreviewPage
---@return boolean
local function is_whole(shown)
  return vim.iter(shown.wins):all(function(role, win)
    return api.nvim_win_is_valid(win) and (not shown.bufs[role] or api.nvim_win_get_buf(win) == shown.bufs[role])
  end)
end

--- Moves to the first change, unless the cursor is in one.
local function find_change()
  if vim.fn.diff_hlID(1, 1) == 0 and vim.fn.diff_filler(1) == 0 then
    vim.cmd('silent! normal! ]c')
  end
end

function show(shown, index, line)
  local file, wins, bufs = shown.preview.files[index], shown.wins, shown.bufs
  if not is_whole(shown) then
    return M.open(shown.preview.proposalId, file.path)
  end
  local name = text.name(file.path)
  local old_name = file.status == 'renamed' and text.name(vim.fs.basename(vim.uri_to_fname(file.oldUri))) or name
  shown.file = index
  bufs.before = pane.side(wins.before, file.path, 'Now: ' .. (file.oldUri and old_name or 'no such file'), file.original)
  bufs.after = pane.side(wins.after, file.path, ('With the patch: %s (%s)'):format(name, file.status), file.patched)
  pane.mark(bufs.after, file.diagnostics, shown.encoding)
  map_keys(shown, bufs.before)
  map_keys(shown, bufs.after)
  for row, entry in ipairs(shown.rows) do
    if entry.file == index and entry.line == line then
      api.nvim_win_set_cursor(wins.outline, { row, 0 })
      break
    end
  end
  line = line or file.diagnostics[1] and file.diagnostics[1].range.start.line + 1
  api.nvim_set_current_win(wins.after)
  vim.cmd.diffupdate()
  api.nvim_win_set_cursor(wins.after, { math.min(line or 1, api.nvim_buf_line_count(bufs.after)), 0 })
  if not line then
    find_change()
  end
end

---@param preview shadowlens.Preview
---@param encoding 'utf-8'|'utf-16'|'utf-32'
---@return shadowlens.PreviewPage
local function lay_out(preview, encoding)
  local origin = api.nvim_get_current_win()
  vim.cmd.tabnew()
  vim.bo.bufhidden = 'wipe'
  local wins = { before = api.nvim_get_current_win() }
  wins.after = api.nvim_open_win(0, false, { split = 'right' })
  wins.outline = api.nvim_open_win(0, false, { split = 'below', win = -1 })
  local buf, rows = outline.fill(wins.outline, preview)
  ---@type shadowlens.PreviewPage
  local shown = {
    preview = preview,
    encoding = encoding,
    origin = origin,
    tab = api.nvim_get_current_tabpage(),
    wins = wins,
    bufs = { outline = buf },
    rows = rows,
    file = 1,
  }
  map_keys(shown, buf)
  vim.keymap.set('n', '<CR>', function()
    local row = rows[vim.fn.line('.')]
    show(shown, row.file, row.line)
  end, { buffer = buf, desc = 'Show this file or finding' })
  return shown
end

---@param id string
---@param path string the file to start with
function M.open(id, path)
  server.request('shadowlens/preview', { proposalId = id }, function(preview, client)
    M.close()
    page = lay_out(preview, client.offset_encoding)
    local index = vim.iter(ipairs(preview.files)):find(function(_, file)
      return file.path == path
    end)
    show(page, index or 1)
  end)
end

--- The id of the proposal that the current tab page previews.
---@return string?
function M.current()
  return page and page.tab == api.nvim_get_current_tabpage() and page.preview.proposalId or nil
end

--- Closes the preview of a proposal that has ended.
function M.follow()
  if page and not state.proposal(page.preview.proposalId) then
    M.close()
  end
end

return M
