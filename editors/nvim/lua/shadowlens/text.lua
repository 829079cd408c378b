--- Keeps what agents and tools wrote as plain text, wherever Neovim shows it.
local M = {}

--- For places that hold one line.
---@param text string
---@return string
function M.line(text)
  return (text:gsub('%s*%c[%s%c]*', ' '))
end

--- A file name with its control characters spelled out, so that different names stay different.
---@param path string
---@return string
function M.name(path)
  return (path:gsub('%c', function(char)
    return char == '\n' and '\\n' or ('\\x%02x'):format(char:byte())
  end))
end

--- For 'statusline' and 'winbar', which would evaluate %{...}.
---@param text string
---@return string
function M.statusline(text)
  return (M.line(text):gsub('%%', '%%%%'))
end

--- The lines of a file's text, without their ends.
---@param content string
---@return string[]
function M.lines(content)
  return vim.split(content:gsub('\r\n', '\n'):gsub('\n$', ''), '\n', { plain = true })
end

---@param message string
---@param level? integer by default a warning
function M.notify(message, level)
  vim.notify('shadowlens: ' .. M.line(message), level or vim.log.levels.WARN)
end

return M
