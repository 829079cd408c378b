--- Draws the server's lenses. vim.lsp.codelens can only be turned on for all servers of a buffer at once; in 0.11 it takes
--- no refresh from a server, and in 0.12 none after the buffer's first edit.
local layout = require('shadowlens.layout')
local text = require('shadowlens.text')

local api = vim.api
local M = {}

-- The sign column opens when a mark arrives, and no event tells of that.
local SIGN_WIDTH = 2

local namespace = api.nvim_create_namespace('shadowlens.lenses')

--- A buffer has one request under way at most. `again` says that its answer is out of date already.
---@type table<integer, { client: vim.lsp.Client, asking?: boolean, again?: boolean, lenses?: lsp.CodeLens[], width?: integer }>
local watched = {}

--- The columns for text in the narrowest window of a buffer.
---@param buf integer
---@return integer
local function width_of(buf)
  local width = vim.o.columns
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    width = math.min(width, info.width - info.textoff - SIGN_WIDTH)
  end
  return width
end

---@param buf integer
---@param row integer
---@param titles string[]
---@param width integer
local function draw_row(buf, row, titles, width)
  local line = api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
  if not line then
    return
  end
  local lines = layout.lenses(titles, vim.fn.strdisplaywidth(line:match('^%s*')), width)
  -- A virtual line above the first would be scrolled out of view.
  api.nvim_buf_set_extmark(buf, namespace, row, 0, { virt_lines = lines, virt_lines_above = row > 0 })
end

---@param buf integer
local function draw(buf)
  local watch = watched[buf]
  local rows = {}
  for _, lens in ipairs(watch.lenses) do
    local row = lens.range.start.line
    rows[row] = rows[row] or {}
    table.insert(rows[row], text.line(lens.command.title))
  end
  watch.width = width_of(buf)
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for row, titles in pairs(rows) do
    draw_row(buf, row, titles, watch.width)
  end
end

--- Lays the lenses out again where a window's width has changed.
function M.fit()
  for buf, watch in pairs(watched) do
    if watch.lenses and #watch.lenses > 0 and watch.width ~= width_of(buf) then
      draw(buf)
    end
  end
end

---@param buf integer
local function refresh(buf)
  local watch = watched[buf]
  if not watch or not vim.lsp.buf_is_attached(buf, watch.client.id) then
    return
  elseif watch.asking then
    watch.again = true
    return
  end
  local params = { textDocument = vim.lsp.util.make_text_document_params(buf) }
  watch.again = false
  watch.asking = watch.client:request('textDocument/codeLens', params, function(_, lenses)
    watch.asking = false
    if watch.again then
      refresh(buf)
    elseif watched[buf] == watch then
      watch.lenses = lenses or {}
      draw(buf)
    end
  end, buf)
end

---@param client vim.lsp.Client
function M.refresh_all(client)
  for buf in pairs(client.attached_buffers) do
    refresh(buf)
  end
end

--- Keeps a buffer's lenses current until it is unloaded or attached anew.
---@param client vim.lsp.Client
---@param buf integer
function M.attach(client, buf)
  local watch = { client = client }
  watched[buf] = watch
  local function changed()
    if watched[buf] ~= watch then
      return true
    end
    vim.schedule(function()
      refresh(buf)
    end)
  end
  api.nvim_buf_attach(buf, false, {
    on_lines = changed,
    on_reload = changed,
    on_detach = function()
      if watched[buf] == watch then
        watched[buf] = nil
      end
    end,
  })
  changed()
end

function M.clear()
  for buf in pairs(watched) do
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
  watched = {}
end

return M
