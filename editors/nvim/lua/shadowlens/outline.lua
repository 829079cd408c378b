--- The window below a preview's diff, which lists the files and findings of its turn or proposal.
local pane = require('shadowlens.pane')
local text = require('shadowlens.text')
local titles = require('shadowlens.titles')

local api = vim.api
local M = {}

local MAX_HEIGHT = 10
local KEYS = ' <CR> show · <Tab> next file · q close'
local severities = {
  { 'error', 'DiagnosticError' },
  { 'warning', 'DiagnosticWarn' },
  { 'note', 'DiagnosticInfo' },
  { 'note', 'DiagnosticHint' },
}

---@class shadowlens.OutlineRow
---@field file integer an index into the preview's files
---@field line? integer a finding's line in the patched text, from 1

---@param win integer
---@param preview shadowlens.Preview
---@return integer buf
---@return shadowlens.OutlineRow[] rows
function M.fill(win, preview)
  local rows, lines, colours = {}, {}, {}
  local function add(row, line, colour)
    table.insert(rows, row)
    table.insert(lines, line)
    table.insert(colours, colour)
  end
  for index, file in ipairs(preview.files) do
    add({ file = index }, (' %s (%s)'):format(titles.file(file), file.status), 'Directory')
    for _, finding in ipairs(file.diagnostics) do
      local line = finding.range.start.line + 1
      local severity = severities[finding.severity]
      local message = text.line(finding.message):gsub('^Proposed patch: ', ''):gsub('^Turn by .-: ', '')
      add({ file = index, line = line }, ('   line %d, %s: %s'):format(line, severity[1], message), severity[2])
    end
  end
  local buf = pane.fill(win, {
    name = 'findings',
    title = preview.title,
    lines = lines,
    options = { number = false, relativenumber = false, signcolumn = 'no', cursorline = true, winfixheight = true },
  })
  local namespace = api.nvim_create_namespace('shadowlens.outline')
  for row, colour in ipairs(colours) do
    api.nvim_buf_set_extmark(buf, namespace, row - 1, 0, { end_col = #lines[row], hl_group = colour })
  end
  api.nvim_buf_set_extmark(buf, namespace, #lines - 1, 0, { virt_lines = { { { KEYS, 'Comment' } } } })
  api.nvim_win_set_height(win, math.min(#lines + 1, MAX_HEIGHT) + 1)
  return buf, rows
end

return M
