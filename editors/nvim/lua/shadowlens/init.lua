--- Shows what a coding agent's turn has broken, and what its patch would break.
--- `shadowlens lsp` decides everything, and this plugin draws it.
local M = {}

--- Defines :Shadowlens and attaches the server to files, open now or later. Plugin managers do not source the
--- plugin/ folder of a subdirectory, so everything starts here.
---@param options? shadowlens.Options
function M.setup(options)
  if vim.fn.has('nvim-0.11') == 0 then
    vim.notify('shadowlens: the plugin needs Neovim 0.11 or newer', vim.log.levels.ERROR)
    return
  end
  require('shadowlens.config').set(options)
  local group = vim.api.nvim_create_augroup('shadowlens', {})
  vim.api.nvim_create_autocmd('User', {
    group = group,
    pattern = 'ShadowlensState',
    callback = function()
      require('shadowlens.turn').reload_files()
      require('shadowlens.preview').follow()
      require('shadowlens.quickfix').follow()
      vim.cmd.redrawstatus({ bang = true })
    end,
  })
  vim.api.nvim_create_autocmd('FileType', { group = group, pattern = 'qf', callback = require('shadowlens.quickfix').colour })
  vim.api.nvim_create_autocmd('BufWipeout', {
    group = group,
    callback = function(event)
      require('shadowlens.quickfix').forget(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd({ 'WinResized', 'BufWinEnter' }, { group = group, callback = require('shadowlens.lenses').fit })
  require('shadowlens.command').define()
  require('shadowlens.attach').watch(group)
end

--- One line on the worst state in the editor, as plain text. Empty if there is nothing to show.
---@return string
function M.status()
  return require('shadowlens.titles').status()
end

--- status() with each % doubled, for places that read their text as a 'statusline' format.
---@return string
function M.statusline()
  return require('shadowlens.text').statusline(M.status())
end

return M
