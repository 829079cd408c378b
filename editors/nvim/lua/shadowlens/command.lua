--- :Shadowlens and its completion.
local attach = require('shadowlens.attach')
local choose = require('shadowlens.choose')
local config = require('shadowlens.config')
local guide = require('shadowlens.guide')
local quickfix = require('shadowlens.quickfix')
local server = require('shadowlens.server')
local state = require('shadowlens.state')
local text = require('shadowlens.text')

local M = {}

local START_TIMEOUT_MS = 5000

---@class shadowlens.Subcommand
---@field run fun(verb: string, target?: any)
---@field targets? fun(): table<string, any> what its argument can name, by the word that names it
---@field noun? string what such a word is

---@return string
local function current_root()
  return attach.root(vim.api.nvim_get_current_buf()) or vim.fn.getcwd()
end

--- A subcommand that hands a turn or a proposal to `act`.
---@param kinds shadowlens.Kind[]
---@param noun string
---@param act fun(verb: string, target?: shadowlens.Target)
---@param names? fun(kinds: shadowlens.Kind[]): table<string, shadowlens.Target> by default the ids
---@return shadowlens.Subcommand
local function on_change(kinds, noun, act, names)
  return {
    noun = noun,
    targets = function()
      return (names or choose.ids)(kinds)
    end,
    run = function(verb, target)
      if target then
        return act(verb, target)
      end
      choose.one(kinds, verb, function(chosen)
        act(verb, chosen)
      end)
    end,
  }
end

---@param tests? 'all' without it, a proposal gets the affected tests
---@return shadowlens.Subcommand
local function verify(tests)
  return on_change({ 'proposals' }, 'proposal', function(_, target)
    if not config.options.verify then
      return text.notify('verify is turned off in setup()')
    end
    server.execute('verify', vim.tbl_extend('error', target or { root = current_root() }, { tests = tests }))
  end)
end

---@param target? shadowlens.Target
local function copy(_, target)
  if not target then
    return text.notify('no turn is shown, so there is nothing to copy')
  end
  server.execute('copyTurn', target)
end

--- Runs a step of the set-up in the current project, which need not have a marker.
---@param step fun(root: string, client?: string)
---@return fun(verb: string, client?: string)
local function in_project(step)
  return function(_, client)
    local root = current_root()
    if attach.is_too_wide(root) then
      return text.notify(('%s is not a project: open a file of one, or :cd to it'):format(root))
    end
    server.add_root(root)
    step(root, client)
  end
end

---@param root string
local function try_sample(root)
  server.execute('trySample', { root = root })
  quickfix.open()
end

---@return table<string, string>
local function clients()
  local names = {}
  for _, name in ipairs(guide.clients) do
    names[name] = name
  end
  return names
end

---@type table<string, shadowlens.Subcommand>
local subcommands = {
  preview = on_change({ 'turns', 'proposals' }, 'file of a proposal or turn', server.execute, choose.files),
  apply = on_change({ 'proposals' }, 'proposal', server.execute),
  revert = on_change({ 'applied' }, 'patch that was applied', server.execute),
  dismiss = on_change({ 'applied', 'ended', 'turns', 'proposals' }, 'proposal or turn', server.execute),
  copy = on_change({ 'turns' }, 'turn', copy),
  verify = verify(),
  ['verify-all'] = verify('all'),
  init = { run = in_project(guide.init), targets = clients, noun = 'client; use one of ' .. table.concat(guide.clients, ', ') },
  install = { run = guide.install },
  trust = { run = in_project(guide.trust) },
  sample = { run = in_project(try_sample) },
  list = { run = quickfix.open },
  log = {
    run = function()
      server.execute('showLog')
    end,
  },
}

---@param set table<string, any>
---@return string[]
local function sorted_keys(set)
  local keys = vim.tbl_keys(set)
  table.sort(keys)
  return keys
end

--- Starts the server if need be, and then waits to hear of the proposals: what a command means depends on them.
---@return boolean ready
local function prepare()
  local running = server.client()
  local is_new = not (running and running.initialized)
  local client = attach.all()
  if not client or not is_new then
    return client ~= nil
  end
  vim.wait(START_TIMEOUT_MS, function()
    return client.initialized == true or client:is_stopped()
  end, 10)
  ---@diagnostic disable-next-line: param-type-mismatch
  local reply = client.initialized and client:request_sync('shadowlens/state', vim.empty_dict(), START_TIMEOUT_MS)
  if not reply or reply.err then
    text.notify('the server has not answered; see :checkhealth shadowlens')
    return false
  end
  state.set(server.without_nulls(reply.result))
  return true
end

---@param words string[]
local function run(words)
  local verb, argument = words[1] or 'list', words[2]
  local subcommand = subcommands[verb]
  if not subcommand then
    return text.notify(('unknown subcommand "%s"; use one of %s'):format(verb, table.concat(sorted_keys(subcommands), ', ')))
  elseif #words > (subcommand.targets and 2 or 1) then
    return text.notify(('too many arguments for %s'):format(verb))
  elseif not prepare() and verb ~= 'list' then
    -- The list needs no server, and says why there is none.
    return
  end
  local target = argument and subcommand.targets()[argument]
  if argument and not target then
    return text.notify(('"%s" is not a %s'):format(argument, subcommand.noun))
  end
  subcommand.run(verb, target)
end

---@param lead string
---@param line string
---@param cursor integer
---@return string[]
local function complete(lead, line, cursor)
  local before = vim.split(line:sub(1, cursor - #lead):match('%f[%a]Sh%a*%s+(.*)$') or '', '%s+', { trimempty = true })
  local subcommand = #before == 1 and subcommands[before[1]]
  local choices = #before == 0 and subcommands or subcommand and subcommand.targets and subcommand.targets() or {}
  return vim
    .iter(sorted_keys(choices))
    :map(function(word)
      word = vim.fn.escape(word, ' \\')
      return vim.startswith(word, lead) and word or nil
    end)
    :totable()
end

function M.define()
  vim.api.nvim_create_user_command('Shadowlens', function(call)
    run(call.fargs)
  end, { nargs = '*', complete = complete, desc = "Act on an agent's turn or proposed patch" })
end

return M
