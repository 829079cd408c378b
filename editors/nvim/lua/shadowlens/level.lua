--- The sign and the colour of each of the server's levels. Only `passed` has a tick.
local M = {}

local signs = { passed = '✓', running = '…', unchecked = '?', warning = '⚠', failed = '✗', broken = '✗' }
local colours = {
  ['✓'] = 'DiagnosticOk',
  ['…'] = 'DiagnosticInfo',
  ['?'] = 'DiagnosticWarn',
  ['⚠'] = 'DiagnosticWarn',
  ['✗'] = 'DiagnosticError',
}

---@param level shadowlens.Level
---@param words string
---@return string
function M.signed(level, words)
  return signs[level] and signs[level] .. ' ' .. words or words
end

--- The highlight group of a title, or nil if it starts with no sign.
---@param title string
---@return string?
function M.colour(title)
  return colours[vim.fn.strcharpart(title, 0, 1)]
end

return M
