--- A tab page with one file of a turn or a proposal as a diff, above the list of its files and findings.
local outline = require('shadowlens.outline')
local pane = require('shadowlens.pane')
local server = require('shadowlens.server')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local api = vim.api
local M = {}

---@class shadowlens.PreviewPage
---@field target shadowlens.Target
---@field change? shadowlens.Change what the state said when the preview was last asked for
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
    end, { buffer = buf, desc = step > 0 and 'Next file of the preview' or 'Previous file of the preview' })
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

--- An older server gives only the old URI.
---@param file shadowlens.File
---@return string
local function old_name(file)
  if file.status == 'renamed' then
    return file.oldPath or vim.fs.basename(vim.uri_to_fname(file.oldUri))
  end
  return file.oldUri and (file.label or file.path) or 'no such file'
end

---@param shown shadowlens.PreviewPage
---@param index integer
local function fill_sides(shown, index)
  local file = shown.preview.files[index]
  local wins, bufs = shown.wins, shown.bufs
  local before, after = 'Now', 'With the patch'
  if shown.target.turnId then
    before, after = "At the turn's start", 'Now'
  end
  local name = text.name(file.label or file.path)
  shown.file = index
  bufs.before = pane.side(wins.before, file.path, ('%s: %s'):format(before, text.name(old_name(file))), file.original)
  bufs.after = pane.side(wins.after, file.path, ('%s: %s (%s)'):format(after, name, file.status), file.patched)
  pane.mark(bufs.after, file.diagnostics, shown.encoding)
  map_keys(shown, bufs.before)
  map_keys(shown, bufs.after)
end

function show(shown, index, line)
  local file = shown.preview.files[index]
  local wins, bufs = shown.wins, shown.bufs
  if not is_whole(shown) then
    return M.open(vim.tbl_extend('error', shown.target, { path = file.path }))
  end
  fill_sides(shown, index)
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

---@param shown shadowlens.PreviewPage
local function fill_outline(shown)
  local buf, rows = outline.fill(shown.wins.outline, shown.preview)
  shown.bufs.outline = buf
  shown.rows = rows
  map_keys(shown, buf)
  vim.keymap.set('n', '<CR>', function()
    local row = rows[vim.fn.line('.')]
    show(shown, row.file, row.line)
  end, { buffer = buf, desc = 'Show this file or finding' })
end

---@param target shadowlens.Target
---@param preview shadowlens.Preview
---@param encoding 'utf-8'|'utf-16'|'utf-32'
---@return shadowlens.PreviewPage
local function lay_out(target, preview, encoding)
  local origin = api.nvim_get_current_win()
  vim.cmd.tabnew()
  vim.bo.bufhidden = 'wipe'
  local wins = { before = api.nvim_get_current_win() }
  wins.after = api.nvim_open_win(0, false, { split = 'right' })
  wins.outline = api.nvim_open_win(0, false, { split = 'below', win = -1 })
  return {
    target = target,
    change = state.change(target),
    preview = preview,
    encoding = encoding,
    origin = origin,
    tab = api.nvim_get_current_tabpage(),
    wins = wins,
    bufs = {},
    rows = {},
    file = 1,
  }
end

--- The index of a file, or of the first if there is no such file.
---@param preview shadowlens.Preview
---@param path? string
---@return integer
local function index_of(preview, path)
  local index = vim.iter(ipairs(preview.files)):find(function(_, file)
    return file.path == path
  end)
  return index or 1
end

---@param wanted shadowlens.Target its path is the file to start with
function M.open(wanted)
  local target = { turnId = wanted.turnId, proposalId = not wanted.turnId and wanted.proposalId or nil }
  server.request('shadowlens/preview', target, function(preview, client)
    M.close()
    if #preview.files == 0 then
      return text.notify('no file has changed', vim.log.levels.INFO)
    end
    page = lay_out(target, preview, client.offset_encoding)
    fill_outline(page)
    show(page, index_of(preview, wanted.path))
  end)
end

--- Puts a new answer in the page, and leaves the focus and each window's view as they are.
---@param shown shadowlens.PreviewPage
---@param preview shadowlens.Preview
local function renew(shown, preview)
  local views = {}
  for _, win in pairs(shown.wins) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local file = shown.preview.files[shown.file]
  local index = index_of(preview, file.path)
  shown.preview = preview
  shown.file = index
  fill_outline(shown)
  if not vim.deep_equal(file, preview.files[index]) then
    fill_sides(shown, index)
  end
  for win, view in pairs(views) do
    api.nvim_win_call(win, function()
      vim.fn.winrestview(view)
    end)
  end
end

--- The turn or proposal that the current tab page previews.
---@return shadowlens.Target?
function M.current()
  return page and page.tab == api.nvim_get_current_tabpage() and page.target or nil
end

--- Renews the preview when its turn or proposal changes, and closes it when that ends.
function M.follow()
  local shown = page
  local client = server.client()
  local change = shown and state.change(shown.target)
  if not (shown and change and client) then
    return M.close()
  elseif vim.deep_equal(change, shown.change) then
    return
  end
  shown.change = change
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request('shadowlens/preview', shown.target, function(err, preview)
    if page ~= shown or shown.change ~= change then
      return
    elseif err or #preview.files == 0 or not is_whole(shown) then
      return M.close()
    end
    renew(shown, server.without_nulls(preview))
  end)
end

return M
