--- The editor's part in Apply and Revert: it makes the server's edit, saves the files, and shows the notice.
local text = require('shadowlens.text')

local api = vim.api
local M = {}

---@return table<string, integer> buffers the loaded ones, by file name
local function loaded_buffers()
  local buffers = {}
  for _, buf in ipairs(vim.tbl_filter(api.nvim_buf_is_loaded, api.nvim_list_bufs())) do
    if vim.bo[buf].buftype == '' then
      buffers[api.nvim_buf_get_name(buf)] = buf
    end
  end
  return buffers
end

--- Reads the files that another program has changed. Their old text would pass for the person's unsaved work.
function M.reload_changed()
  for name, buf in pairs(loaded_buffers()) do
    if not vim.bo[buf].modified and vim.uv.fs_stat(name) then
      vim.cmd('silent checktime ' .. buf)
    end
  end
end

--- Drops the buffer of a file that is gone, before another file takes its name. The server has seen that it holds no work.
--- Neovim would pass over a rename onto it, and ask before it wrote a new file there.
---@param edit lsp.WorkspaceEdit
local function drop_leftovers(edit)
  local buffers = loaded_buffers()
  for _, step in ipairs(edit.documentChanges or {}) do
    local uri = step.kind == 'create' and step.uri or step.kind == 'rename' and step.newUri
    local name = uri and vim.uri_to_fname(uri)
    if name and buffers[name] and not vim.uv.fs_stat(name) then
      api.nvim_buf_delete(buffers[name], { force = true })
    end
  end
end

---@param buf integer
local function save(buf)
  local saved, failure = pcall(api.nvim_buf_call, buf, function()
    vim.cmd('silent update')
  end)
  if not saved then
    text.notify(('cannot save %s: %s'):format(api.nvim_buf_get_name(buf), failure))
  end
end

---@type table<string, lsp.Handler>
M.handlers = {
  -- Neovim's own handler also prints a line, which with our notice would make the person press Enter.
  ['workspace/applyEdit'] = function(_, params, context)
    local client = assert(vim.lsp.get_client_by_id(context.client_id))
    local applied, failure = pcall(function()
      drop_leftovers(params.edit)
      vim.lsp.util.apply_workspace_edit(params.edit, client.offset_encoding)
    end)
    vim.cmd.redraw() -- a rename has printed a line too
    return { applied = applied, failureReason = failure }
  end,
  ['shadowlens/modified'] = function()
    local uris = {}
    for name, buf in pairs(loaded_buffers()) do
      if vim.bo[buf].modified then
        table.insert(uris, vim.uri_from_fname(name))
      end
    end
    return { uris = uris }
  end,
  ['shadowlens/save'] = function(_, params)
    local buffers = loaded_buffers()
    for _, uri in ipairs(params.uris) do
      local buf = buffers[vim.uri_to_fname(uri)]
      if buf then
        save(buf)
      end
    end
    return vim.NIL
  end,
  ['shadowlens/showApplied'] = function(_, params)
    local way_back = params.canRevert and ' :Shadowlens revert takes it back.' or ''
    text.notify(params.message .. way_back, params.warning and vim.log.levels.WARN or vim.log.levels.INFO)
  end,
}

return M
