--- Attaches the server to every file buffer, of any type: Apply can spare only the unsaved text that the server has seen.
local config = require('shadowlens.config')
local server = require('shadowlens.server')

local api = vim.api
local M = {}

---@param buf integer
---@return boolean
function M.is_file(buf)
  local name = api.nvim_buf_get_name(buf)
  return api.nvim_buf_is_loaded(buf) and vim.bo[buf].buftype == '' and vim.startswith(name, '/')
end

--- A repository of dotfiles does not make the home directory a project.
---@param directory? string
---@return boolean
function M.is_too_wide(directory)
  return directory == '/' or directory == vim.uv.os_homedir()
end

--- The project of a file buffer or, for any other buffer, of the current directory.
---@param buf? integer
---@return string?
function M.root(buf)
  local from = buf and M.is_file(buf) and vim.fs.dirname(api.nvim_buf_get_name(buf)) or vim.fn.getcwd()
  local marker = vim.fs.find(config.options.root_markers, { path = from, upward = true })[1]
  local root = marker and vim.fs.dirname(marker)
  return not M.is_too_wide(root) and root or nil
end

---@param client vim.lsp.Client
---@param buf integer
local function attach(client, buf)
  if M.is_file(buf) and not vim.lsp.buf_is_attached(buf, client.id) then
    local root = M.root(buf)
    if root then
      server.add_root(root)
    end
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

--- Starts the server if need be, and attaches it to all files, also those that were loaded without autocommands.
---@return vim.lsp.Client?
function M.all()
  local client = server.start()
  if client then
    for _, buf in ipairs(api.nvim_list_bufs()) do
      attach(client, buf)
    end
  end
  return client
end

--- The server starts at the first sight of a project or a Python file.
---@param buf? integer nil for the current directory
local function attach_or_start(buf)
  local client = server.client()
  if client and buf then
    return attach(client, buf)
  end
  local root = M.root(buf)
  if root then
    server.add_root(root)
  end
  if not server.halted and (root or buf and vim.bo[buf].filetype == 'python') then
    M.all()
  end
end

---@param group integer
function M.watch(group)
  api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufWritePost', 'BufEnter' }, {
    group = group,
    callback = function(event)
      if M.is_file(event.buf) then
        attach_or_start(event.buf)
      end
    end,
  })
  -- Neovim tells a server of a new name only at the next write.
  api.nvim_create_autocmd('BufFilePre', {
    group = group,
    callback = function(event)
      local client = server.client()
      if client and vim.lsp.buf_is_attached(event.buf, client.id) then
        vim.lsp.buf_detach_client(event.buf, client.id)
      end
    end,
  })
  api.nvim_create_autocmd('DirChanged', {
    group = group,
    callback = function()
      attach_or_start(nil)
    end,
  })
  server.halted = false
  attach_or_start(nil)
  for _, buf in ipairs(vim.tbl_filter(M.is_file, api.nvim_list_bufs())) do
    attach_or_start(buf)
  end
end

return M
