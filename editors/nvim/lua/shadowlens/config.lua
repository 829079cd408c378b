--- The options of setup().
local M = {}

---@class shadowlens.Options
---@field cmd? string[] starts the server
---@field root_markers? string[] the nearest directory with one of these is a project
---@field verify? boolean whether the editor may run the project's own checks
---@field virtual_text? boolean whether marks show their message where diagnostics otherwise show none

local defaults = {
  cmd = { 'shadowlens', 'lsp' },
  root_markers = { '.git', 'pyproject.toml', 'setup.py', 'pyrightconfig.json', 'go.mod' },
  verify = true,
  virtual_text = true,
}

M.options = defaults
M.is_set = false

---@param value any
---@return boolean
local function is_words(value)
  return vim.islist(value) and #value > 0 and vim.iter(value):all(function(word)
    return type(word) == 'string'
  end)
end

---@param options? shadowlens.Options
function M.set(options)
  vim.validate('options', options, 'table', true)
  for name, value in pairs(options or {}) do
    if defaults[name] == nil then
      error(('shadowlens: unknown option %s; see :help shadowlens-setup'):format(vim.inspect(name)), 0)
    elseif type(defaults[name]) == 'table' then
      vim.validate(name, value, is_words, 'a list of one or more strings')
    else
      vim.validate(name, value, 'boolean')
    end
  end
  M.options = vim.tbl_extend('force', defaults, options or {})
  M.is_set = true
end

return M
