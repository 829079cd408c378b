--- A scratch home with a copy of the demo project, its own daemon, and agents that use the real binary.
local M = {}

local PATIENCE_MS = 60000

---@alias shadowlens.Agent { process: vim.SystemObj, call: fun(method: string, params: table): table }

---@type table<string, shadowlens.Agent>
local agents = {}

M.plugin = vim.fn.getcwd()
M.repository = vim.fs.dirname(vim.fs.dirname(M.plugin))

---@param what string
---@param condition fun(): any
---@return any value the condition's first true value
function M.await(what, condition)
  local value
  vim.wait(tonumber(vim.env.PATIENCE_MS) or PATIENCE_MS, function()
    value = condition()
    return value and true or false
  end, 20)
  return value or error('gave up waiting for ' .. what, 2)
end

---@param command string[]
---@param options? vim.SystemOpts
---@return string output
function M.run(command, options)
  local result = vim.system(command, options):wait(PATIENCE_MS)
  assert(result.code == 0, ('%s: status %d\n%s%s'):format(table.concat(command, ' '), result.code, result.stdout, result.stderr))
  return result.stdout
end

---@param path string
---@return string
function M.read(path)
  local file = assert(io.open(path, 'rb'))
  local content = file:read('*a')
  file:close()
  return content
end

---@param path string
---@param content string
function M.write(path, content)
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  local file = assert(io.open(path, 'wb'))
  file:write(content)
  file:close()
end

---@param path string
---@param old string
---@param new string
function M.replace(path, old, new)
  local content = M.read(path)
  local first, last = content:find(old, 1, true)
  assert(first, ('%s has no %s'):format(path, old))
  M.write(path, content:sub(1, first - 1) .. new .. content:sub(last + 1))
end

--- Makes a copy of the demo project, or puts an earlier copy back as it was.
---@param name string
---@return string root
function M.copy_demo(name)
  local root = M.scratch .. '/' .. name
  vim.fn.mkdir(root, 'p')
  M.run({ 'cp', '-R', M.repository .. '/testdata/demo/.', root })
  return root
end

--- Runs `body` in the project, and then stops the daemon and removes everything.
---@param body fun()
function M.within(body)
  local binary = assert(vim.env.SHADOWLENS, 'SHADOWLENS must name the built binary')
  -- A socket's path has to be short.
  M.scratch = assert(vim.uv.fs_realpath(assert(vim.uv.fs_mkdtemp('/tmp/shadowlens-nvim-XXXXXX')))) --[[@as string]]
  M.project = M.copy_demo('shop')
  for _, name in ipairs({ 'XDG_CONFIG_HOME', 'XDG_DATA_HOME', 'XDG_STATE_HOME', 'XDG_CACHE_HOME', 'SHADOWLENS_RUNTIME_DIR' }) do
    vim.env[name] = M.scratch .. '/' .. name:lower()
  end
  vim.env.HOME = M.scratch .. '/home'
  vim.env.SHADOWLENS_DATA_DIR = M.scratch .. '/data'
  vim.fn.mkdir(vim.env.HOME)
  vim.env.PATH = vim.fs.dirname(binary) .. ':' .. vim.env.PATH
  vim.env.VERIFY_MCP_CONFIG = M.scratch .. '/verify.json'
  local python = { markers = { 'pyproject.toml' }, commands = { 'PYTHONPATH=src pytest' } }
  M.write(vim.env.VERIFY_MCP_CONFIG, vim.json.encode({ timeoutMs = PATIENCE_MS, profiles = { python = python } }))
  vim.api.nvim_set_current_dir(M.project)

  local ok, failure = xpcall(body, debug.traceback)
  for _, agent in pairs(agents) do
    agent.process:write(nil)
    agent.process:wait(PATIENCE_MS)
  end
  vim.api.nvim_set_current_dir(M.plugin)
  M.run({ binary, 'daemon', 'stop' })
  vim.fn.delete(M.scratch, 'rf')
  assert(ok, failure)
end

--- Starts an MCP session, which lasts until the world ends.
---@param name string
---@param root string
---@return shadowlens.Agent
local function connect(name, root)
  local output, last_id = '', 0
  local agent = vim.system({ vim.env.SHADOWLENS, 'mcp' }, {
    cwd = root,
    stdin = true,
    stdout = function(_, chunk)
      output = output .. (chunk or '')
    end,
  })
  local function send(message)
    agent:write(vim.json.encode(vim.tbl_extend('error', message, { jsonrpc = '2.0' })) .. '\n')
  end
  local function call(method, params)
    last_id = last_id + 1
    send({ id = last_id, method = method, params = params })
    local reply = M.await('the reply to ' .. method, function()
      return vim.iter(output:gmatch('([^\n]+)\n')):map(vim.json.decode):find(function(message)
        return message.id == last_id and not message.method
      end)
    end)
    assert(reply.result and not reply.result.isError, vim.inspect(reply))
    return reply.result
  end
  local client = { name = name, version = '1' }
  call('initialize', { protocolVersion = '2025-06-18', capabilities = vim.empty_dict(), clientInfo = client })
  send({ method = 'notifications/initialized' })
  return { process = agent, call = call }
end

--- Has an agent of that name propose a patch, and returns the reply of validate_patch.
---@param name string
---@param patch string
---@param root? string
---@return table
function M.propose(name, patch, root)
  root = root or M.project
  local key = name .. ' in ' .. root
  agents[key] = agents[key] or connect(name, root)
  return agents[key].call('tools/call', { name = 'validate_patch', arguments = { patch_unified_diff = patch } }).structuredContent
end

--- A session of Claude Code in the project, whose hooks call the real binary.
---@param id string
---@param flags? string[] those of `shadowlens hook`
function M.session(id, flags)
  local session = {}

  ---@param event string
  ---@param fields? table
  function session.send(event, fields)
    local payload = vim.tbl_extend('error', { hook_event_name = event, session_id = id, cwd = M.project }, fields or {})
    local result
    vim.system({ vim.env.SHADOWLENS, 'hook', unpack(flags or {}) }, { stdin = vim.json.encode(payload) }, function(ended)
      result = ended
    end)
    M.await('the hook', function()
      return result
    end)
    assert(result.code == 0, result.stderr)
  end

  --- Makes an edit that is written at once.
  ---@param path string
  ---@param old string
  ---@param new string
  function session.edit(path, old, new)
    local input = { file_path = M.project .. '/' .. path, old_string = old, new_string = new }
    session.send('PreToolUse', { tool_name = 'Edit', tool_input = input })
    M.replace(input.file_path, old, new)
  end

  session.send('UserPromptSubmit', { prompt = 'Change the shop.' })
  return session
end

return M
