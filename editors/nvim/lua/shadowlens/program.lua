--- The `shadowlens` program, for the commands that are not the server's.
local config = require('shadowlens.config')

local M = {}

--- The words of `cmd` that come before `lsp`.
---@return string[]
function M.words()
  local cmd = config.options.cmd
  local index = vim.fn.index(cmd, 'lsp')
  return index > 0 and vim.list_slice(cmd, 1, index) or { 'shadowlens' }
end

--- Where agents find the program. Their settings name it without a path.
---@return string?
function M.on_path()
  local path = vim.fn.exepath('shadowlens')
  return path ~= '' and path or nil
end

--- Runs the program in the background, without a terminal.
---@param arguments string[]
---@param on_output fun(output: string) gets both streams, as they come
---@param on_exit fun(ok: boolean)
function M.run(arguments, on_output, on_exit)
  local forward = vim.schedule_wrap(function(_, output)
    if output then
      on_output(output)
    end
  end)
  local finish = vim.schedule_wrap(function(result)
    on_exit(result.code == 0 and result.signal == 0)
  end)
  local started, failure =
    pcall(vim.system, vim.list_extend(M.words(), arguments), { stdout = forward, stderr = forward }, finish)
  if not started then
    on_output(('cannot run %s: %s\n'):format(M.words()[1], failure))
    vim.schedule(function()
      on_exit(false)
    end)
  end
end

return M
