--- The window in which the steps of the set-up show what they ran, and what it said.
local pane = require('shadowlens.pane')

local api = vim.api
local M = {}

local HEIGHT = 14

---@type integer?
local buf

---@return integer buf
local function open()
  if buf and api.nvim_buf_is_valid(buf) then
    return buf
  end
  local win = api.nvim_open_win(0, true, { split = 'below', win = -1, height = HEIGHT })
  local options = { wrap = true, linebreak = true, number = false, relativenumber = false, signcolumn = 'no' }
  buf = pane.fill(win, { name = 'set-up', title = 'Setting up shadowlens · q close', lines = {}, options = options })
  vim.keymap.set('n', 'q', '<Cmd>bwipeout<CR>', { buffer = buf, nowait = true, desc = 'Close the set-up' })
  return buf
end

--- Appends text, which need not end with a line, and scrolls to it.
---@param output string
function M.write(output)
  local shown = open()
  vim.bo[shown].modifiable = true
  api.nvim_buf_set_text(shown, -1, -1, -1, -1, vim.split(output, '\r?\n'))
  vim.bo[shown].modifiable = false
  for _, win in ipairs(vim.fn.win_findbuf(shown)) do
    api.nvim_win_set_cursor(win, { api.nvim_buf_line_count(shown), 0 })
  end
  -- A question may follow, and Neovim does not draw while it asks.
  vim.cmd.redraw()
end

return M
