--- Draws the server's lenses. vim.lsp.codelens can only be turned on for all servers of a buffer at once; in 0.11 it takes
--- no refresh from a server, and in 0.12 none after the buffer's first edit.
local text = require('shadowlens.text')

local api = vim.api
local M = {}

local namespace = api.nvim_create_namespace('shadowlens.lenses')
local verdict_colours = { ['✗'] = 'DiagnosticError', ['✓'] = 'DiagnosticOk' }

--- A buffer has one request under way at most. `again` says that its answer is out of date already.
---@type table<integer, { client: vim.lsp.Client, asking?: boolean, again?: boolean }>
local watched = {}

---@param buf integer
---@param lenses lsp.CodeLens[]
local function draw(buf, lenses)
  local rows = {}
  for _, lens in ipairs(lenses) do
    local row, title = lens.range.start.line, text.line(lens.command.title)
    if rows[row] then
      table.insert(rows[row], { ' | ', 'LspCodeLensSeparator' })
    end
    rows[row] = rows[row] or {}
    table.insert(rows[row], { title, verdict_colours[vim.fn.strcharpart(title, 0, 1)] or 'LspCodeLens' })
  end
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for row, chunks in pairs(rows) do
    local line = api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
    if row == 0 then
      -- A virtual line above the first would be scrolled out of view.
      api.nvim_buf_set_extmark(buf, namespace, 0, 0, { virt_text = chunks, hl_mode = 'combine' })
    elseif line then
      table.insert(chunks, 1, { (' '):rep(vim.fn.strdisplaywidth(line:match('^%s*'))) })
      api.nvim_buf_set_extmark(buf, namespace, row, 0, { virt_lines = { chunks }, virt_lines_above = true })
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
      draw(buf, lenses or {})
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
