--- What the editor does for a turn, beyond drawing it.
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local M = {}

--- Puts the message for the agent in the unnamed register, and on the clipboard if there is one.
---@param message string
function M.copy(message)
  vim.fn.setreg('"', message)
  local place = 'the unnamed register'
  if vim.fn.has('clipboard') == 1 then
    vim.fn.setreg('+', message)
    place = place .. ' and on the clipboard'
  end
  text.notify('the message is in ' .. place, vim.log.levels.INFO)
end

--- Reloads the buffers that an agent has written under, since its marks belong to the new text.
--- Neovim would wait until it next gets the focus. A buffer for which it would ask a question is left alone.
function M.reload_files()
  local written = {}
  for _, turn in ipairs(state.current.turns) do
    for _, file in ipairs(turn.files) do
      written[vim.uri_to_fname(file.uri)] = true
    end
  end
  for _, buffer in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
    if written[buffer.name] and buffer.changed == 0 and vim.uv.fs_stat(buffer.name) then
      vim.api.nvim_buf_call(buffer.bufnr, function()
        if vim.o.autoread then
          vim.cmd.checktime({ tostring(buffer.bufnr) })
        end
      end)
    end
  end
end

return M
