--- The one server of this Neovim. Every project is a folder of it, so that no buffer is out of its sight.
local apply = require('shadowlens.apply')
local config = require('shadowlens.config')
local lenses = require('shadowlens.lenses')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local M = {}

---@type integer?
local client_id
---@type string[]
local roots = {}

--- True once the server has ended or could not start. It then waits for a command, not for the next buffer.
M.halted = false

---@return vim.lsp.Client?
function M.client()
  return client_id and vim.lsp.get_client_by_id(client_id) or nil
end

--- Neovim 0.11 decodes a null member as nil, and 0.12 as vim.NIL, which is true.
---@param value any
---@return any
function M.without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  return type(value) == 'table' and vim.tbl_map(M.without_nulls, value) or value
end

---@param root string
---@return lsp.WorkspaceFolder
local function folder(root)
  return { uri = vim.uri_from_fname(root), name = root }
end

---@param client vim.lsp.Client
local function announce_folders(client)
  client.workspace_folders = client.workspace_folders or {}
  local added = vim.tbl_map(folder, vim.list_slice(roots, #client.workspace_folders + 1))
  if #added > 0 then
    vim.list_extend(client.workspace_folders, added)
    client:notify('workspace/didChangeWorkspaceFolders', { event = { added = added, removed = {} } })
  end
end

---@param root string
function M.add_root(root)
  if vim.list_contains(roots, root) then
    return
  end
  table.insert(roots, root)
  local client = M.client()
  if client and client.initialized then
    announce_folders(client)
  end
end

---@param client vim.lsp.Client
local function on_init(client)
  -- lenses.lua draws them. Neovim would draw a second, stale copy for those who turn its own lenses on.
  client.server_capabilities.codeLensProvider = nil
  announce_folders(client)
  local shown = vim.diagnostic.config() or {}
  if config.options.virtual_text and not shown.virtual_text and not shown.virtual_lines then
    vim.diagnostic.config({ virtual_text = true }, vim.lsp.diagnostic.get_namespace(client.id))
  end
end

---@param code integer
---@param signal integer
---@param id integer
local function on_exit(code, signal, id)
  if id ~= client_id or vim.v.exiting ~= vim.NIL then
    return
  end
  client_id = nil
  M.halted = true
  lenses.clear()
  if code == 0 and signal == 0 then
    return state.set(nil)
  end
  local message = ('the server ended (status %d, signal %d)'):format(code, signal)
  state.set_broken(message, 'Read ' .. vim.lsp.log.get_filename())
  text.notify(message .. '; :Shadowlens list starts it again')
end

---@type table<string, lsp.Handler>
local handlers = {
  ['shadowlens/stateChanged'] = function(_, params)
    state.set(M.without_nulls(params))
  end,
  ['shadowlens/showPreview'] = function(_, params)
    require('shadowlens.preview').open(M.without_nulls(params))
  end,
  ['shadowlens/copy'] = function(_, params)
    require('shadowlens.turn').copy(params.text)
  end,
  ['workspace/codeLens/refresh'] = function(_, _, context)
    local client = vim.lsp.get_client_by_id(context.client_id)
    if client then
      lenses.refresh_all(client)
    end
    return vim.NIL
  end,
  -- The server's messages start with its name, which Neovim would repeat.
  ['window/showMessage'] = function(_, params)
    local levels = { vim.log.levels.ERROR, vim.log.levels.WARN }
    vim.notify(params.message, levels[params.type] or vim.log.levels.INFO)
  end,
}

--- Runs Apply or Revert as a code action.
---@param command lsp.Command
local function run_edit_action(command)
  require('shadowlens.attach').all()
  M.execute(command.command:match('%a+$'), command.arguments[1] --[[@as table]])
end

--- Starts the server unless it runs. Says why, if it cannot.
---@return vim.lsp.Client?
function M.start()
  if M.client() then
    return M.client()
  end
  local cmd = config.options.cmd
  if vim.fn.executable(cmd[1]) == 0 then
    M.halted = true
    state.set_broken('cannot run ' .. cmd[1], 'Put it on PATH, or set cmd in setup().')
    text.notify(('cannot run %s: put it on PATH, or set cmd in setup()'):format(cmd[1]))
    return nil
  end
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.workspace.codeLens = { refreshSupport = true }
  client_id = vim.lsp.start({
    name = 'shadowlens',
    cmd = cmd,
    workspace_folders = #roots > 0 and vim.tbl_map(folder, roots) or nil,
    capabilities = capabilities,
    init_options = {
      stateNotifications = true,
      clientPreview = true,
      clientCopy = true,
      clientApply = true,
      verify = config.options.verify,
    },
    -- Apply must know of the last keystroke in every buffer.
    flags = { debounce_text_changes = 0 },
    handlers = vim.tbl_extend('error', handlers, apply.handlers),
    commands = { ['shadowlens.apply'] = run_edit_action, ['shadowlens.revert'] = run_edit_action },
    on_init = on_init,
    on_attach = lenses.attach,
    on_exit = vim.schedule_wrap(on_exit),
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  M.halted = client_id == nil
  return M.client()
end

--- Sends a request. An error is shown, and a result goes to on_result.
---@param method string
---@param params table
---@param on_result? fun(result: any, client: vim.lsp.Client)
function M.request(method, params, on_result)
  local client = M.client()
  local sent = client
    and client:request(method --[[@as any]], params, function(err, result)
      if err then
        text.notify(err.message)
      elseif on_result then
        on_result(M.without_nulls(result), client)
      end
    end)
  if not sent then
    text.notify('the server is not running; see :checkhealth shadowlens')
  end
end

--- Runs a command of the server, which explains a refusal by itself.
---@param verb string
---@param target? table
function M.execute(verb, target)
  if verb == 'apply' or verb == 'revert' then
    apply.reload_changed()
  end
  M.request('workspace/executeCommand', { command = 'shadowlens.' .. verb, arguments = { target } })
end

return M
