--- The plugin's read-only windows. Nothing here changes a global option.
local text = require('shadowlens.text')

local api = vim.api
local M = {}

--- Gives a window a new buffer, which is wiped when it leaves the window.
---@param win integer
---@param content { name: string, title: string, lines: string[], options: table<string, any> }
---@return integer buf
function M.fill(win, content)
  local buf = api.nvim_create_buf(false, true)
  -- The text is an agent's, and so would its modelines be.
  vim.bo[buf].modeline = false
  vim.bo[buf].bufhidden = 'wipe'
  api.nvim_buf_set_lines(buf, 0, -1, false, content.lines)
  vim.bo[buf].modifiable = false
  api.nvim_buf_set_name(buf, ('shadowlens://%d/%s'):format(buf, text.name(content.name)))
  api.nvim_win_set_buf(win, buf)
  -- The %< has a narrow window cut the title's end, and not the outcome at its start.
  local winbar = (' %s%%<'):format(text.statusline(content.title))
  local options = vim.tbl_extend('keep', content.options, { winbar = winbar, wrap = false })
  for name, value in pairs(options) do
    api.nvim_set_option_value(name, value, { win = win, scope = 'local' })
  end
  return buf
end

--- Shows one side of a diff. :diffthis would also change the global 'scrollopt'.
---@param win integer
---@param path string
---@param title string
---@param content string
---@return integer buf
function M.side(win, path, title, content)
  local options = { diff = true, scrollbind = true, cursorbind = true, foldenable = false, number = true, signcolumn = 'yes' }
  local buf = M.fill(win, { name = path, title = title, lines = text.lines(content), options = options })
  vim.bo[buf].filetype = vim.filetype.match({ filename = path, buf = buf }) or ''
  return buf
end

--- Puts findings on a patched side.
---@param buf integer
---@param findings lsp.Diagnostic[]
---@param encoding 'utf-8'|'utf-16'|'utf-32'
function M.mark(buf, findings, encoding)
  ---@param position lsp.Position
  local function column(position)
    local line = api.nvim_buf_get_lines(buf, position.line, position.line + 1, false)[1] or ''
    return vim.str_byteindex(line, encoding, position.character, false)
  end
  local diagnostics = vim.tbl_map(function(finding)
    return {
      lnum = finding.range.start.line,
      col = column(finding.range.start),
      end_lnum = finding.range['end'].line,
      end_col = column(finding.range['end']),
      severity = finding.severity,
      message = finding.message,
      code = finding.code,
      source = finding.source,
    }
  end, findings)
  vim.diagnostic.set(api.nvim_create_namespace('shadowlens.preview'), buf, diagnostics)
end

return M
